package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/internal/wake"
	"github.com/premise/premise/wal"
)

// Ticket stands for all the commits that a call has seen or made. Its answer
// may be given once they are durable.
type Ticket struct {
	position wal.Position
	seq      uint64
	policy   *policy.Policy
}

// Later returns whichever ticket covers more.
func (t Ticket) Later(other Ticket) Ticket {
	if other.position > t.position {
		return other
	}
	return t
}

type queued struct {
	unit   *state.Unit
	ticket Ticket
}

// Discard, returned by a plan, rolls it back without an error: a dry run.
var Discard = errors.New("discard the transaction") //nolint:staticcheck // a signal, like fs.SkipDir

// Write runs plan as the only writer, and returns once its changes and all it
// saw are durable. If plan fails or panics, nothing changes.
func (e *Engine) Write(ctx context.Context, actor commit.Actor, plan func(*state.Txn) error) error {
	ticket, err := e.Submit(ctx, actor, plan)
	if waitErr := e.Wait(ticket); waitErr != nil {
		return waitErr
	}
	return err
}

// Submit is Write without the wait. Even a refusal stands only once the
// ticket has been waited for.
func (e *Engine) Submit(ctx context.Context, actor commit.Actor, plan func(*state.Txn) error) (Ticket, error) {
	e.holdBack()
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.writable(ctx); err != nil {
		return Ticket{}, err
	}
	now := e.Now()
	var err error
	if now >= e.State.NextDeadline() {
		err = e.transact(now, System, (*state.Txn).LogDue)
	}
	if err == nil {
		err = e.transact(now, actor, plan)
	}
	if next := e.State.NextDeadline(); next != e.deadline.Load() && e.deadline.Swap(next) > next {
		wake.Up(e.rearm)
	}
	return e.latest, err
}

func (e *Engine) writable(ctx context.Context) error {
	switch {
	case e.Closed():
		return history.ErrClosed
	case e.failure != nil:
		return e.failure
	default:
		return ctx.Err()
	}
}

func (e *Engine) transact(now int64, actor commit.Actor, plan func(*state.Txn) error) error {
	tx := e.State.Begin(now, actor)
	sealed := false
	defer func() {
		if !sealed && !tx.Empty() {
			tx.Rollback()
		}
	}()
	err := plan(tx)
	if err == nil {
		err = tx.Settle()
	}
	if errors.Is(err, Discard) {
		return nil
	}
	if err != nil || tx.Empty() {
		return err
	}
	unit := tx.Seal()
	sealed = true
	e.append(unit)
	return nil
}

// append queues a unit for the log. It needs the lock.
func (e *Engine) append(unit *state.Unit) {
	e.enqueue(unit, e.log.Append(e.sealer.record(unit)...))
	e.RaiseClock(unit.Progress.Clock)
	for i := range unit.Sweeps {
		if sweep := &unit.Sweeps[i]; sweep.Fatal {
			e.cascades.Add(uint64(len(sweep.Heads)))
		}
	}
}

func (e *Engine) enqueue(unit *state.Unit, position wal.Position) {
	e.latest = Ticket{position, unit.Progress.Seq, unit.Policy}
	if e.pending = append(e.pending, queued{unit, e.latest}); len(e.pending) == 1 {
		wake.Up(e.follower.wake)
	}
	e.follower.backlog.Add(backlogOf(unit))
	for range unit.Died() {
		e.lastDeath.Store(unit.Progress.Seq)
		wake.Up(e.deaths)
		break
	}
}

// Wait returns once a ticket's commits are durable and visible.
func (e *Engine) Wait(ticket Ticket) error {
	if ticket.seq <= e.State.Graph.Visible() {
		return nil
	}
	if err := e.log.Wait(ticket.position); err != nil {
		return e.fail(err)
	}
	e.publish(ticket)
	return nil
}

// awaitLatest waits for every commit so far.
func (e *Engine) awaitLatest() (Ticket, error) {
	e.mu.RLock()
	latest := e.latest
	e.mu.RUnlock()
	return latest, e.Wait(latest)
}

func (e *Engine) publish(ticket Ticket) {
	for {
		old := e.policy.Load()
		if old.Policy == ticket.policy || old.seq > ticket.seq || e.policy.CompareAndSwap(old, &published{ticket.policy, ticket.seq}) {
			break
		}
	}
	e.State.Graph.Publish(ticket.seq)
	if e.changed.Load() != nil {
		if waiting := e.changed.Swap(nil); waiting != nil {
			close(*waiting)
		}
	}
}

// fail stops all further writes. If it was the log that failed, it takes back
// what never became durable, so that reads can go on.
func (e *Engine) fail(cause error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.failure == nil {
		e.failure = fmt.Errorf("the store takes no writes until it is reopened: %w", cause)
		e.Logger().Error("writing failed", "error", cause)
	}
	for e.log.Err() != nil && e.latest.position > e.log.Durable() {
		last := len(e.pending) - 1
		e.State.Undo(e.pending[last].unit)
		e.pending = e.pending[:last]
		e.latest = Ticket{e.latest.position - 1, e.State.Progress.Seq, e.State.Registry.Current()}
	}
	return e.failure
}

// Failure returns why the store takes no writes, or nil. It needs the lock.
func (e *Engine) Failure() error { return e.failure }
