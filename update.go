package premise

import (
	"bytes"
	"context"
	"time"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// Revision is what an update changes. Whatever it leaves zero is kept.
type Revision struct {
	Content *string `json:"content,omitzero"`
	// Cites replaces the premises; empty but not nil, it removes them all.
	Cites     []string  `json:"cites,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// NoExpiry removes the expiry.
	NoExpiry bool `json:"-"`
	// IfRef refuses the update with [ErrConflict] unless it names the current version.
	IfRef     string     `json:"if_ref,omitzero"`
	Source    string     `json:"source,omitzero"`
	Signature *Signature `json:"signature,omitzero"`
	Latest    bool       `json:"latest,omitzero"`
	Confirm   bool       `json:"confirm,omitzero"`
	DryRun    bool       `json:"dry_run,omitzero"`
}

// Update writes a new version of a valid record. All that cited the old one
// goes stale. An update that changes no field changes nothing.
func (s *Store) Update(ctx context.Context, id string, revision Revision) (Change, error) {
	return s.write(ctx, guard{revision.Confirm, revision.DryRun}, func(c *call) error { return c.update(id, &revision) })
}

func (c *call) update(id string, r *Revision) error {
	old, err := c.target(id)
	if err != nil {
		return err
	}
	if err := c.requireValid(old); err != nil {
		return err
	}
	if current := c.graph.Ref(old.Num); r.IfRef != "" && r.IfRef != current.String() {
		err := refuse(ErrConflict, "%q has changed since you read it; read it again, then update it with its ref %s", id, current)
		err.Ref = current.String()
		return err.about(id).field("if_ref")
	}
	p := following(old, commit.Update, old.Content())
	p.source, p.signature = r.Source, r.Signature
	if r.Signature != nil {
		p.statement = new(r.statement(id, c.graph.Ref(old.Num).String()))
	}
	if r.Content != nil && *r.Content != p.content {
		p.content, p.sameContent = *r.Content, false
	} else {
		p.inherited = old.Authors()[:1:1] // so that revoking its author still finds the content
	}
	if r.NoExpiry || !r.ExpiresAt.IsZero() {
		p.expiresAt = nanos(r.ExpiresAt)
	}
	if p.premises, err = c.premisesFor(old, r.Cites, r.Latest); err != nil {
		return err
	}
	if p.sameContent && p.expiresAt == old.Details().ExpiresAt && citesExactly(old, p.premises) {
		if c.result = old; p.signature != nil && !isSignatureOf(old, p.signature) {
			return c.checkLaneRules(&p)
		}
		return nil
	}
	c.result, err = c.admit(&p)
	return err
}

// isSignatureOf reports whether a version was admitted with a signature, which
// a retry of its update then brings again.
func isSignatureOf(head *index.Head, signature *Signature) bool {
	held := head.Lineage().Signature
	return held != nil && bytes.Equal(held, signature.Value) && head.Traits.Provenance.Key == signature.Key
}
