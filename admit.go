package premise

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/signing"
)

// proposal is a version on its way in. Every path that writes one fills in a
// proposal and calls admit.
type proposal struct {
	kind commit.Kind
	// old is the head that it follows, or nil for a new record.
	old                      *index.Head
	id, lane, scope, subject string
	scopeToken               commit.Token
	content, authority       string
	premises                 []*index.Head
	expiresAt                int64
	properties, adjusts      []string
	source                   string
	signature                *Signature
	// statement is what signature must be over, once its cites are bound.
	statement *signing.Statement
	// altered says that a copy has premises or an expiry that its original's
	// signature did not cover.
	altered bool
	// sameContent says that the content is old's, and inherited who answers for it.
	sameContent bool
	inherited   []commit.Authorship
}

// following starts the proposal of a record's next version, with nothing changed.
func following(old *index.Head, kind commit.Kind, content string) proposal {
	traits := *old.Traits
	return proposal{
		kind: kind, old: old, id: old.ID(), lane: traits.Lane, scope: traits.Scope, scopeToken: traits.ScopeToken,
		subject: old.Details().Subject, authority: traits.Authority, expiresAt: old.Details().ExpiresAt,
		content: content, sameContent: true,
	}
}

// isCopy reports whether the version adds nothing that its writer answers for.
func (p *proposal) isCopy() bool {
	return p.kind != commit.Update && p.inherited != nil && p.signature == nil
}

// admit checks a proposal and writes it. It returns the new head.
func (c *call) admit(p *proposal) (*index.Head, error) {
	if err := c.check(p); err != nil {
		return nil, err
	}
	return c.enter(p)
}

// check refuses a proposal that may not be written. It changes nothing.
func (c *call) check(p *proposal) error {
	if err := cmp.Or(requireText("content", p.content, MaxContent), checkName("source", p.source)); err != nil {
		return err
	}
	if err := c.mayWrite(p.lane, p.scopeToken); err != nil {
		return err
	}
	if err := c.checkLaneRules(p); err != nil {
		return err
	}
	if err := c.checkRevocations(p); err != nil {
		return err
	}
	if p.expiresAt != 0 && p.expiresAt <= c.now {
		return refuse(ErrInvalid, "expires_at (%s) has passed; give a time in the future", timeOf(p.expiresAt).Format(time.RFC3339)).field("expires_at")
	}
	if p.expiresAt == math.MaxInt64 {
		return refuse(ErrInvalid, "expires_at is past the year 9999; leave it out for a record that never expires").field("expires_at")
	}
	return c.validate(p)
}

// author is the caller, as the author of a proposal.
func (c *call) author(p *proposal) commit.Authorship {
	author := commit.Authorship{Provenance: commit.Provenance{Actor: c.tx.Actor, Source: p.source}, Time: c.now}
	if p.signature != nil {
		author.Key = p.signature.Key
	}
	if p.old != nil {
		author.Time = max(c.now, p.old.Stamp+1)
	}
	return author
}

func (c *call) checkRevocations(p *proposal) error {
	revocation, revoked := c.tx.RevocationOf(p.scopeToken, p.inherited...)
	if !revoked {
		revocation, revoked = c.tx.RevocationOf(p.scopeToken, c.author(p))
	}
	if revoked {
		return refuse(ErrRevoked, "the key, principal, profile or source behind this write is revoked (%q); ask an operator", revocation.Reason)
	}
	return nil
}

// validate asks the host's validators.
func (c *call) validate(p *proposal) error {
	for _, validator := range c.validators {
		premises := make([]View, len(p.premises))
		for i, premise := range p.premises {
			premises[i] = c.view(premise)
		}
		if err := validator(c.draftOf(p), premises); err != nil {
			return &Error{Code: ErrInvalid, Message: "a validator refused it: " + err.Error(), ID: p.id, wrapped: err}
		}
	}
	return nil
}

// draftOf shows a proposal as a draft, with its premises as refs.
func (c *call) draftOf(p *proposal) Draft {
	draft := Draft{
		ID: p.id, Lane: p.lane, Content: p.content, Scope: p.scope, Subject: p.subject, ExpiresAt: timeOf(p.expiresAt),
		Authority: p.authority, Properties: slices.Clone(p.properties), Adjusts: slices.Clone(p.adjusts), Source: p.source,
		Cites: c.refsOf(p.premises),
	}
	if p.signature != nil {
		draft.Signature = &Signature{p.signature.Key, slices.Clone(p.signature.Value)}
	}
	return draft
}

func (c *call) refsOf(heads []*index.Head) (refs []string) {
	for _, head := range heads {
		refs = append(refs, c.graph.Ref(head.Num).String())
	}
	return refs
}

// enter writes a proposal that has been checked, with all that follows from it.
func (c *call) enter(p *proposal) (*index.Head, error) {
	op := c.versionOp(p)
	if err := c.tx.Emit(op); err != nil {
		return nil, err
	}
	num := c.graph.Versions()
	if err := c.adjust(p); err != nil {
		return nil, err
	}
	if err := c.tx.Settle(); err != nil {
		return nil, err
	}
	for _, premise := range p.premises {
		if !c.graph.Alive(premise.Num) {
			return nil, refuse(ErrCycle, "%q would invalidate its own premise %q; cite what that rests on instead", p.id, premise.ID()).about(premise.ID())
		}
	}
	if !c.graph.Alive(num) {
		return nil, refuse(ErrConflict, "a newer version of %q is on its way from another engine; try again once it has arrived", p.id).about(p.id)
	}
	return c.graph.HeadOf(num), nil
}

// versionOp returns the operation that writes a proposal. It lives in memory
// that the next one reuses.
func (c *call) versionOp(p *proposal) *commit.Op {
	author := c.author(p)
	op, version, text := &c.draft.op, &c.draft.version, &c.draft.text
	*text = commit.Text{Content: p.content, Subject: p.subject, Scope: p.scope, Properties: p.properties}
	*version = commit.Version{
		Ordinal: 1, ContentStamp: author.Time, ExpiresAt: p.expiresAt, Authority: p.authority, Key: author.Key,
		Cites: version.Cites[:0], Seen: c.tx.SeenBy(p.old, p.scopeToken), Inherited: p.inherited,
	}
	*op = commit.Op{
		Kind: p.kind, ID: p.id, Lane: p.lane, Scope: p.scopeToken, Home: c.access.Policy.Lanes[p.lane].Home,
		Source: p.source, Stamp: author.Time, Version: version, Text: text,
	}
	for _, premise := range p.premises {
		version.Cites = append(version.Cites, c.graph.Ref(premise.Num))
	}
	if p.signature != nil {
		text.Signature = slices.Clone(p.signature.Value)
		if p.inherited != nil && p.kind != commit.Update {
			version.Inherited = []commit.Authorship{p.inherited[0], author}
		}
	}
	if p.old == nil {
		if op.Key = c.tx.Tokens.Subject(p.lane, p.scope, p.subject); p.subject != "" {
			_, held := c.tx.Holder(op.Key)
			version.Claim = max(c.now, held+1)
		}
		return op
	}
	claim := p.old.Details().Claim
	op.Key, op.Home, version.Claim, version.Ordinal = claim.Subject, p.old.Traits.Home, claim.Stamp, p.old.Ordinal+1
	if p.sameContent {
		version.ContentStamp = p.old.ContentStamp()
	}
	if p.isCopy() {
		text.Signature = p.old.Lineage().Signature
	}
	return op
}

// isRefusal reports whether an error says no to a request, and not that the
// store has failed.
func isRefusal(err error) bool {
	full, ok := errors.AsType[*Error](err)
	return ok && full.Code != ErrUnavailable && full.Code != ErrCorrupt
}
