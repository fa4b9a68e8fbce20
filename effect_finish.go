package premise

import (
	"context"
	"slices"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
)

// Outcome is how an attempt ended.
type Outcome struct {
	State EffectState
	// Receipt is what the target answered. It may be empty.
	Receipt string
}

// changeEffect runs plan on an effect that the caller may change, and describes
// the result.
func (s *Store) changeEffect(ctx context.Context, opID string, plan func(*call, *ledger.Effect) error) (effect Effect, err error) {
	_, err = s.write(ctx, guard{}, func(c *call) error {
		e, err := c.findEffect(opID)
		if err != nil {
			return err
		}
		if err := c.mayWrite(e.Lane, e.Scope); err != nil {
			return err
		}
		if err := plan(c, e); err != nil {
			return err
		}
		effect = c.describeEffect(c.ledger().Effect(opID))
		return nil
	})
	if err != nil {
		return Effect{}, err
	}
	return effect, nil
}

// changeAttempt is changeEffect for one attempt, given by the fact that began it.
func (s *Store) changeAttempt(ctx context.Context, opID string, number int, plan func(*call, *ledger.Effect, *ledger.Fact) error) (Effect, error) {
	return s.changeEffect(ctx, opID, func(c *call, e *ledger.Effect) error {
		attempt := e.Numbered(number, func(id commit.Stream) bool {
			stream, _ := c.tx.Streams.Get(id)
			return stream.Origin == c.tx.Identity.Origin
		})
		if attempt == nil {
			return c.refuseOver(e, ErrInvalid, "effect %s has no attempt %d; give the number that effect_begin returned", number).field("attempt")
		}
		return plan(c, e, attempt)
	})
}

func factOn(attempt *ledger.Fact, kind commit.Kind, state EffectState, note string) *ledger.Fact {
	return &ledger.Fact{
		Kind: kind, Intent: attempt.Event, Text: &ledger.Text{Note: note},
		Detail: ledger.Detail{Attempt: attempt.Attempt, State: ledger.State(state)},
	}
}

// EffectFinish records how an attempt ended, even after its lease. A finish that
// contradicts a resolution, or reports a commit after a later attempt began, is
// kept as evidence and makes the effect indeterminate. Repeating one changes nothing.
func (s *Store) EffectFinish(ctx context.Context, opID string, attempt int, outcome Outcome) (Effect, error) {
	return s.changeAttempt(ctx, opID, attempt, func(c *call, e *ledger.Effect, attempt *ledger.Fact) error {
		state := ledger.State(outcome.State)
		if !state.IsOutcome() {
			return refuse(ErrInvalid, "an attempt cannot finish as %.40q; use %s, %s or %s", state, FullyCommitted, RolledBack, IndeterminatePartial).field("state")
		}
		if err := checkText("receipt", outcome.Receipt, MaxReceipt); err != nil {
			return err
		}
		earlier := e.Logged(commit.FinishEffect, attempt)
		if slices.ContainsFunc(earlier, func(f *ledger.Fact) bool {
			return f.State == state && (state != ledger.Committed || f.Text == nil || f.Note() == outcome.Receipt)
		}) {
			return nil
		}
		// A commit is never turned away: it is the one report that stops a second run.
		for _, f := range earlier {
			if f.State == ledger.Committed || f.State == ledger.RolledBack && state != ledger.Committed {
				return c.refuseOver(e, ErrConflict, "effect %s has already finished this attempt otherwise, as %s; correct it with effect_resolve", f.State)
			}
		}
		return c.tx.Record(e.Topic, factOn(attempt, commit.FinishEffect, outcome.State, outcome.Receipt))
	})
}

// EffectRenew extends an attempt's lease to a time from now: [DefaultLease] if
// zero. It fails with [ErrConflict] once the lease has ended.
func (s *Store) EffectRenew(ctx context.Context, opID string, attempt int, lease time.Duration) (Effect, error) {
	return s.changeAttempt(ctx, opID, attempt, func(c *call, e *ledger.Effect, attempt *ledger.Fact) error {
		lease, err := leaseOf(lease)
		if err != nil {
			return err
		}
		if e.Lease == 0 || attempt != e.Begin {
			return c.refuseOver(e, ErrConflict, "effect %s holds no lease for this attempt any more; stop, and report what happened with effect_finish")
		}
		renewal := factOn(attempt, commit.RenewEffect, "", "")
		if renewal.Text, renewal.Until = nil, c.now+int64(lease); renewal.Until <= e.Lease {
			return nil
		}
		return c.tx.Record(e.Topic, renewal)
	})
}

// EffectStep marks one step of an attempt as done, so that a successor can see
// how far it got. Repeating one changes nothing.
func (s *Store) EffectStep(ctx context.Context, opID string, attempt int, step string) (Effect, error) {
	return s.changeAttempt(ctx, opID, attempt, func(c *call, e *ledger.Effect, attempt *ledger.Fact) error {
		steps := e.Logged(commit.StepEffect, attempt)
		if err := requireName("step", step); err != nil || slices.ContainsFunc(steps, func(f *ledger.Fact) bool { return f.Note() == step }) {
			return err
		}
		if attempt != e.Begin || e.State != ledger.InFlight && e.State != ledger.Indeterminate {
			return c.refuseOver(e, ErrConflict, "effect %s is past this attempt; stop, and report what happened with effect_finish")
		}
		if err := checkCount("step", len(steps)+1, MaxSteps); err != nil {
			return err
		}
		return c.tx.Record(e.Topic, factOn(attempt, commit.StepEffect, "", step))
	})
}
