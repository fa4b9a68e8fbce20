package premise

import (
	"cmp"
	"context"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/internal/policy"
)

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
		return c.tx.Emit(&commit.Op{Kind: commit.AcceptGap, Reason: reason})
	})
}
