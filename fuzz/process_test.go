package fuzz

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/socket"
)

// commandDir holds the premise command, once a test has needed it.
var commandDir string

func TestMain(m *testing.M) {
	m.Run()
	if commandDir != "" {
		_ = os.RemoveAll(commandDir) // it is temporary in any case
	}
}

var buildCommand = sync.OnceValues(func() (path string, err error) {
	if commandDir, err = os.MkdirTemp("", "premise-command"); err != nil {
		return "", err
	}
	path = filepath.Join(commandDir, "premise")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "../cmd/premise").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// premiseCommand prepares a run of the real command on a store.
func premiseCommand(t *testing.T, dir string, args ...string) *exec.Cmd {
	path, err := buildCommand()
	succeed(t, err)
	return exec.CommandContext(t.Context(), path, append([]string{"--dir", dir}, args...)...)
}

// child is a running process, with all that it prints.
type child struct {
	*exec.Cmd
	output  *bufio.Reader
	printed strings.Builder
}

func startChild(t *testing.T, cmd *exec.Cmd) *child {
	output, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	succeed(t, cmp.Or(err, cmd.Start()))
	c := &child{Cmd: cmd}
	c.output = bufio.NewReader(io.TeeReader(output, &c.printed))
	t.Cleanup(func() { c.end(t) })
	return c
}

// lineAfter returns the rest of the next line that has a prefix, or "" if the
// child ended first.
func (c *child) lineAfter(prefix string) string {
	for {
		line, err := c.output.ReadString('\n')
		if rest, found := strings.CutPrefix(line, prefix); found {
			return strings.TrimSpace(rest)
		} else if err != nil {
			return ""
		}
	}
}

func (c *child) kill() { _ = c.Process.Kill() } // it may have ended already

// wait fails the test if the child ended by itself, and badly.
func (c *child) wait(t *testing.T) {
	if c.ProcessState != nil {
		return
	}
	_, _ = io.Copy(io.Discard, c.output) // into printed
	if err := c.Wait(); c.ProcessState.ExitCode() > 0 {
		t.Fatalf("%s: %v\n%.4000s", c, err, &c.printed)
	}
}

func (c *child) end(t *testing.T) {
	c.kill()
	c.wait(t)
}

const servingOn = "Serving on "

// startServing returns once a "premise serve" takes connections.
func startServing(t *testing.T, cmd *exec.Cmd) *child {
	server := startChild(t, cmd)
	if server.lineAfter(servingOn) == "" {
		t.Fatalf("the store did not open:\n%.4000s", &server.printed)
	}
	return server
}

// storeConn is a connection to a server. Unlike serve/client it never reconnects or
// opens the store itself, so a lost server shows as a [socket.LostError].
type storeConn struct{ *socket.Conn }

func dialStore(t *testing.T, dir string) storeConn {
	conn, err := socket.Dial(t.Context(), dir)
	succeed(t, err)
	return storeConn{conn}
}

// call runs an operation. reply may be nil.
func (l storeConn) call(ctx context.Context, op string, request, reply any) error {
	words, err := l.Do(ctx, []byte("CALL"), []byte(op), []byte(shown(request)))
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(words[0], reply)
}

// importFile streams a file to the import operation.
func (l storeConn) importFile(ctx context.Context, file io.Reader, reply any) error {
	buffer := make([]byte, 64<<10)
	event, err := l.Do(ctx, []byte("STREAM"), []byte("import"))
	for err == nil && string(event[0]) != socket.EventDone {
		n := 0
		if string(event[0]) == socket.EventInput {
			if n, err = io.ReadAtLeast(file, buffer, 1); err != nil && !errors.Is(err, io.EOF) {
				return err
			}
		}
		event, err = l.Do(ctx, []byte("NEXT"), buffer[:n])
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(event[1], reply)
}

func (l storeConn) stats(t *testing.T) (stats premise.Stats) {
	succeed(t, l.call(t.Context(), "stats", object{}, &stats))
	return stats
}

func (l storeConn) verify(t *testing.T) {
	var verdict premise.Verification
	if err := l.call(t.Context(), "verify", object{}, &verdict); err != nil || !verdict.OK {
		t.Fatalf("verify: %v %q", err, verdict.Problems)
	}
}

// object is a request as a client in any language would write it.
type object = map[string]any
