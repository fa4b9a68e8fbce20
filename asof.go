package premise

import (
	"context"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/audit"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// recall returns a record's head and state at a moment, or nil if the caller
// would not have found it. An erasure reaches back to the record's beginning.
func (a auditor) recall(now *index.Head, at audit.Moment) (*index.Head, index.State, error) {
	if now == nil {
		return nil, index.Absent, nil
	}
	head, err := a.trail.Recall(now, at.Seq)
	switch {
	case err != nil || head == nil || !sees(a.access, head):
		return nil, index.Absent, err
	case state.IsErased(now) && sees(a.access, now):
		return now, index.Erased, nil
	case state.IsErased(now):
		return nil, index.Absent, nil
	default:
		return head, head.StateAt(at.Seq, at.Time), nil
	}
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

// inFull describes a version with its content, whatever its state.
func (a auditor) inFull(head *index.Head, state index.State) (Record, error) {
	content, err := a.trail.Content(head)
	return a.record(a.access, head, state, content), err
}

// listed describes a version as a list does: without content if it was removed.
func (a auditor) listed(head *index.Head, state index.State) (Record, error) {
	if state <= index.Revoked {
		return a.record(a.access, head, state, ""), nil
	}
	return a.inFull(head, state)
}
