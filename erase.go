package premise

import (
	"cmp"
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/invalidation"
)

// EraseOptions say why text is destroyed, and how far.
type EraseOptions struct {
	// Reason is required. It stays in the audit, so keep personal data out of it.
	Reason string `json:"reason"`
	// Cascade says whether to erase what was derived from the target too, since
	// derived text often quotes its premise. It is required if there is any.
	Cascade  *bool  `json:"cascade,omitzero"`
	Source   string `json:"source,omitzero"`
	Confirm  bool   `json:"confirm,omitzero"`
	DryRun   bool   `json:"dry_run,omitzero"`
	PeerWait `json:",embed"`
}

// ErasureChange is what an erase did.
type ErasureChange struct {
	Change `json:",embed"`
	// Erased counts the records whose text it destroyed, the target included.
	Erased int `json:"erased"`
}

// Erase forgets a record and destroys the text of all its versions: content,
// subject, scope, properties, corrections and signatures. When it returns, that
// text is in no file of the store. Ids, events and reasons stay.
//
// Erasing again waits for an erasure that was interrupted, and may add Cascade.
func (s *Store) Erase(ctx context.Context, id string, opts EraseOptions) (ErasureChange, error) {
	return s.erase(ctx, opts, func(c *call) error {
		head, err := c.target(id)
		if err != nil {
			return err
		}
		derived, err := c.derivedToErase([]*index.Head{head}, opts.Cascade)
		if err != nil {
			return err
		}
		c.collateral = derived
		return c.eraseAll(append([]*index.Head{head}, derived...), opts)
	})
}

// EraseScope is [Store.Erase] for every record and effect in a scope, and revokes
// its tokens. Cascade concerns what was derived outside it. The scope can be
// used again afterwards.
func (s *Store) EraseScope(ctx context.Context, scope string, opts EraseOptions) (ErasureChange, error) {
	if err := s.indexOrigins(ctx, policy.Erase); err != nil {
		return ErasureChange{}, err
	}
	return s.Scope(scope).erase(ctx, opts, func(c *call) error {
		var members []*index.Head
		for record := range roaring.Values(c.tx.InScope(c.scope)) {
			if head := c.graph.Head(record); head.ScopeToken() == c.scope && head.Num != 0 {
				if members = append(members, head); !state.IsErased(head) {
					c.collateral = append(c.collateral, head)
				}
			}
		}
		derived, err := c.derivedToErase(members, opts.Cascade)
		if err != nil {
			return err
		}
		c.collateral = append(c.collateral, derived...)
		err = c.tx.Emit(&commit.Op{Kind: commit.EraseScope, Scope: c.scope, Reason: opts.Reason, Source: opts.Source})
		return cmp.Or(err, c.eraseAll(c.collateral, opts))
	})
}

// erase runs an erasure's plan, and waits for the files to be scrubbed.
func (s *Store) erase(ctx context.Context, opts EraseOptions, plan func(*call) error) (erasure ErasureChange, err error) {
	if s.batch != nil || s.pipeline != nil {
		return erasure, refuse(ErrInvalid, "an erasure waits for the store's files to be rewritten; make it a call of its own")
	}
	if err := cmp.Or(requireText("reason", opts.Reason, MaxReason), checkName("source", opts.Source)); err != nil {
		return erasure, err
	}
	wait, err := s.waiter(ctx, opts.PeerWait, opts.DryRun)
	if err != nil {
		return erasure, err
	}
	if err := s.engine.CatchUp(); err != nil { // so that the history has every dead citation
		return erasure, AsError(err)
	}
	erasure.Change, err = s.write(ctx, guard{opts.Confirm, opts.DryRun}, func(c *call) error {
		if err := c.require(policy.Erase); err != nil {
			return err
		}
		c.erases = true
		before := c.tx.Census.States[index.Erased]
		if err := plan(c); err != nil {
			return err
		}
		err := c.tx.Settle()
		erasure.Erased = c.tx.Census.States[index.Erased] - before
		return err
	})
	if err != nil {
		return ErasureChange{}, err
	}
	if opts.DryRun {
		return erasure, nil
	}
	if err := s.engine.Scrub(ctx); err != nil {
		unfinished := *AsError(err)
		unfinished.Message = "the erasure is logged, but its text may still be in a file; erase again to wait for that: " + unfinished.Message
		return ErasureChange{}, &unfinished
	}
	return erasure, wait()
}

func (c *call) eraseAll(heads []*index.Head, opts EraseOptions) error {
	for _, head := range heads {
		if state.IsErased(head) {
			continue
		}
		op := c.tx.OpOn(head, commit.Erase)
		op.Reason, op.Source = opts.Reason, opts.Source
		if err := c.tx.Emit(op); err != nil {
			return err
		}
	}
	return nil
}

// derivedToErase returns the other records that a cascade takes with the targets.
func (c *call) derivedToErase(targets []*index.Head, cascade *bool) (derived []*index.Head, err error) {
	if cascade != nil && !*cascade {
		return nil, nil
	}
	err = c.withReader(func() error {
		all, err := invalidation.Derived(c.graph, targets, c.tx.Version, c.reader.DeadDependents)
		for _, head := range all {
			if !state.IsErased(head) {
				derived = append(derived, head)
			}
		}
		return err
	})
	if err == nil && cascade == nil && len(derived) > 0 {
		refusal := refuse(ErrInvalid, "what was derived from this (%d in all) may quote it; say cascade true to erase that too, or false to keep its text", len(derived))
		refusal.Count, refusal.Sample = len(derived), c.sample(nil, derived)
		return nil, refusal.field("cascade")
	}
	return derived, err
}
