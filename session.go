package premise

import (
	"context"
	"math"
	"slices"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/internal/policy"
)

// SessionOptions describe a new session.
type SessionOptions struct {
	Name string `json:"name,omitzero"`
	// Resumes is a session whose agent is gone. Its leases end at once, and the
	// new session can begin nothing else while an effect of it is unresolved.
	Resumes string `json:"resumes,omitzero"`
}

// OpenedSession is a new session, with what it should know before it acts.
type OpenedSession struct {
	Session string `json:"session"`
	// Unresolved has the effects, of any session, that are unresolved or in
	// flight: the resumed session's first, then the oldest. More counts those
	// past the first hundred, which [Store.EffectList] gives.
	Unresolved []Effect `json:"unresolved"`
	More       int      `json:"more,omitzero"`
}

// SessionOpen starts a session, in which effects can begin.
func (s *Store) SessionOpen(ctx context.Context, opts SessionOptions) (opened OpenedSession, err error) {
	_, err = s.write(ctx, guard{}, func(c *call) error {
		if err := checkName("name", opts.Name); err != nil {
			return err
		}
		if err := c.mayKeepSession(c.scope); err != nil {
			return err
		}
		if err := c.resume(opts.Resumes); err != nil {
			return err
		}
		session := &ledger.Topic{
			ID: c.tx.NextEvent().Name(ledger.SessionPrefix), Lane: policy.EffectsLane, Scope: c.scope,
			Home: c.access.Policy.Lanes[policy.EffectsLane].Home,
		}
		opened = c.briefing(session.ID, opts.Resumes)
		return c.tx.Record(session, &ledger.Fact{
			Kind: commit.OpenSession, Detail: ledger.Detail{Resumes: opts.Resumes}, Text: &ledger.Text{Note: opts.Name},
		})
	})
	if err != nil {
		return OpenedSession{}, err
	}
	return opened, nil
}

// resume ends the leases of a session, and of those that it resumed.
func (c *call) resume(id string) error {
	if id == "" {
		return nil
	}
	session, err := c.findSession("resumes", id)
	if err == nil {
		err = c.mayKeepSession(session.Scope)
	}
	lineage := c.ledger().Lineage(id)
	for _, e := range c.ledger().Open() {
		if err != nil || e.Lease == 0 || !lineage[e.Begin.Session] {
			continue
		}
		if !c.access.Writes(e.Lane, e.Scope) {
			return c.refuseOver(e, ErrDenied, "effect %s of that session is in flight, and this caller may not end its lease; wait for it, or ask an operator")
		}
		err = c.tx.Record(e.Topic, e.Lapse(math.MaxInt64))
	}
	return err
}

func (v sight) briefing(session, resumes string) OpenedSession {
	lineage := v.ledger().Lineage(resumes)
	var inherited, others []*ledger.Effect
	for _, e := range v.ledger().Open() {
		switch {
		case !v.seesEffect(e):
		case lineage[e.Begin.Session]:
			inherited = append(inherited, e)
		default:
			others = append(others, e)
		}
	}
	open := slices.Concat(inherited, others)
	opened := OpenedSession{Session: session, Unresolved: []Effect{}, More: max(len(open)-defaultPage, 0)}
	for _, e := range open[:len(open)-opened.More] {
		opened.Unresolved = append(opened.Unresolved, v.describeEffect(e))
	}
	return opened
}

// findSession returns a session in a scope that the caller can see. A session's
// effects may be in any lane, so lanes do not hide it.
func (v sight) findSession(field, id string) (*ledger.Topic, error) {
	if err := requireName(field, id); err != nil {
		return nil, err
	}
	session := v.ledger().Session(id)
	if none := (commit.Token{}); session == nil || session.Scope != v.scope && session.Scope != none && v.scope != none {
		return nil, refuse(ErrNotFound, "there is no session %q; give the id that session_open returned", id).field(field)
	}
	return session, nil
}

// mayKeepSession lets whoever may write some lane in a scope open, resume and
// release its sessions.
func (c *call) mayKeepSession(scope commit.Token) error {
	for lane := range c.access.Policy.Lanes {
		if c.access.Writes(lane, scope) {
			return nil
		}
	}
	return c.mayWrite(policy.EffectsLane, scope)
}

// SessionRelease closes a session and returns its manifest, which only an
// erasure changes afterwards. It fails with [ErrUnresolved] while any effect of
// the session is in flight or unresolved. Releasing again changes nothing.
func (s *Store) SessionRelease(ctx context.Context, id string) (manifest Manifest, err error) {
	_, err = s.write(ctx, guard{}, func(c *call) error {
		session, err := c.findSession("session", id)
		if err == nil {
			err = c.release(session)
		}
		if err == nil {
			manifest, err = c.manifest(c.ledger().Session(id))
		}
		return err
	})
	if err != nil {
		return Manifest{}, err
	}
	return manifest, nil
}

func (c *call) release(session *ledger.Topic) error {
	if err := c.mayKeepSession(session.Scope); err != nil || session.First(commit.ReleaseSession) != nil {
		return err
	}
	if loose := c.ledger().LooseEnds(session.ID); len(loose) > 0 {
		err := refuse(ErrUnresolved, "session %s has effects in flight or unresolved (%d); finish each, or probe it and call effect_resolve", session.ID, len(loose))
		err.Count, err.Effects = len(loose), c.summarize(loose...)
		return err
	}
	return c.tx.Record(session, c.ledger().Release(session.ID))
}
