package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/premise/premise"
)

// binary builds the premise command as it is shipped.
func (t *trial) binary() string {
	return shared(t, "binary", func(t *trial) string {
		path := filepath.Join(t.tempDir(), "premise")
		t.execute("..", []string{"CGO_ENABLED=0"}, "go", "build", "-trimpath", "-o", path, "./cmd/premise")
		return path
	})
}

// execute runs a command to its end.
func (t *trial) execute(dir string, env []string, name string, args ...string) {
	cmd := exec.CommandContext(t.ctx, name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		check(fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(output)))
	}
}

// require stops the row if a peer's program is not installed.
func require(program, debianPackage string) {
	if _, err := exec.LookPath(program); err != nil {
		panic(absence(fmt.Sprintf("%s is absent; on Debian, install %s.", program, debianPackage)))
	}
}

// start runs a server until the end of the trial.
func (t *trial) start(cmd *exec.Cmd) {
	check(cmd.Start())
	t.cleanup(func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have left already
		defer time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // servers differ in the status that they leave with
		return nil
	})
}

// socketPath returns a path that is short enough to be a socket's address.
func (t *trial) socketPath() string {
	dir := must(os.MkdirTemp("", "bench"))
	t.cleanup(func() error { return os.RemoveAll(dir) })
	return filepath.Join(dir, "socket")
}

// dial waits for a server that is starting.
func (t *trial) dial(path string) net.Conn {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("unix", path)
		if err == nil || time.Now().After(deadline) || t.ctx.Err() != nil {
			check(err)
			t.cleanup(conn.Close)
			return conn
		}
	}
}

// served starts premise serve on a new store, and connects to it.
func (t *trial) served(g *graph) (dir string, conn net.Conn) {
	s, link := t.newStore(g, premise.Eager), t.socketPath()
	check(s.close())
	t.start(exec.Command(t.binary(), "--dir", s.dir, "serve"))
	check(os.Symlink(filepath.Join(s.dir, "premise.sock"), link))
	return s.dir, t.dial(link)
}
