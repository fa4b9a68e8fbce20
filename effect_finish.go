package premise

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/internal/policy"
)

// Outcome is how an attempt ended.
type Outcome struct {
	State EffectState
	// Receipt is what the target answered. It may be empty.
	Receipt string
}

// Resolution is the truth about an effect, from a probe or a rollback.
type Resolution struct {
	// State is FullyCommitted or RolledBack.
	State EffectState `json:"state"`
	// Evidence says how that is known, and becomes the receipt.
	Evidence string `json:"evidence"`
	// Attempt, if given, is the attempt that was probed. The call is refused if
	// another has begun since, which the probe says nothing of.
	Attempt int `json:"attempt,omitzero"`
	// Overturn says that a settled commit was really undone. It is needed where a
	// probe that has been overtaken could say the same: if Attempt is given, or the
	// effect was ever in doubt.
	Overturn bool `json:"overturn,omitzero"`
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

// EffectResolve records the truth about an effect that is not in flight. An
// effect with no key gets its op_id as one. Resolving a settled effect to the
// state it has changes nothing.
func (s *Store) EffectResolve(ctx context.Context, opID string, r Resolution) (Effect, error) {
	return s.changeEffect(ctx, opID, func(c *call, e *ledger.Effect) error {
		if r.State != FullyCommitted && r.State != RolledBack {
			return refuse(ErrInvalid, "an effect cannot be resolved as %.40q; use %s or %s", r.State, FullyCommitted, RolledBack).field("state")
		}
		switch err := requireText("evidence", r.Evidence, MaxReceipt); {
		case err != nil:
			return err
		// A late commit can make an effect indeterminate while its retry still runs.
		// Only a rollback would then let a third attempt start beside that one.
		case e.State == ledger.InFlight, e.Lease != 0 && r.State == RolledBack:
			return c.refuseOver(e, ErrBusy, "effect %s is in flight; wait for it, or open a session that resumes its own")
		case r.Attempt != 0 && r.Attempt != e.Begin.Attempt:
			return c.refuseOver(e, ErrConflict, "effect %s is at attempt %d; probe it again", e.Begin.Attempt).field("attempt")
		case e.Unresolved():
		case e.State == ledger.State(r.State):
			return nil
		case len(e.Attempts) == 0:
			return c.refuseOver(e, ErrConflict, "effect %s never won its key, so it did not run; resolve the effect that did")
		case e.State == ledger.Committed && !r.Overturn && (r.Attempt != 0 || e.WasDoubted()):
			return c.refuseOver(e, ErrConflict, "effect %s has been settled as committed, perhaps since you probed it; if it has really been undone and its key may run again, repeat this with overturn")
		}
		topic := *e.Topic
		if text, ok := e.Text(); ok && !e.Keyed() {
			topic.Key = c.effectKey(e.Lane, text.Scope, e.ID)
		}
		resolution := factOn(e.Begin, commit.ResolveEffect, r.State, r.Evidence)
		resolution.Seen = c.ledger().Seen(&topic)
		return c.tx.Record(&topic, resolution)
	})
}

// AcceptGap lets effects begin again in a store that was restored without its
// archive. Any key that ran after the backup was made can then run again.
func (s *Store) AcceptGap(ctx context.Context, reason string) (Change, error) {
	return s.write(ctx, guard{}, func(c *call) error {
		if err := cmp.Or(c.require(policy.Administer), requireText("reason", reason, MaxReason)); err != nil || !c.ledger().HasGap() {
			return err
		}
		if c.caller.Scope != "" {
			return refuse(ErrDenied, "the gap is in every scope; accept it as a caller that is bound to none").field("scope")
		}
		return c.tx.Emit(&commit.Op{Kind: commit.AcceptGap, Reason: reason})
	})
}
