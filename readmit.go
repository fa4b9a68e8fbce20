package premise

import (
	"cmp"
	"context"
	"time"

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
