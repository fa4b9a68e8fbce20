// Package engine runs a store: it orders writes, makes them durable before
// anyone sees them, and keeps the history following the log.
//
//	plan and apply (one writer) → log, one fsync a group → publish → reply
//	                                                     └→ history, in the background
package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/dirlock"
	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/internal/tally"
	"github.com/premise/premise/wal"
)

// System is the actor of what the engine does by itself.
var System = commit.Actor{Profile: "system", Principal: "engine"}

// Config is how an engine runs.
type Config struct {
	Dir     string
	Resolve bool
	// Wait is how long to wait for the directory's lock.
	Wait time.Duration
	// Clock is nil for the system's.
	Clock  func() time.Time
	Logger *slog.Logger
	// Archive is an absolute path to archive to from now on. If it is empty the
	// last one stays, unless StopArchive is set.
	Archive     string
	StopArchive bool
	Tuning
}

// Tuning holds what only tests change. Zero values are the defaults.
type Tuning struct {
	Hook           durable.Hook // sees the I/O of the log and the identity
	FS             vfs.FS       // holds the history
	SegmentSize    int
	SnapshotBytes  int
	IngestBytes    int // past which changes are written as tables
	ReconcileEvery time.Duration
	Stream         commit.Stream // of this run, in place of a random one
}

// Engine is an open store.
type Engine struct {
	// careful and policy are all that a plain read touches here.
	careful atomic.Bool
	policy  atomic.Pointer[published]
	closed  atomic.Bool
	config  Config
	// State may be used without the lock only where its methods say so.
	State    *state.State
	History  *history.DB
	Identity Identity
	log      *wal.Log
	sealer   sealer
	dirLock  *dirlock.Lock
	_        [64]byte

	floor    atomic.Int64 // the store's clock never reads less
	deadline atomic.Int64 // when time next brings something about
	changed  atomic.Pointer[chan struct{}]

	lastDeath atomic.Uint64
	deaths    chan struct{}
	cascades  tally.Counter

	mu      sync.RWMutex
	latest  Ticket
	pending []queued // in the log, but not yet released from memory
	failure error

	follower   follower
	reconciler reconciler
	archiver   archiver
	rearm      chan struct{}
	scrubbing  chan struct{} // a lock that a context can give up on

	background context.Context
	stop       context.CancelFunc
	running    sync.WaitGroup
	closeOnce  sync.Once
	closeErr   error
}

// published is a policy with the seq from which it is in force.
type published struct {
	*policy.Policy
	seq uint64
}

// Dir returns the store's directory.
func (e *Engine) Dir() string { return e.config.Dir }

// Logger returns where the engine reports what no call can.
func (e *Engine) Logger() *slog.Logger { return e.config.Logger }

// Careful reports whether a read must do more than look at a head: the store
// is closed, or the resolver is on.
func (e *Engine) Careful() bool { return e.careful.Load() }

// Closed reports whether Close has been called.
func (e *Engine) Closed() bool { return e.closed.Load() }

// Policy returns the latest durable policy.
func (e *Engine) Policy() *policy.Policy { return e.policy.Load().Policy }

// CascadeSizes returns how many versions each cascade since opening has killed.
func (e *Engine) CascadeSizes() tally.Histogram { return e.cascades.Histogram(1) }

// SyncTimes returns how long each fsync of the log has taken, in seconds.
func (e *Engine) SyncTimes() tally.Histogram { return e.log.SyncTimes() }

// useResolver needs the lock.
func (e *Engine) useResolver(on bool) {
	e.State.UseResolver(on)
	e.careful.Store(on || e.Closed())
}

// Go runs a task in the background. Close cancels its context and waits for it.
func (e *Engine) Go(task func(context.Context)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.Closed() {
		e.running.Go(func() { task(e.background) })
	}
}

// Close finishes the writes under way, takes a snapshot and unlocks the store.
func (e *Engine) Close() error {
	e.closeOnce.Do(func() {
		e.mu.Lock()
		e.closed.Store(true)
		e.careful.Store(true)
		latest := e.latest
		e.mu.Unlock()
		e.stop()
		e.running.Wait()

		err := e.Wait(latest)
		if err == nil {
			err = e.Snapshot()
		}
		e.follower.mu.Lock()
		defer e.follower.mu.Unlock()
		e.follower.closed = true
		e.closeErr = errors.Join(err, e.log.Close(), e.History.Close(), e.dirLock.Release())
	})
	return e.closeErr
}
