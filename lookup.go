package premise

import (
	"cmp"
	"context"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/audit"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// Selector names a record by its id, or as the holder of a subject.
type Selector struct {
	ID      string `json:"id,omitzero"`
	Subject string `json:"subject,omitzero"`
	// Lane is the subject's; by default, facts.
	Lane string `json:"lane,omitzero"`
	AsOf Moment `json:"as_of,omitzero"`
}

// Lookup is [Store.Get] with the whole record, by subject too, and as of any
// moment. A caller bound to a scope gets that scope's holder, or else the unscoped one.
func (s *Store) Lookup(ctx context.Context, selector Selector) (record Record, err error) {
	switch {
	case (selector.ID == "") == (selector.Subject == ""), selector.ID != "" && selector.Lane != "":
		return record, refuse(ErrInvalid, "give either id, or subject and optionally lane").field("id")
	case !selector.AsOf.IsZero():
		return s.lookupThen(ctx, selector)
	case selector.Subject != "":
		err = s.read(ctx, func(v sight) error {
			head, err := v.holder(selector, func(subject commit.Token) (*index.Head, error) {
				head, _ := v.engine.State.Holder(subject)
				return head, nil
			})
			if err == nil {
				record, err = v.serve(head)
			}
			return err
		})
		return record, err
	}
	if err := requireName("id", selector.ID); err != nil {
		return record, err
	}
	view, err := s.Get(selector.ID)
	if err == errNoRecord { //nolint:errorlint // Get's own, which names no id
		err = notFound(selector.ID)
	}
	return view.Record(), failure(err)
}

// holder returns the last record that was put with a subject.
func (v sight) holder(selector Selector, holderOf func(subject commit.Token) (*index.Head, error)) (*index.Head, error) {
	lane, err := v.lane(cmp.Or(selector.Lane, policy.DefaultLane))
	if err = cmp.Or(err, requireName("subject", selector.Subject)); err != nil {
		return nil, err
	}
	for _, scope := range []string{v.caller.Scope, ""} {
		head, err := holderOf(v.engine.State.Tokens.Subject(lane, scope, selector.Subject))
		if err != nil || head != nil && head.Num != 0 && sees(v.access, head) {
			return head, err
		}
	}
	return nil, refuse(ErrNotFound, "no record has that subject in lane %s; put one, or search", lane)
}

// serve returns a record if it is valid, and otherwise its refusal.
func (v sight) serve(head *index.Head) (Record, error) {
	if err := v.requireValid(head); err != nil {
		return Record{}, err
	}
	return v.record(v.access, head, index.Valid, head.Content()), nil
}

func (s *Store) lookupThen(ctx context.Context, selector Selector) (record Record, err error) {
	err = s.audit(ctx, func(a auditor) error {
		now, _ := a.graph.Read(selector.ID)
		if now != nil && a.trail.ValidEverSince(now, selector.AsOf.seq, selector.AsOf.time) && sees(a.access, now) {
			record = a.record(a.access, now, index.Valid, now.Content())
			return nil
		}
		at, err := a.resolve(selector.AsOf)
		if err != nil {
			return err
		}
		head, then, err := a.selected(selector, at)
		switch {
		case err != nil:
			return err
		case then != index.Valid:
			return a.refusalThen(head, then, at)
		}
		record, err = a.inFull(head, then)
		return err
	})
	return record, err
}

// selected returns the record that a selector named at a moment.
func (a auditor) selected(selector Selector, at audit.Moment) (head *index.Head, then index.State, err error) {
	if selector.Subject != "" {
		head, err = sight{Store: a.Store, access: a.access}.holder(selector, func(subject commit.Token) (held *index.Head, err error) {
			record, err := a.trail.Holder(subject, at.Seq)
			if record != 0 {
				held, then, err = a.recall(a.trail.Head(record), at)
			}
			return held, err
		})
		return head, then, err
	}
	if err := requireName("id", selector.ID); err != nil {
		return nil, then, err
	}
	now, _ := a.graph.Read(selector.ID)
	if head, then, err = a.recall(now, at); head == nil && err == nil {
		err = refuse(ErrNotFound, "there was no record %q then; ids are case-sensitive, and its history shows when it was written", selector.ID).about(selector.ID)
	}
	return head, then, err
}

// refusalThen returns the error that reading a head gave at a moment.
func (a auditor) refusalThen(head *index.Head, then index.State, at audit.Moment) error {
	switch then {
	case index.Erased:
		return describeLogged(head, state.Latest, a.access.Sees)
	case head.State(at.Seq):
		return describeLogged(head, at.Seq, a.access.Sees)
	}
	root := head
	if then == index.Stale {
		var err error
		if root, err = a.trail.FirstToExpire(head); err != nil {
			return err
		}
	}
	refusal := &Error{Code: Code(then.String()), ID: head.ID(), State: publicState(then), Cause: publicCause(expiryOf(root), a.access.Sees)}
	return refusal.worded()
}
