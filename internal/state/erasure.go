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

// reviewScope erases those versions of a record that are in an erased scope.
func (tx *Txn) reviewScope(head *index.Head) error {
	if tx.scopeErasures.Len() == 0 {
		return nil
	}
	for written := range writings(head) {
		erasure, due := tx.scopeErasureOf(written.Scope, written.Seen)
		if !due || tx.Graph.Head(head.Record).Notes().Erased(written.Realm) {
			continue
		}
		op := tx.OpOn(tx.inRealm(head, written), commit.Erase)
		op.Reason = erasure.Reason
		if err := tx.Emit(op); err != nil {
			return err
		}
	}
	return nil
}

// writings yields where each version that a record holds a trace of was written,
// and what its writer had seen.
func writings(head *index.Head) iter.Seq[index.Rival] {
	return func(yield func(index.Rival) bool) {
		more := head.Num == 0 || yield(index.Rival{Lane: head.Lane(), Realm: head.Realm(), Seen: head.Lineage().Seen})
		for _, rival := range head.Notes().Rivals {
			more = more && yield(rival)
		}
		for _, waiting := range head.Notes().Waiting {
			more = more && yield(index.Rival{Lane: waiting.Op.Lane, Realm: waiting.Op.Realm(), Seen: waiting.Op.Version.Seen})
		}
	}
}

// inRealm returns a head that stands for a record's versions in the realm of one
// of them. It has no version unless the current one is there.
func (s *State) inRealm(head *index.Head, written index.Rival) *index.Head {
	if head.Num == 0 || head.Realm() != written.Realm {
		head = head.Clone()
		head.Num, head.Traits = 0, s.intern(index.Traits{Lane: written.Lane, ScopeToken: written.Scope, Home: written.Home})
	}
	return head
}

// Realms returns a head for each realm in which a version of a record has entered
// the graph, in a lane and scope that are wanted. The current version's is first.
func (s *State) Realms(head *index.Head, wanted func(lane string, scope commit.Token) bool) (heads []*index.Head) {
	if head.Num != 0 && wanted(head.Lane(), head.ScopeToken()) {
		heads = append(heads, head)
	}
	for _, rival := range head.Notes().Rivals {
		listed := slices.ContainsFunc(heads, func(other *index.Head) bool { return other.Realm() == rival.Realm })
		if !listed && wanted(rival.Lane, rival.Scope) {
			heads = append(heads, s.inRealm(head, rival))
		}
	}
	return heads
}

// KeepsText reports whether a record may have text in a realm that is not erased.
func KeepsText(head *index.Head) bool {
	notes := head.Notes()
	for written := range writings(head) {
		if !notes.Erased(written.Realm) {
			return true
		}
	}
	// These can arrive before the version that they were written on.
	return len(notes.Properties) > 0 || slices.ContainsFunc(notes.Marks, func(mark index.Mark) bool { return mark.Text != "" })
}

// dropText removes a realm's erasable text from a head that is being built, and
// has it removed from every file once the unit is durable.
func (tx *Txn) dropText(head *index.Head, notes *index.Notes, realm commit.Realm) {
	if head.Realm() == realm {
		head.DropContent()
		traits := *head.Traits
		traits.Scope = ""
		head.Traits, head.Extra.Subject = tx.intern(traits), ""
		if lineage := head.Extra.Lineage; lineage != nil {
			head.Extra.Lineage = &index.Lineage{Seen: lineage.Seen, Authors: lineage.Authors}
		}
	}
	notes.Properties = slices.DeleteFunc(slices.Clone(notes.Properties), func(p index.Property) bool { return p.Realm == realm })
	for i := range notes.Marks { // withMark has just copied them
		if mark := &notes.Marks[i]; mark.Text != "" && mark.Realm() == realm {
			mark.Text = ""
		}
	}
	notes.Waiting = slices.Clone(notes.Waiting)
	for i := range notes.Waiting {
		if op := &notes.Waiting[i].Op; op.Realm() == realm {
			op.Text = nil
			tx.todo.wakeups = append(tx.todo.wakeups, head.Record)
		}
	}
	topic := Topic{Record: head.Record}
	tx.unit.Erased = append(tx.unit.Erased, topic)
	tx.dropLacks(topic, func(l lack) bool { return commit.Realm{Scope: l.Scope} == realm })
}

// Scrub has a named topic's text removed from every file once the unit is durable.
func (tx *Txn) Scrub(topic Topic) {
	tx.unit.Erased = append(tx.unit.Erased, topic)
	tx.dropLacks(topic, func(lack) bool { return true })
}
