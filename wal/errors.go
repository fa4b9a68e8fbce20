package wal

import (
	"errors"
	"fmt"
)

// ErrClosed is the failure of a log that has been closed.
var ErrClosed = errors.New("the log is closed")

// DamageError reports a log that no crash can explain.
type DamageError struct {
	File   string
	Offset int64
	Reason string
	// OldSnapshot says that the fault is more likely the caller's snapshot's.
	OldSnapshot bool
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("damaged log: %s at offset %d: %s", e.File, e.Offset, e.Reason)
}

func damage(file string, offset int, format string, args ...any) error {
	return &DamageError{File: file, Offset: int64(offset), Reason: fmt.Sprintf(format, args...)}
}
