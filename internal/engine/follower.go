package engine

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/internal/wake"
	"github.com/premise/premise/wal"
)

const (
	// followDelay lets units gather, since a batch costs less than its parts.
	followDelay = 20 * time.Millisecond
	// A snapshot is taken after this much log or this long, whichever is first.
	snapshotBytes = 16 << 20
	snapshotAfter = 30 * time.Second
	// maxBacklog bounds the memory of small units that the history has yet to take.
	maxBacklog = 128 << 20
	// releaseSteps is how much is freed between chances for writers to run.
	releaseSteps = 1024
	never        = math.MaxInt
)

// follower is the state of the history's one writer.
type follower struct {
	mu       sync.Mutex
	closed   bool
	snapshot wal.Position // the history is durable up to here
	since    int          // bytes of log after that
	consumed atomic.Uint64
	backlog  atomic.Int64
	wake     chan struct{}
	erased   chan struct{} // there is text to scrub

	rewrites  uint64        // events since the heads were compacted, less new records
	rewritten chan struct{} // the heads are due for a compaction
}

// backlogOf estimates a unit's memory. One huge unit is capped, so that the
// writes after an import or a vast cascade do not wait for it to be filed.
func backlogOf(unit *state.Unit) int64 { return min(int64(unit.Size())+1024, maxBacklog/4) }

// Consumed returns the seq up to which the history has followed the log.
func (e *Engine) Consumed() uint64 { return e.follower.consumed.Load() }

// holdBack makes a writer that has run far ahead of the history wait for it.
func (e *Engine) holdBack() {
	if e.follower.backlog.Load() > maxBacklog {
		_ = e.CatchUp() // a failure stops the write that follows
	}
}

func (e *Engine) follow(ctx context.Context) {
	idle := time.NewTicker(snapshotAfter)
	defer idle.Stop()
	for err := error(nil); err == nil; {
		select {
		case <-ctx.Done():
			return
		case <-idle.C:
			err = e.Snapshot()
		case <-e.follower.wake:
			select {
			case <-ctx.Done():
			case <-time.After(followDelay):
				err = e.CatchUp()
			}
		}
	}
}

// CatchUp files every durable unit in the history. The caller holds no lock.
func (e *Engine) CatchUp() error {
	return e.following(cmp.Or(e.config.SnapshotBytes, snapshotBytes))
}

// Snapshot makes the history durable, and trims the log that it covers.
func (e *Engine) Snapshot() error { return e.following(0) }

// following catches up, and takes a snapshot if that much log has gathered.
func (e *Engine) following(snapshotAt int) error {
	f := &e.follower
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return history.ErrClosed
	}
	err := cmp.Or(e.file(), e.History.Err())
	if position := e.History.Applied().Position; err == nil && f.since >= snapshotAt {
		if err = e.History.Flush(); err == nil && position > f.snapshot {
			f.snapshot, f.since = position, 0
			err = e.log.Trim(position)
		}
	}
	if err != nil {
		return e.fail(err)
	}
	return nil
}

// file moves the durable units from memory to the history.
func (e *Engine) file() error {
	var units []*state.Unit
	var last Ticket
	e.mu.RLock()
	durable := e.log.Durable()
	for _, q := range e.pending {
		if q.ticket.position <= durable {
			units, last = append(units, q.unit), q.ticket
		}
	}
	waiting := len(e.pending) > 0
	e.mu.RUnlock()
	if len(units) == 0 {
		if waiting {
			wake.Up(e.follower.wake)
		}
		return nil
	}
	e.publish(last)
	before := e.History.Applied().Progress
	if err := e.History.Append(e.State.Graph, units, last.position); err != nil {
		return err
	}
	e.follower.noteRewrites(before, e.History.Applied().Progress)
	e.follower.consumed.Store(last.seq)
	if slices.ContainsFunc(units, func(unit *state.Unit) bool { return len(unit.Erased) > 0 }) {
		wake.Up(e.follower.erased)
	}
	e.release(units)
	return nil
}

func (e *Engine) release(units []*state.Unit) {
	e.mu.Lock()
	defer e.mu.Unlock()
	steps := 0
	pause := func() {
		if steps++; steps%releaseSteps == 0 {
			e.mu.Unlock()
			runtime.Gosched()
			e.mu.Lock()
		}
	}
	for _, unit := range units {
		e.State.Release(unit, pause)
		e.follower.since += unit.Size()
		e.follower.backlog.Add(-backlogOf(unit))
	}
	if e.pending = slices.Clone(e.pending[len(units):]); len(e.pending) > 0 {
		wake.Up(e.follower.wake)
	} else {
		e.pending = nil
		e.State.PruneExpiries()
	}
}
