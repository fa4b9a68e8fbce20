package dirlock

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

const holdEnv = "DIRLOCK_TEST_HOLD"

// TestMain doubles as a process that holds a lock until its input ends.
func TestMain(m *testing.M) {
	dir := os.Getenv(holdEnv)
	if dir == "" {
		os.Exit(m.Run())
	}
	lock, err := Acquire(dir, 0)
	if err != nil {
		os.Exit(1)
	}
	fmt.Println("held")
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = lock.Release()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantHeldBy(t *testing.T, dir string, pid int) {
	t.Helper()
	_, err := Acquire(dir, 5*time.Millisecond)
	held, ok := errors.AsType[*HeldError](err)
	if !ok || held.PID != pid || !strings.Contains(err.Error(), strconv.Itoa(pid)) || !strings.Contains(err.Error(), "dirlock.test") {
		t.Fatalf("got %v, want a HeldError naming dirlock.test and pid %d", err, pid)
	}
}

func TestSecondAcquireInOneProcess(t *testing.T) {
	dir := t.TempDir()
	first := must(Acquire(dir, 0))
	wantHeldBy(t, dir, os.Getpid())
	time.AfterFunc(10*time.Millisecond, func() { _ = first.Release() })
	second := must(Acquire(dir, time.Minute))
	defer second.Release() //nolint:errcheck // the test is over
	if err := first.Release(); err != nil {
		t.Fatal(err)
	}
	wantHeldBy(t, dir, os.Getpid())
}

func TestKilledOwnerFreesTheLock(t *testing.T) {
	dir := t.TempDir()
	owner := exec.CommandContext(t.Context(), must(os.Executable()))
	owner.Env = append(os.Environ(), holdEnv+"="+dir)
	defer must(owner.StdinPipe()).Close()
	output := bufio.NewReader(must(owner.StdoutPipe()))
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	must(output.ReadString('\n'))
	wantHeldBy(t, dir, owner.Process.Pid)
	if err := owner.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = owner.Wait()
	if err := must(Acquire(dir, time.Minute)).Release(); err != nil {
		t.Fatal(err)
	}
}
