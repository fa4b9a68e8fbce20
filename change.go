package premise

import (
	"context"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/state"
)

// Change is what a write did.
type Change struct {
	// OpID is on all the call's events. It is empty if nothing was changed: in
	// a repeat or a dry run.
	OpID string `json:"op_id,omitzero"`
	// Invalidated counts the valid records that went stale through their
	// citations, hidden ones included, and so not the target.
	Invalidated int `json:"invalidated"`
	// Sample has a few of their ids. If there are more, Next is a cursor with
	// which [Store.List] gives them all.
	Sample []string `json:"sample,omitempty"`
	Next   string   `json:"next,omitzero"`
	// Effects names what was done on a premise that the call killed: the first
	// hundred of EffectCount. [Store.EffectList] finds them all.
	Effects     []EffectSummary `json:"effects,omitempty"`
	EffectCount int             `json:"effect_count,omitzero"`
	// Record is the version that was written, or that a repeat found.
	Record *Record `json:"record,omitzero"`
	DryRun bool    `json:"dry_run,omitzero"`
}

// undone is the change as a dry run reports it. The op_id and the ref that it
// would have had will name whatever is written next.
func (c Change) undone() Change {
	c.OpID, c.Next, c.Record, c.DryRun = "", "", nil, true
	return c
}

// guard is how a caller wants a write that may invalidate to be treated.
type guard struct{ confirm, dryRun bool }

// call is one write in the making.
type call struct {
	sight
	tx *state.Txn
	// result is the record to return, if any.
	result *index.Head
	// collateral lists the records that the call revokes or erases besides its
	// target. They count toward a bulk revocation like those it invalidates.
	collateral []*index.Head
	erases     bool
	// confirmed is set by a batch of which any part was confirmed.
	confirmed bool
}

// write runs plan as one atomic, durable change, or as part of the handle's batch.
func (s *Store) write(ctx context.Context, g guard, plan func(*call) error) (change Change, err error) {
	if s.batch != nil {
		return s.batch.join(s, g, plan)
	}
	err = s.submit(ctx, func(tx *state.Txn) error {
		c, err := s.newCall(tx)
		if err == nil {
			change, err = c.run(plan)
		}
		if err != nil {
			return err
		}
		if g.dryRun {
			change = change.undone()
			return engine.Discard
		}
		return c.guardBulk(g.confirm || c.confirmed, change)
	})
	if err != nil {
		return Change{}, AsError(err)
	}
	return change, nil
}

func (s *Store) submit(ctx context.Context, plan func(*state.Txn) error) error {
	if s.pipeline != nil {
		return s.pipeline.submit(ctx, s, plan)
	}
	return s.engine.Write(ctx, s.actor(), plan)
}

func (s *Store) newCall(tx *state.Txn) (*call, error) {
	access, err := s.accessUnder(tx.Registry.Current())
	return &call{sight: sight{Store: s, access: access, now: tx.Now}, tx: tx}, err
}

// run plans and settles the call, and describes what it did.
func (c *call) run(plan func(*call) error) (Change, error) {
	seq, invalidated, sweeps := c.tx.Progress.Seq, c.tx.Invalidated, len(c.tx.Sweeps())
	steps := c.tx.Steps()
	if err := plan(c); err != nil {
		return Change{}, err
	}
	if err := c.tx.Settle(); err != nil {
		return Change{}, err
	}
	change := Change{Invalidated: c.tx.Invalidated - invalidated}
	if c.tx.Progress.Seq != seq {
		change.OpID = c.tx.Call().Name(commit.CallPrefix)
	}
	for _, sweep := range c.tx.Sweeps()[sweeps:] {
		if sweep.Fatal {
			change.Sample = c.sample(change.Sample, sweep.Heads)
		}
	}
	if len(change.Sample) == sampleSize && change.Invalidated > sampleSize {
		change.Next = listCursor{opID: change.OpID}.String()
	}
	if c.tx.Ledger.HasPremises() {
		effects := c.tx.Ledger.RestingOn(c.tx.DiedSince(steps))
		change.Effects, change.EffectCount = c.summarize(effects...), len(effects)
	}
	if c.result != nil && sees(c.access, c.result) {
		head := c.graph.Head(c.result.Record)
		record, err := c.describeRecord(head, c.stateOf(head))
		if change.Record = &record; err != nil {
			return Change{}, err
		}
	}
	return change, nil
}

const sampleSize = 10

// sample adds to a sample the ids that the caller can see, until it is full.
func (v sight) sample(ids []string, heads []*index.Head) []string {
	for _, head := range heads {
		if len(ids) == sampleSize {
			break
		}
		if sees(v.access, head) {
			ids = append(ids, head.ID())
		}
	}
	return ids
}

// target returns the head of a record that the caller may change.
func (c *call) target(id string) (*index.Head, error) {
	head, err := c.find(id)
	if err != nil {
		return nil, err
	}
	return head, c.mayWrite(head.Lane(), head.ScopeToken())
}

func (c *call) mayWrite(lane string, scope commit.Token) error {
	switch {
	case c.access.Writes(lane, scope):
		return nil
	case c.access.Writes(lane, c.scope):
		return refuse(ErrDenied, "a caller bound to a scope writes only in that scope; put a record of your own instead")
	default:
		return refuse(ErrDenied, "profile %q may not write lane %s; use another lane, or ask an operator", c.caller.Profile, lane).field("lane")
	}
}
