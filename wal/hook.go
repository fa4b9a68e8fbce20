package wal

import "github.com/premise/premise/internal/durable"

// Hook is a func(Step) error for fault tests. It is called before every step
// that changes the disk, possibly from several goroutines, and returns nil to
// let the step run, ErrSkip to leave it out, or another error to fail it.
//
// To simulate power loss, keep a file's content at each OpSync and the
// directory's listing at each OpSyncDir: the log relies on nothing else. Most
// writes overwrite zeros, so tear a file by mixing its synced and current bytes.
type Hook = durable.Hook

// Step is an Op, its Path and, for OpRename, the NewPath.
type Step = durable.Step

// Op is a kind of Step.
type Op = durable.Op

// The steps that a Hook sees.
const (
	OpCreate   = durable.OpCreate
	OpWrite    = durable.OpWrite
	OpSync     = durable.OpSync
	OpSyncDir  = durable.OpSyncDir
	OpRename   = durable.OpRename
	OpRemove   = durable.OpRemove
	OpTruncate = durable.OpTruncate
)

// ErrSkip, returned by a Hook, makes a step succeed without running.
var ErrSkip = durable.ErrSkip
