package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

const (
	wrapperLease = 4 * time.Second
	wrapperPoll  = 50 * time.Millisecond
)

// wrapper is one "effect run".
type wrapper struct {
	*app
	intent premise.Intent
	argv   []string
	probe  string
	ledger premise.Ledger
	// lock is held from the probe on, and by the command for as long as it lives.
	lock *os.File
}

// commandError is a failure of the wrapped command, and not of the store.
type commandError struct{ error }

func (e commandError) Unwrap() error { return e.error }

// errOvertaken says that an effect moved on while its probe waited for the lock.
var errOvertaken = errors.New("the effect is no longer the one to probe")

func effectRunCommand(a *app) *cobra.Command {
	w := &wrapper{app: a}
	cmd := &cobra.Command{
		Use:   "run --key KEY --target TARGET --env ENV [--probe CMD] -- COMMAND [ARG...]",
		Short: "Run a command unless its key has run before",
		Long: `Run a command unless its key has run before. Exit status 0 commits the effect, with the
command's output as its receipt; a repeat prints that and runs nothing. Any other end leaves
it indeterminate, and a repeat refuses to run until it is resolved or a probe has answered.`,
		Example: `  premise effect run --key refund:order-42 --target payments:/orders/42 --env prod \
      --probe './was-refunded.sh 42' -- ./refund.sh 42`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if strings.TrimSpace(w.intent.Key) == "" {
				return usagef("--key is blank; name this one change")
			}
			w.argv, w.intent.Payload = args, []byte(strings.Join(args, "\x00"))
			return w.run(cmd.Context())
		},
	}
	a.intentFlags(cmd, &w.intent, wrapperLease)
	cmd.Flags().StringVar(&w.probe, "probe", "", "a shell `command` that prints applied or not_applied, run only if the outcome is unknown")
	cmd.Flags().SetInterspersed(false)
	requireFlags(cmd, "key")
	return cmd
}

func (w *wrapper) run(ctx context.Context) error {
	w.share()
	c, err := w.connect(ctx)
	if err != nil {
		return err
	}
	w.ledger = client.Ledger(c)
	if w.intent.Session == "" {
		opened, err := client.Do(ctx, c, serve.SessionOpen, serve.SessionOpenRequest{Name: "effect run"})
		if err != nil {
			return err
		}
		w.intent.Session = opened.Session
		// The release is refused if the effect is unresolved, which is reported anyway.
		defer func() { _, _ = client.Do(ctx, c, serve.SessionRelease, serve.SessionRequest{Session: opened.Session}) }()
	}
	begun, err := w.carryOut(ctx)
	if w.lock != nil {
		defer w.lock.Close()
		if err == nil { // a committed effect is never probed or retried
			_ = os.Remove(w.lock.Name())
		}
	}
	return w.report(begun, err)
}

// carryOut sits out the short lease of a wrapper that may have been killed.
func (w *wrapper) carryOut(ctx context.Context) (premise.Begun, error) {
	action := premise.Action{Do: w.execute}
	if w.probe != "" {
		action.Probe = w.ask
	}
	for patience := time.Now().Add(wrapperLease + wrapperPoll); ; time.Sleep(wrapperPoll) {
		begun, err := premise.RunEffect(ctx, w.ledger, w.intent, action)
		if !errors.Is(err, errOvertaken) && (!errors.Is(err, premise.ErrBusy) || time.Now().After(patience)) {
			return begun, err
		}
		w.unlock()
	}
}

func (w *wrapper) report(begun premise.Begun, err error) error {
	if _, failed := errors.AsType[commandError](err); failed {
		outcome := "is indeterminate; probe its target before running it again"
		if errors.Is(err, premise.ErrNotApplied) {
			outcome = "is rolled back"
		}
		return fmt.Errorf("%s; effect %s %s", err.Error(), begun.OpID, outcome)
	}
	switch {
	case err != nil:
		return err
	case w.json:
		return w.printValue(begun)
	case begun.Status == premise.StatusDone:
		w.printContent(begun.Receipt)
		w.note("Already done as %s; nothing was run.", begun.OpID)
	}
	return nil
}

func (w *wrapper) unlock() {
	if w.lock != nil {
		w.lock.Close()
		w.lock = nil
	}
}

// hold waits until no command of an earlier attempt is alive.
func (w *wrapper) hold(opID string) (err error) {
	path := filepath.Join(w.dir, "running", filepath.Base(opID))
	if w.lock != nil && w.lock.Name() == path {
		return nil
	}
	w.unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	w.lock, err = lockInheritably(path, func() { warn("Waiting for an earlier command of %s, which still holds %s.", opID, path) })
	return err
}

// command tells a command which effect it is for.
func (w *wrapper) command(argv []string, opID string, attempt int) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(), "PREMISE_EFFECT="+opID, "PREMISE_ATTEMPT="+strconv.Itoa(attempt), "PREMISE_EFFECT_KEY="+w.intent.Key)
	return cmd
}

// execute lets the command run on if the lease is lost: stopping it halfway
// would be worse, and the lock holds off the probe.
func (w *wrapper) execute(ctx context.Context, begun premise.Begun) (string, error) {
	var output capture
	cmd := w.command(w.argv, begun.OpID, begun.Attempt)
	cmd.Stdin, cmd.Stdout = os.Stdin, &output
	if !w.json {
		output.echo = os.Stdout
	}
	err := w.holdAttempt(ctx, begun)
	signals := make(chan os.Signal, 1)
	if err == nil {
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
		defer close(signals)
		defer signal.Stop(signals)
		cmd.ExtraFiles = []*os.File{w.lock}
		err = cmd.Start()
	}
	if err != nil {
		return "", commandError{fmt.Errorf("%w: the command did not start: %s", premise.ErrNotApplied, err.Error())}
	}
	go func() {
		for received := range signals {
			if received != syscall.SIGPIPE {
				_ = cmd.Process.Signal(received) // it may have ended already
			}
		}
	}()
	if err := cmd.Wait(); err != nil {
		return "", commandError{fmt.Errorf("the command failed: %w", err)}
	}
	return string(output.kept), nil
}

// holdAttempt takes the lock, and checks that no probe came first.
func (w *wrapper) holdAttempt(ctx context.Context, begun premise.Begun) error {
	if err := w.hold(begun.OpID); err != nil {
		return err
	}
	effect, err := w.ledger.EffectGet(ctx, begun.OpID)
	if err == nil && (effect.Attempt != begun.Attempt || effect.LeaseUntil.IsZero()) {
		return errors.New("its lease ended first")
	}
	return err
}

// ask runs the probe. Whatever it prints after its first line is the evidence.
func (w *wrapper) ask(ctx context.Context, effect premise.Effect) (applied bool, evidence string, err error) {
	if err := w.hold(effect.OpID); err != nil {
		return false, "", err
	}
	if now, err := w.ledger.EffectGet(ctx, effect.OpID); err != nil || now.State != effect.State || now.Attempt != effect.Attempt {
		return false, "", cmp.Or(err, errOvertaken)
	}
	var output capture
	cmd := w.command([]string{"sh", "-c", w.probe}, effect.OpID, effect.Attempt)
	cmd.Stdout = &output
	if err := cmd.Run(); err != nil {
		return false, "", err
	}
	answer, evidence, _ := strings.Cut(strings.TrimLeft(string(output.kept), " \t\r\n"), "\n")
	if answer = strings.TrimSpace(answer); answer != "applied" && answer != "not_applied" {
		return false, "", fmt.Errorf("it printed %.80q, and must print applied or not_applied", answer)
	}
	return answer == "applied", evidence, nil
}

// capture keeps the start of a command's output. It never fails, so that a
// reader who leaves cannot interrupt the command.
type capture struct {
	kept []byte
	echo io.Writer
}

func (c *capture) Write(data []byte) (int, error) {
	c.kept = append(c.kept, data[:min(len(data), premise.MaxReceipt-len(c.kept))]...)
	if c.echo != nil {
		_, _ = c.echo.Write(data)
	}
	return len(data), nil
}
