package durable

import (
	"errors"
	"io/fs"
)

// Op is a kind of I/O step.
type Op string

// The steps that a Hook sees.
const (
	OpCreate   Op = "create" // of a file or a directory
	OpWrite    Op = "write"
	OpSync     Op = "sync"
	OpSyncDir  Op = "sync directory"
	OpRename   Op = "rename"
	OpRemove   Op = "remove"
	OpTruncate Op = "truncate"
)

// Step is an I/O step that is about to happen.
type Step struct {
	Op      Op
	Path    string
	NewPath string // for OpRename
}

// Hook is called before each I/O step, possibly from several goroutines. It
// returns nil to let the step run, ErrSkip to leave it out, or another error
// to fail it.
type Hook func(Step) error

// ErrSkip, returned by a Hook, makes a step succeed without running.
var ErrSkip = errors.New("skip this step")

// Disk does I/O under a Hook. The zero value has none.
type Disk struct{ Hook Hook }

// Do runs action as the given step, if the hook allows it.
func (d Disk) Do(step Step, action func() error) error {
	if d.Hook != nil {
		if err := d.Hook(step); errors.Is(err, ErrSkip) {
			return nil
		} else if err != nil {
			return &fs.PathError{Op: string(step.Op), Path: step.Path, Err: err}
		}
	}
	return action()
}
