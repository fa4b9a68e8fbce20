package fuzz

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
)

const (
	// memoryCap is where the kernel stops a child. It counts address space that
	// is never touched, so it is well above peakCeiling.
	memoryCap = 1536 << 20
	// peakCeiling is the resident memory that a child may reach. The most goes on
	// the copies that the MCP SDK makes of a request of the greatest size.
	peakCeiling = 384 << 20
	// limitsPatience only ends a hang.
	limitsPatience = 2 * time.Minute
)

// cappedCommand is [premiseCommand] under a cap on memory and processor time.
func cappedCommand(t *testing.T, dir string, args ...string) *exec.Cmd {
	script := fmt.Sprintf(`ulimit -d %d && ulimit -t %.0f && exec "$@"`, memoryCap>>10, limitsPatience.Seconds())
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script, "sh"}, premiseCommand(t, dir, args...).Args...)...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=4") // each thread's stack counts against the cap
	return cmd
}

// peakOf returns the most memory that a process has had resident, or 0 once it
// has ended. The figure from wait4 would include its parent's.
func peakOf(process *os.Process) (bytes int) {
	status, _ := os.ReadFile(fmt.Sprint("/proc/", process.Pid, "/status"))
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(figure, &bytes)
	return bytes << 10
}

// limited is a capped server, whose store nothing must change.
type limited struct {
	*webServer
	session, effect string
	seq             uint64
	ceiling         int
	peak            int // the greatest of any child so far
}

func newLimited(t *testing.T) *limited {
	if runtime.GOOS != "linux" {
		t.Skip("it relies on Linux's /proc")
	}
	l := &limited{webServer: startWebServer(t, cappedCommand), ceiling: peakCeiling}
	l.fill(t)
	l.seq = l.conn.stats(t).AuditSeq
	t.Cleanup(func() { t.Logf("the greatest peak was %d MiB", l.peak>>20) })
	return l
}

// fill brings the store up to some limits.
func (l *limited) fill(t *testing.T) {
	var reply struct {
		Session string `json:"session"`
		OpID    string `json:"op_id"`
	}
	call := func(op string, request object) { succeed(t, l.conn.call(t.Context(), op, request, &reply)) }
	call("policy_set", object{"text": "[lanes.typed]\n" + `schema = '{"items": {"type": "number"}}'`})
	call("put", object{"id": "large", "content": past(premise.MaxContent - 1)})
	call("put", object{"id": "tagged", "content": "text", "properties": numbered("n:%d", premise.MaxProperties)})
	call("session_open", object{})
	l.session = reply.Session
	call("effect_begin", object{"session": l.session, "key": "k", "target": "t", "environment": "test", "payload": "", "lease_ms": premise.MaxLease.Milliseconds()})
	l.effect = reply.OpID
}

// try runs one attempt to get past a limit, and checks that it did no harm.
func (l *limited) try(t *testing.T, name string, attempt func(*testing.T, context.Context)) {
	t.Run(name, func(t *testing.T) {
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("to replay: go test ./fuzz -run '^%s$'", t.Name())
			}
		})
		ctx, cancel := context.WithTimeout(t.Context(), limitsPatience)
		defer cancel()
		succeed(t, os.WriteFile(fmt.Sprint("/proc/", l.Process.Pid, "/clear_refs"), []byte("5"), 0)) // resets the peak
		attempt(t, ctx)
		if stats := l.conn.stats(t); stats.AuditSeq != l.seq || stats.Failure != "" {
			t.Errorf("the store went from seq %d to %d %s", l.seq, stats.AuditSeq, stats.Failure)
			l.seq = stats.AuditSeq
		}
		l.checkPeak(t, "the server", peakOf(l.Process))
	})
}

func (l *limited) checkPeak(t *testing.T, who string, peak int) {
	if l.peak = max(l.peak, peak); peak == 0 || peak > l.ceiling {
		t.Errorf("%s had %d MiB resident, and may have %d", who, peak>>20, l.ceiling>>20)
	}
}

// run gives some input to a capped command on a store, and returns what it printed.
func (l *limited) run(t *testing.T, ctx context.Context, dir string, input io.Reader, args ...string) (output string, status int) {
	var stdout, stderr strings.Builder
	cmd := cappedCommand(t, dir, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &stdout, &stderr
	succeed(t, cmd.Start())
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	peak := 0
	for now := peakOf(cmd.Process); now > 0; now = peakOf(cmd.Process) {
		peak = now
		time.Sleep(2 * time.Millisecond)
	}
	if _ = cmd.Wait(); stderr.Len() > 0 { // the status tells
		t.Logf("%.500s", &stderr)
	}
	l.checkPeak(t, "the command", max(peak, 1)) // it may have ended before the first look
	return stdout.String(), cmd.ProcessState.ExitCode()
}

// command is run for a command that must be refused.
func (l *limited) command(t *testing.T, ctx context.Context, dir string, input io.Reader, args ...string) error {
	output, status := l.run(t, ctx, dir, input, append(args, "--json")...)
	if status != 3 {
		t.Errorf("the exit status is %d", status)
	}
	return refusalIn(output)
}

// refusalIn reads an error object.
func refusalIn(text string) error {
	refusal := new(premise.Error)
	if err := json.Unmarshal([]byte(text), refusal); err != nil || refusal.Code == "" {
		return fmt.Errorf("not an error object: %.300q", text)
	}
	return refusal
}
