package premise

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/wire"
)

// Draft is a record to be put. Only Content is required.
type Draft struct {
	// ID is minted if empty. A put that has one is safe to retry.
	ID string `json:"id,omitzero"`
	// Lane is facts by default.
	Lane    string `json:"lane,omitzero"`
	Content string `json:"content"`
	// Cites names what the record was derived from, by ref or by id.
	Cites []string `json:"cites,omitzero"`
	// Scope is whose record it is; by default, the handle's scope.
	Scope string `json:"scope,omitzero"`
	// Subject is what the record is about. It supersedes the last record put
	// with the same subject in its lane and scope.
	Subject    string     `json:"subject,omitzero"`
	ExpiresAt  time.Time  `json:"expires_at,omitzero"`
	Authority  string     `json:"authority,omitzero"`
	Properties Properties `json:"properties,omitzero"`
	// Adjusts names records that were true and have changed. It supersedes them.
	Adjusts   []string   `json:"adjusts,omitzero"`
	Source    string     `json:"source,omitzero"`
	Signature *Signature `json:"signature,omitzero"`
	// Latest lets an id in Cites stand for its current version even if the
	// record has had other content.
	Latest bool `json:"latest,omitzero"`
	// Confirm allows a bulk revocation. DryRun reports and changes nothing.
	Confirm bool `json:"confirm,omitzero"`
	DryRun  bool `json:"dry_run,omitzero"`
}

const mintedPrefix = "sr_"

func mintID() string {
	var random [8]byte
	rand.Read(random[:])
	return mintedPrefix + hex.EncodeToString(random[:])
}

// Put writes a new record. Repeating a put changes nothing while the record is
// valid; any other put on a used id is refused with [ErrConflict].
func (s *Store) Put(ctx context.Context, draft Draft) (Change, error) {
	if draft.Scope != "" {
		s = s.Scope(draft.Scope)
	}
	return s.write(ctx, guard{draft.Confirm, draft.DryRun}, func(c *call) (err error) {
		c.result, err = c.put(&draft)
		return err
	})
}

// put writes a draft in the call's scope, or finds it written already.
func (c *call) put(d *Draft) (*index.Head, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	lane, err := c.lane(cmp.Or(d.Lane, policy.DefaultLane))
	if err != nil {
		return nil, err
	}
	if err := c.mayWrite(lane, c.scope); err != nil {
		return nil, err
	}
	p := proposal{
		kind: commit.Put, id: d.ID, lane: lane, scope: c.caller.Scope, scopeToken: c.scope, subject: d.Subject,
		content: d.Content, authority: d.Authority, expiresAt: nanos(d.ExpiresAt),
		adjusts: d.Adjusts, source: d.Source, signature: d.Signature,
	}
	for _, property := range d.Properties {
		p.properties = append(p.properties, strings.Clone(property)) // the record keeps them
	}
	p.subject = strings.Clone(p.subject)
	if d.Signature != nil {
		p.statement = new(d.statement())
		p.statement.Scope = p.scope
	}

	if earlier := c.earlier(&p); earlier != nil {
		if repeat, err := c.repeats(earlier, &p, d); repeat || err != nil {
			return earlier, err
		}
		if d.ID != "" {
			return nil, c.idTaken(earlier)
		}
	}
	for d.ID == "" && (p.id == "" || c.graph.Find(p.id) != nil) {
		p.id = mintID()
	}
	if slices.Contains(d.Cites, p.id) {
		return nil, citesItself(p.id)
	}
	if p.premises, err = c.bind(d.Cites, d.Latest); err != nil {
		return nil, err
	}
	return c.admit(&p)
}

func (d *Draft) check() error {
	err := cmp.Or(
		checkName("id", d.ID), checkName("subject", d.Subject), checkName("authority", d.Authority),
		requireText("content", d.Content, MaxContent), checkCount("cites", len(d.Cites), MaxCites),
		checkCount("properties", len(d.Properties), MaxProperties), checkCount("adjusts", len(d.Adjusts), MaxCites),
	)
	if _, isRef := commit.ParseRef(d.ID); isRef {
		return refuse(ErrInvalid, "id %q has the form of a ref; choose another", d.ID).field("id")
	}
	if d.Signature != nil && d.ID == "" {
		return refuse(ErrInvalid, "a signed put needs an id, or its signature would fit any number of records; give one, and sign it").field("id")
	}
	for _, property := range d.Properties {
		err = cmp.Or(err, checkProperty("properties", property))
	}
	return err
}

func checkProperty(field, property string) error {
	if err := requireText(field, property, MaxName); err != nil {
		return err
	}
	if !wire.IsProperty(property) {
		return refuse(ErrInvalid, "%q is not a property; write it as label:value", property).field(field)
	}
	return nil
}

// earlier returns the record that a put may be repeating: the one with its id,
// or if it has none, the holder of its subject.
func (c *call) earlier(p *proposal) *index.Head {
	if p.id == "" {
		holder, _ := c.tx.Holder(c.tx.Tokens.Subject(p.lane, p.scope, p.subject))
		return holder
	}
	if head := c.graph.Find(p.id); head != nil && isUsed(head) {
		return head
	}
	return nil
}

// isUsed is false for an id that only another engine's home lane has used.
func isUsed(head *index.Head) bool { return head.Num != 0 || head.Details().Notes != nil }

func (c *call) repeats(head *index.Head, p *proposal, d *Draft) (bool, error) {
	traits, extra := *head.Traits, head.Details()
	if c.stateOf(head) != index.Valid || head.Content() != p.content || traits.Lane != p.lane || traits.ScopeToken != p.scopeToken ||
		traits.Authority != p.authority || extra.Subject != p.subject || extra.ExpiresAt != p.expiresAt || !sees(c.access, head) {
		return false, nil
	}
	held := head.Properties(commit.Labelled)
	if slices.ContainsFunc(p.properties, func(property string) bool { return !slices.Contains(held, property) }) ||
		slices.ContainsFunc(p.adjusts, func(id string) bool { return c.adjustment(c.graph.Find(id), head.ID()) == nil }) {
		return false, nil
	}
	var err error
	if p.premises, err = c.bind(d.Cites, true); err != nil || !citesExactly(head, p.premises) {
		return false, nil //nolint:nilerr // a put that cannot bind is no repeat, and is refused in its turn
	}
	return true, c.checkLaneRules(p)
}

func (c *call) idTaken(head *index.Head) error {
	err := refuse(ErrConflict, "id %q is taken; choose another", head.ID()).about(head.ID()).field("id")
	if head.Num != 0 && sees(c.access, head) {
		err.State, err.Ref = publicState(c.stateOf(head)), c.graph.Ref(head.Num).String()
		verb := map[State]string{Valid: "update", Deleted: "undelete", Stale: "readmit", Expired: "readmit", Corrected: "readmit"}[err.State]
		if verb != "" {
			err.Message += ", or " + verb + " the " + string(err.State) + " record that has it"
		}
	}
	return err
}

// adjust supersedes the records that a new one adjusts.
func (c *call) adjust(p *proposal) error {
	for _, id := range p.adjusts {
		if id == p.id {
			return refuse(ErrCycle, "%q cannot adjust itself; name the record that it replaces", id).field("adjusts")
		}
		head, err := c.target(id)
		if err != nil {
			return AsError(err).field("adjusts")
		}
		if c.adjustment(head, p.id) != nil {
			continue
		}
		if c.access.Policy.Lanes[p.lane].Home && !head.Traits.Home {
			return refuse(ErrInvalid, "a record in a home lane cannot adjust %q, which other engines serve; forget that instead", id).field("adjusts")
		}
		op := c.tx.OpOn(head, commit.Adjust)
		op.Link, op.Source = p.id, p.source
		if err := c.tx.Emit(op); err != nil {
			return err
		}
	}
	return nil
}

// adjustment returns the standing mark by which one record adjusts another,
// whose head may be nil.
func (c *call) adjustment(head *index.Head, by string) *index.Mark {
	if head != nil {
		for _, mark := range c.tx.Standing(head, index.Superseded) {
			if mark.Link == by && mark.Cause.Kind == commit.Adjust {
				return mark
			}
		}
	}
	return nil
}
