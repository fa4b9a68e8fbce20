package engine

import (
	"cmp"
	"context"
	"math"

	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
)

// Read runs read beside other readers while no writer runs, and returns once
// all it saw is durable. If that never becomes so, it runs read again on what
// is.
func (e *Engine) Read(ctx context.Context, read func(now int64) error) error {
	for {
		if e.Now() >= e.deadline.Load() {
			e.logDue(ctx)
		}
		ticket, err := e.readLocked(ctx, read)
		if e.Wait(ticket) == nil {
			return err
		}
	}
}

func (e *Engine) readLocked(ctx context.Context, read func(now int64) error) (Ticket, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.Closed() {
		return Ticket{}, history.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return Ticket{}, err
	}
	return e.latest, read(e.Now())
}

// logDue logs what time has brought about. A store that cannot write still
// refuses what has expired, so a failure here is no reason to fail a read.
func (e *Engine) logDue(ctx context.Context) {
	_ = e.Write(ctx, System, func(*state.Txn) error { return nil })
}

// ReadHistory runs read on a history that holds every acknowledged commit. It
// holds no lock.
func (e *Engine) ReadHistory(read func(*history.Reader) error) error {
	if err := e.fileVisible(); err != nil {
		return err
	}
	return e.History.Read(read)
}

// QueryHistory is ReadHistory for a short read on a caller's behalf. What time
// has brought about is logged first.
func (e *Engine) QueryHistory(ctx context.Context, read func(*history.Reader) error) error {
	if deadline := e.deadline.Load(); deadline != math.MaxInt64 && e.Now() >= deadline {
		e.logDue(ctx)
	}
	if err := cmp.Or(ctx.Err(), e.fileVisible()); err != nil {
		return err
	}
	return e.History.Query(read)
}

// fileVisible succeeds on a failed disk too, if the history could take it all.
func (e *Engine) fileVisible() error {
	if visible := e.State.Graph.Visible(); e.Consumed() < visible {
		if err := e.CatchUp(); e.Consumed() < visible {
			return err
		}
	}
	return nil
}

// Changed returns a channel that is closed when more becomes visible.
func (e *Engine) Changed() <-chan struct{} {
	for {
		if changed := e.changed.Load(); changed != nil {
			return *changed
		}
		e.changed.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

// Await returns once an event after seq is visible.
func (e *Engine) Await(ctx context.Context, seq uint64) error {
	for {
		changed := e.Changed()
		if e.State.Graph.Visible() > seq {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-e.background.Done():
			return history.ErrClosed
		}
	}
}
