// Package dirlock gives a directory one owner at a time. The operating system
// drops the lock when its process ends, so a crash leaves nothing to clean up.
package dirlock

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	// LockFile is never removed: two processes could then each lock a file of that name.
	LockFile = "LOCK"
	// OwnerFile names the holder. It is a file of its own because Windows
	// lets nobody else read a locked one.
	OwnerFile = "LOCK.owner"

	ownerFormat  = "%d %q\n"
	pollInterval = 2 * time.Millisecond
)

// HeldError reports that the directory has another owner. PID is zero if that
// owner has not recorded its name.
type HeldError struct {
	Dir     string
	PID     int
	Command string
}

func (e *HeldError) Error() string {
	switch e.PID {
	case 0:
		return fmt.Sprintf("%s is in use by another process; stop it or use another directory", e.Dir)
	case os.Getpid():
		return fmt.Sprintf("%s is already open in this process (%q, pid %d); share it or close it first", e.Dir, e.Command, e.PID)
	}
	return fmt.Sprintf("%s is in use by %q (pid %d); stop it or use another directory", e.Dir, e.Command, e.PID)
}

// Lock is the ownership of a directory.
type Lock struct {
	release func() error
}

// Acquire locks dir, which must exist. If it is still held after wait, the
// error is a *HeldError.
func Acquire(dir string, wait time.Duration) (*Lock, error) {
	file := flock.New(filepath.Join(dir, LockFile))
	deadline := time.Now().Add(wait)
	for {
		locked, err := file.TryLock()
		if err != nil {
			return nil, fmt.Errorf("lock %s: %w", dir, err)
		}
		if locked {
			return own(dir, file), nil
		}
		if !time.Now().Before(deadline) {
			return nil, heldError(dir)
		}
		time.Sleep(pollInterval)
	}
}

// Share keeps an owner out of dir until release is called, and writes nothing
// there. If dir has one, the error is a *HeldError.
func Share(dir string) (release func() error, err error) {
	file := flock.New(filepath.Join(dir, LockFile), flock.SetFlag(os.O_RDONLY))
	locked, err := file.TryRLock()
	switch {
	case locked, errors.Is(err, os.ErrNotExist):
		return file.Unlock, nil
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	return nil, heldError(dir)
}

// Release gives the directory up. Further calls do nothing.
func (l *Lock) Release() error { return l.release() }

// own records the holder's name. That only improves a message, so a full disk
// does not fail it. Arguments are left out, since they may hold a record's text.
func own(dir string, file *flock.Flock) *Lock {
	owner := filepath.Join(dir, OwnerFile)
	program, _ := os.Executable()
	_ = os.WriteFile(owner, fmt.Appendf(nil, ownerFormat, os.Getpid(), filepath.Base(program)), 0o600)
	return &Lock{release: sync.OnceValue(func() error {
		_ = os.Remove(owner)
		return file.Unlock()
	})}
}

func heldError(dir string) *HeldError {
	held := &HeldError{Dir: dir}
	text, _ := os.ReadFile(filepath.Join(dir, OwnerFile))
	if _, err := fmt.Sscanf(string(text), ownerFormat, &held.PID, &held.Command); err != nil {
		return &HeldError{Dir: dir}
	}
	return held
}
