package premise

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
)

// UndeleteOptions are what may differ in a record that is undeleted.
type UndeleteOptions struct {
	// Cites is nil to keep the old premises, as [Store.Readmit] does.
	Cites     []string   `json:"cites,omitzero"`
	ExpiresAt time.Time  `json:"expires_at,omitzero"`
	Source    string     `json:"source,omitzero"`
	Signature *Signature `json:"signature,omitzero"`
	Latest    bool       `json:"latest,omitzero"`
	DryRun    bool       `json:"dry_run,omitzero"`
}

func (o *UndeleteOptions) asReadmit() *ReadmitOptions {
	return &ReadmitOptions{Cites: o.Cites, ExpiresAt: o.ExpiresAt, Source: o.Source, Signature: o.Signature, Latest: o.Latest}
}

// ReadmitOptions are what may differ in a record that is readmitted.
type ReadmitOptions struct {
	Content   *string    `json:"content,omitzero"`
	Cites     []string   `json:"cites,omitzero"`
	ExpiresAt time.Time  `json:"expires_at,omitzero"`
	Source    string     `json:"source,omitzero"`
	Signature *Signature `json:"signature,omitzero"`
	Latest    bool       `json:"latest,omitzero"`
	DryRun    bool       `json:"dry_run,omitzero"`
}

// Undelete writes a new version of a deleted record, with its last content.
// What rested on it stays stale until readmitted.
func (s *Store) Undelete(ctx context.Context, id string, opts UndeleteOptions) (Change, error) {
	return s.write(ctx, guard{dryRun: opts.DryRun}, func(c *call) error {
		old, err := c.target(id)
		if err != nil {
			return err
		}
		if current := c.stateOf(old); current != index.Deleted {
			return wrongState(old, current, "only a deleted record can be undeleted")
		}
		for _, also := range []index.State{index.Revoked, index.Superseded, index.Corrected} {
			if c.tx.IsMarked(old, also) {
				return wrongState(old, also, "undeleting it would not make it valid; put a new record")
			}
		}
		c.result, err = c.revive(old, commit.Undelete, opts.asReadmit())
		return err
	})
}

// Readmit writes a new version of a stale record; of an expired one, given a
// new expiry; of a corrected one, given new content; or of a revoked one, given
// content by a profile that may revoke.
//
// With no Cites, each old premise is bound to its record's valid version, or
// to the valid holder of its subject, but only if that has the content that
// was cited. Otherwise it fails with [ErrStalePremise]: re-derive the record,
// and name its premises.
func (s *Store) Readmit(ctx context.Context, id string, opts ReadmitOptions) (Change, error) {
	return s.write(ctx, guard{dryRun: opts.DryRun}, func(c *call) error {
		old, err := c.target(id)
		if err != nil {
			return err
		}
		switch current := c.stateOf(old); {
		case current == index.Valid:
			return wrongState(old, current, "there is nothing to readmit; update it to change it")
		case current == index.Deleted:
			return wrongState(old, current, "undelete it instead")
		case current == index.Erased:
			return wrongState(old, current, "put a new record")
		case c.tx.IsMarked(old, index.Superseded):
			return wrongState(old, index.Superseded, "use the record that replaced it, or put a new one")
		case current == index.Revoked && !c.access.May(policy.Revoke):
			return c.require(policy.Revoke)
		case current == index.Revoked && opts.Content == nil:
			return refuse(ErrInvalid, "%q is revoked; to readmit it, give content that you answer for", id).about(id).field("content")
		}
		c.result, err = c.revive(old, commit.Readmit, &opts)
		return err
	})
}

func wrongState(head *index.Head, current index.State, advice string) error {
	err := refuse(ErrConflict, "%q is %s: %s", head.ID(), current, advice).about(head.ID())
	err.State = publicState(current)
	return err
}

func (c *call) revive(old *index.Head, kind commit.Kind, opts *ReadmitOptions) (*index.Head, error) {
	p, err := c.revival(old, kind, opts)
	if err != nil {
		return nil, err
	}
	return c.admit(&p)
}

// revival proposes the next version of a record that is not valid.
func (c *call) revival(old *index.Head, kind commit.Kind, opts *ReadmitOptions) (p proposal, err error) {
	content, err := c.contentOf(old)
	if err != nil {
		return p, err
	}
	p = following(old, kind, content)
	p.source, p.signature = opts.Source, opts.Signature
	p.expiresAt = cmp.Or(nanos(opts.ExpiresAt), p.expiresAt)
	p.altered = opts.Cites != nil || p.expiresAt != old.Details().ExpiresAt
	if opts.Signature != nil {
		p.statement = new(opts.statement(kind, p.id, c.graph.Ref(old.Num).String()))
	}
	switch {
	case opts.Content != nil && *opts.Content != content:
		p.content, p.sameContent = *opts.Content, false
	case c.tx.IsMarked(old, index.Corrected):
		return p, refuse(ErrInvalid, "a correction stands against %q; readmit it with new content, or retract the correction", p.id).about(p.id).field("content")
	case opts.Content == nil || !c.tx.IsMarked(old, index.Revoked):
		p.inherited = old.Authors()
	}
	p.premises, err = c.premisesFor(old, opts.Cites, opts.Latest)
	return p, err
}

// tryReadmit readmits a stale record unchanged, if nothing refuses that.
func (c *call) tryReadmit(old *index.Head) (readmitted bool, err error) {
	p, err := c.revival(old, commit.Readmit, &ReadmitOptions{})
	if err == nil {
		err = c.check(&p)
	}
	if isRefusal(err) || len(old.Notes().Waiting) > 0 {
		return false, nil
	}
	if err == nil {
		_, err = c.enter(&p)
	}
	return err == nil, err
}

// ReadmitOpOptions adjust [Store.ReadmitOp].
type ReadmitOpOptions struct {
	DryRun bool `json:"dry_run,omitzero"`
}

// Readmission is the outcome of [Store.ReadmitOp].
type Readmission struct {
	OpID       string `json:"op_id,omitzero"`
	Readmitted int    `json:"readmitted"`
	// Remaining counts those that are still stale, hidden ones included.
	Remaining int `json:"remaining"`
}

// ReadmitOp readmits, premises first, every record that an operation made stale
// and that still is, if its premises say what they said before. So a mistaken
// forget is undone by [Store.Undelete] and one ReadmitOp.
func (s *Store) ReadmitOp(ctx context.Context, opID string, opts ReadmitOpOptions) (Readmission, error) {
	var result Readmission
	change, err := s.write(ctx, guard{dryRun: opts.DryRun}, func(c *call) error {
		op, err := c.operation(opID)
		if err != nil {
			return err
		}
		stale := c.staleBy(op)
		return c.withReader(func() error {
			for _, num := range stale {
				readmitted := false
				if head := c.graph.HeadOf(num); sees(c.access, head) {
					if readmitted, err = c.tryReadmit(head); err != nil {
						return err
					}
				}
				if readmitted {
					result.Readmitted++
				} else {
					result.Remaining++
				}
			}
			return nil
		})
	})
	if result.OpID = change.OpID; err != nil {
		return Readmission{}, err
	}
	return result, nil
}

// operation returns the id of a call that the log holds.
func (v sight) operation(opID string) (commit.EventID, error) {
	op, ok := commit.ParseEventID(commit.CallPrefix, opID)
	if stream, _ := v.engine.State.Streams.Get(op.Stream); !ok || op.N >= stream.Events {
		return op, refuse(ErrNotFound, "there is no operation %.80q; give the op_id from a change, or from a stale record's cause", opID).field("op_id")
	}
	return op, nil
}

// staleBy lists, premises first, the versions that are stale by one operation.
func (c *call) staleBy(op commit.EventID) []uint32 {
	c.tx.Expose()
	var nums []uint32
	for record := range roaring.Values(c.catalog.Causes.Of(op)) {
		if head := c.graph.Head(record); c.stateOf(head) == index.Stale {
			nums = append(nums, head.Num)
		}
	}
	slices.Sort(nums)
	return nums
}

func diedOf(head *index.Head, op commit.EventID) bool {
	return head.Num != 0 && head.Death() != nil && head.Death().Cause.Call == op
}
