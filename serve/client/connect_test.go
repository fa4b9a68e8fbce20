package client_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/redcon"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/dirlock"
	"github.com/premise/premise/internal/socket"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// TestMain lets the test binary stand in for the premise command.
func TestMain(m *testing.M) {
	if len(os.Args) < 4 || os.Args[1] != "--dir" {
		os.Exit(m.Run())
	}
	if err := command(context.Background(), os.Args[2], os.Args[3], os.Args[4]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func command(ctx context.Context, dir, name, arg string) error {
	var opts client.Options
	switch name {
	case "serve":
		return serve.Run(ctx, serve.Config{Dir: dir, Background: true, Idle: 500 * time.Millisecond})
	case "fail":
		return errors.New(arg)
	case "shared-put":
		opts = shared(dir)
	}
	c, err := client.Connect(ctx, dir, opts)
	if err != nil {
		return err
	}
	_, err = client.Do(ctx, c, serve.Put, serve.PutRequest{ID: arg, Content: arg})
	return errors.Join(err, c.Close())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func shared(dir string) client.Options {
	return client.Options{Server: must(client.BackgroundCommand(dir))}
}

// storeDir names a store that does not exist yet. The test fails unless its last owner leaves.
func storeDir(t *testing.T) string {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "store")
	t.Cleanup(func() {
		if _, err := os.Stat(dir); err == nil {
			_ = must(dirlock.Acquire(dir, time.Minute)).Release()
		}
	})
	return dir
}

func connect(t *testing.T, dir string, opts client.Options) client.Client {
	c := must(client.Connect(t.Context(), dir, opts))
	t.Cleanup(func() { c.Close() })
	return c
}

func put(c client.Client, id string) (premise.Change, error) {
	return client.Do(context.Background(), c, serve.Put, serve.PutRequest{ID: id, Content: id})
}

func countValid(c client.Client) int {
	return must(client.Do(context.Background(), c, serve.Stats, serve.StatsRequest{})).Records[premise.Valid]
}

func serverPID(dir string) int {
	conn := must(socket.Dial(context.Background(), dir))
	defer conn.Close()
	info := must(conn.Do(context.Background(), []byte("INFO")))[0]
	return must(strconv.Atoi(string(regexp.MustCompile(`process_id:(\d+)`).FindSubmatch(info)[1])))
}

// foreground runs a server in this process until stop is called.
func foreground(t *testing.T, dir string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- serve.Run(ctx, serve.Config{Dir: dir, Ready: func(string) { close(ready) }}) }()
	select {
	case <-ready:
	case err := <-ended:
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

func TestManyProcessesStartAtOnce(t *testing.T) {
	dir := storeDir(t)
	const count = 12
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() {
			if out, err := exec.Command(must(os.Executable()), "--dir", dir, []string{"put", "shared-put"}[i%2], fmt.Sprint(i)).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	all.Wait()
	if got := countValid(connect(t, dir, client.Options{})); got != count {
		t.Errorf("%d records, want %d", got, count)
	}
}

func TestClientsWriteOnThroughChangesOfOwner(t *testing.T) {
	dir := storeDir(t)
	opts := shared(dir)
	opts.Profile, opts.Scope = "agent", "ann"
	c := connect(t, dir, opts)
	c.SetPrincipal("tool")

	var written atomic.Int64
	var stopped atomic.Bool
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for !stopped.Load() {
				// With no id, a put that was sent twice would be stored twice.
				change, err := client.Do(t.Context(), c, serve.Put, serve.PutRequest{Content: "x"})
				if err != nil {
					t.Error(err)
					return
				}
				written.Add(1)
				if r := change.Record; r.Scope != "ann" || r.Provenance.Profile != "agent" || r.Provenance.Principal != "tool" {
					t.Errorf("written as %+v", r)
					return
				}
			}
		})
	}
	for range 3 {
		stop := foreground(t, dir)
		if serverPID(dir) != os.Getpid() {
			t.Error("the foreground server did not take over")
		}
		countValid(c)
		stop()
		countValid(c) // through a new background server
	}
	stopped.Store(true)
	writers.Wait()
	if got := countValid(c); got != int(written.Load()) {
		t.Errorf("%d records from %d puts", got, written.Load())
	}
}

func TestAKilledServerIsReplaced(t *testing.T) {
	dir := storeDir(t)
	c := connect(t, dir, shared(dir))
	must(put(c, "a"))
	if err := must(os.FindProcess(serverPID(dir))).Kill(); err != nil {
		t.Fatal(err)
	}
	if got := countValid(c); got != 1 {
		t.Errorf("%d records", got)
	}
}

func TestABriefClientOpensTheStoreWhenItsServerLeaves(t *testing.T) {
	dir := storeDir(t)
	stop := foreground(t, dir)
	c := connect(t, dir, client.Options{Scope: "ann"})
	if err := serve.Run(t.Context(), serve.Config{Dir: dir}); !errors.Is(err, premise.ErrLocked) {
		t.Errorf("a second foreground server: %v", err)
	}
	stop()
	if scope := must(put(c, "a")).Record.Scope; scope != "ann" {
		t.Errorf("written in scope %q", scope)
	}
}

func TestABriefClientThatStaysLongSharesTheStore(t *testing.T) {
	dir := storeDir(t)
	owner := connect(t, dir, client.Options{Profile: "agent", Wait: 20 * time.Millisecond})
	other := connect(t, dir, client.Options{})
	if profile := must(put(other, "a")).Record.Provenance.Profile; profile != "operator" {
		t.Errorf("written as %s", profile)
	}
	if err := owner.Close(); err != nil {
		t.Fatal(err)
	}
	if got := countValid(other); got != 1 {
		t.Errorf("%d records", got)
	}
}

func TestABackgroundServerLeavesWithItsDirectory(t *testing.T) {
	dir := storeDir(t)
	connect(t, dir, shared(dir))
	conn := must(socket.Dial(t.Context(), dir))
	defer conn.Close()
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := conn.Do(t.Context(), []byte("PING")); err != nil {
			return
		}
	}
	t.Error("the server is still there")
}

func TestFailuresToConnectNameTheirCause(t *testing.T) {
	dir := storeDir(t)
	refused := func(opts client.Options, want string) {
		t.Helper()
		_, err := client.Connect(t.Context(), dir, opts)
		if _, ok := errors.AsType[*premise.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(client.Options{Profile: "agnet"}, "agnet")
	refused(client.Options{Server: []string{must(os.Executable()), "--dir", dir, "fail", "no luck"}}, "no luck")

	store := must(premise.Open(dir, nil))
	defer store.Close()
	refused(client.Options{Wait: 20 * time.Millisecond}, fmt.Sprint(os.Getpid()))
	refused(client.Options{Wait: 20 * time.Millisecond, Server: shared(dir).Server}, fmt.Sprint(os.Getpid()))
	defer must(serve.Attach(store)).Close()
	refused(client.Options{Profile: "agnet"}, "agnet")
}

func TestALostWriteIsNotSentAgain(t *testing.T) {
	dir := t.TempDir()
	listener := must(socket.Listen(dir))
	defer listener.Close()
	var calls atomic.Int64
	hangUpOnCall := func(conn net.Conn) {
		defer conn.Close()
		in := redcon.NewReader(bufio.NewReader(conn))
		for {
			command, err := in.ReadCommand()
			if err != nil {
				return
			}
			if string(command.Args[0]) == "CALL" {
				calls.Add(1)
				return
			}
			_, _ = io.WriteString(conn, "+OK\r\n")
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go hangUpOnCall(conn)
		}
	}()
	c := connect(t, dir, client.Options{})
	if _, err := put(c, "a"); !errors.Is(err, premise.ErrUnavailable) || !strings.Contains(err.Error(), "may or may not") || calls.Load() != 1 {
		t.Errorf("after %d calls: %v", calls.Load(), err)
	}
	if _, err := c.Call(t.Context(), "stats", nil); !errors.Is(err, premise.ErrUnavailable) || calls.Load() < 3 {
		t.Errorf("a read, after %d calls: %v", calls.Load(), err)
	}
}
