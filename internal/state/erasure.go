package state

import (
	"iter"
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// ScopeErasure stands against every version in a scope whose writer had not
// seen it. A scope can be used again afterwards.
type ScopeErasure struct {
	Events commit.Seen
	Reason string
}

func (tx *Txn) applyScopeErasure(e *commit.Event) {
	erasure, _ := tx.scopeErasures.Get(e.Op.Scope)
	tx.scopeErasures.Set(tx.Journal(), e.Op.Scope, ScopeErasure{erasure.Events.With(e.ID), e.Op.Reason})
	for _, id := range tx.Registry.EraseTokens(tx.Journal(), e) {
		tx.Scrub(Topic{Name: id})
	}
	tx.todo.erased = append(tx.todo.erased, e.Op.Scope)
}

// scopeErasureOf returns the erasure that stands against something written in
// a scope by a writer who had seen only some events.
func (s *State) scopeErasureOf(scope commit.Token, seen commit.Seen) (ScopeErasure, bool) {
	if scope == (commit.Token{}) {
		return ScopeErasure{}, false
	}
	erasure, _ := s.scopeErasures.Get(scope)
	return erasure, slices.ContainsFunc(erasure.Events, func(id commit.EventID) bool { return !seen.Covers(id) })
}

// reviewScope erases a record if any version of it is in an erased scope.
func (tx *Txn) reviewScope(head *index.Head) error {
	if tx.scopeErasures.Len() == 0 || IsErased(head) {
		return nil
	}
	for scope, seen := range scopesOf(head) {
		if erasure, due := tx.scopeErasureOf(scope, seen); due {
			op := tx.OpOn(head, commit.Erase)
			op.Reason = erasure.Reason
			return tx.Emit(op)
		}
	}
	return nil
}

// scopesOf yields the scope of each version that a record holds a trace of,
// with what its writer had seen.
func scopesOf(head *index.Head) iter.Seq2[commit.Token, commit.Seen] {
	return func(yield func(commit.Token, commit.Seen) bool) {
		more := head.Num == 0 || yield(head.ScopeToken(), head.Lineage().Seen)
		for _, rival := range head.Notes().Rivals {
			more = more && yield(rival.Scope, rival.Seen)
		}
		for _, waiting := range head.Notes().Waiting {
			more = more && yield(waiting.Op.Scope, waiting.Op.Version.Seen)
		}
	}
}

// sharesID reports whether a record in a home lane holds text that other engines
// wrote under its id. Erasing it destroys that too, so they must follow.
func (s *State) sharesID(head *index.Head) bool {
	notes := head.Notes()
	_, lacking := s.lacks.Get(Topic{Record: head.Record})
	return lacking || len(notes.Waiting) > 0 ||
		slices.ContainsFunc(notes.Marks, func(mark index.Mark) bool { return mark.State == index.Corrected && !mark.Home }) ||
		slices.ContainsFunc(notes.Properties, func(p index.Property) bool { return p.Lane != head.Lane() })
}

// dropText removes all erasable text from a head that is being built.
func (tx *Txn) dropText(head *index.Head, notes *index.Notes) {
	head.DropContent()
	traits := *head.Traits
	traits.Scope = ""
	head.Traits, head.Extra.Subject = tx.intern(traits), ""
	if lineage := head.Extra.Lineage; lineage != nil {
		head.Extra.Lineage = &index.Lineage{Seen: lineage.Seen, Authors: lineage.Authors}
	}
	notes.Properties, notes.Waiting = nil, slices.Clone(notes.Waiting)
	for i := range notes.Marks { // withMark has just copied them
		notes.Marks[i].Text = ""
	}
	for i := range notes.Waiting {
		notes.Waiting[i].Op.Text = nil
		tx.todo.wakeups = append(tx.todo.wakeups, head.Record)
	}
	tx.Scrub(Topic{Record: head.Record})
}

// Scrub has a topic's text removed from every file once the unit is durable.
func (tx *Txn) Scrub(topic Topic) {
	tx.unit.Erased = append(tx.unit.Erased, topic)
	if _, lacking := tx.lacks.Get(topic); lacking {
		tx.lacks.Delete(tx.Journal(), topic)
	}
}
