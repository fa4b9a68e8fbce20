package premise

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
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
// If another engine made the same id in another scope, its versions go too only
// if some of their text is here already and the caller may write there.
//
// Erasing again waits for an erasure that was interrupted, and may add Cascade.
func (s *Store) Erase(ctx context.Context, id string, opts EraseOptions) (ErasureChange, error) {
	return s.erase(ctx, opts, func(c *call) ([]*index.Head, error) {
		head, err := c.target(id)
		if err != nil {
			return nil, err
		}
		targets := c.tx.Realms(head, c.access.Writes)
		c.collateral, err = c.derivedToErase(targets, opts.Cascade)
		return append(targets, c.collateral...), err
	})
}

// EraseScope is [Store.Erase] for every record and effect in a scope, and revokes
// its tokens. Cascade concerns what was derived outside it. The scope can be
// used again afterwards.
func (s *Store) EraseScope(ctx context.Context, scope string, opts EraseOptions) (ErasureChange, error) {
	if err := s.indexOrigins(ctx, policy.Erase); err != nil {
		return ErasureChange{}, err
	}
	return s.Scope(scope).erase(ctx, opts, func(c *call) ([]*index.Head, error) {
		var members []*index.Head
		inScope := func(_ string, scope commit.Token) bool { return scope == c.scope }
		for record := range roaring.Values(c.tx.InScope(c.scope)) {
			members = append(members, c.tx.Realms(c.graph.Head(record), inScope)...)
		}
		derived, err := c.derivedToErase(members, opts.Cascade)
		if err != nil {
			return nil, err
		}
		c.collateral = append(slices.DeleteFunc(members, c.tx.TextErased), derived...)
		return c.collateral, c.tx.Emit(&commit.Op{Kind: commit.EraseScope, Scope: c.scope, Reason: opts.Reason, Source: opts.Source})
	})
}

// erase erases the realms of the heads that a plan returns, and waits for the
// files to be scrubbed.
func (s *Store) erase(ctx context.Context, opts EraseOptions, plan func(*call) ([]*index.Head, error)) (erasure ErasureChange, err error) {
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
		heads, err := plan(c)
		if err == nil {
			erasure.Erased, err = c.eraseAll(heads, opts)
		}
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

// eraseAll returns how many records lost text.
func (c *call) eraseAll(heads []*index.Head, opts EraseOptions) (int, error) {
	var records roaring.Bitmap
	for _, head := range heads {
		if c.tx.TextErased(head) {
			continue
		}
		op := c.tx.OpOn(head, commit.Erase)
		op.Reason, op.Source = opts.Reason, opts.Source
		if err := c.tx.Emit(op); err != nil {
			return 0, err
		}
		records.Add(head.Record)
	}
	return int(records.GetCardinality()), c.tx.Settle()
}

// derivedToErase returns the other records that a cascade takes with the targets.
func (c *call) derivedToErase(targets []*index.Head, cascade *bool) (derived []*index.Head, err error) {
	if cascade != nil && !*cascade {
		return nil, nil
	}
	err = c.withReader(func() error {
		all, err := invalidation.Derived(c.graph, targets, c.tx.Version, c.reader.DeadDependents)
		derived = slices.DeleteFunc(all, c.tx.TextErased)
		return err
	})
	if err == nil && cascade == nil && len(derived) > 0 {
		refusal := refuse(ErrInvalid, "what was derived from this (%d in all) may quote it; say cascade true to erase that too, or false to keep its text", len(derived))
		refusal.Count, refusal.Sample = len(derived), c.sample(nil, derived)
		return nil, refusal.field("cascade")
	}
	return derived, err
}
