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
		op := tx.OpOn(tx.inRealm(head, written.Lane, written.Realm), commit.Erase)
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

// textPlaces yields the lane and realm of whatever may have given a record text
// here: its versions in the graph, the current one first, and the versions and
// notes that came before what they rest on.
func textPlaces(head *index.Head) iter.Seq2[string, commit.Realm] {
	return func(yield func(string, commit.Realm) bool) {
		notes, more := head.Notes(), head.Num == 0 || yield(head.Lane(), head.Realm())
		for _, rival := range notes.Rivals {
			more = more && yield(rival.Lane, rival.Realm)
		}
		for _, waiting := range notes.Waiting {
			more = more && (waiting.Op.Text == nil || yield(waiting.Op.Lane, waiting.Op.Realm()))
		}
		for _, property := range notes.Properties {
			more = more && yield(property.Lane, property.Realm)
		}
		for _, mark := range notes.Marks {
			more = more && (mark.Text == "" || yield(mark.Cause.Lane, mark.Realm()))
		}
	}
}

// inRealm returns a head that stands for a record's text in a realm. It has no
// version unless the current one is there.
func (s *State) inRealm(head *index.Head, lane string, realm commit.Realm) *index.Head {
	if head.Num == 0 || head.Realm() != realm {
		head = head.Clone()
		head.Num, head.Traits = 0, s.intern(index.Traits{Lane: lane, ScopeToken: realm.Scope, Home: realm.Home})
	}
	return head
}

// Realms returns a head for each realm in which a record may have had text here,
// in a lane and scope that are wanted. The current version's is first.
func (s *State) Realms(head *index.Head, wanted func(lane string, scope commit.Token) bool) (heads []*index.Head) {
	for lane, realm := range textPlaces(head) {
		listed := slices.ContainsFunc(heads, func(other *index.Head) bool { return other.Realm() == realm })
		if !listed && wanted(lane, realm.Scope) {
			heads = append(heads, s.inRealm(head, lane, realm))
		}
	}
	return heads
}

// KeepsText reports whether a record may have text in a realm that is not erased.
func KeepsText(head *index.Head) bool {
	for _, realm := range textPlaces(head) {
		if !head.Notes().Erased(realm) {
			return true
		}
	}
	return false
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
