package state

import (
	"slices"
	"strings"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// markedStates says what each kind of mark makes of a record.
var markedStates = map[commit.Kind]index.State{
	commit.Erase:     index.Erased,
	commit.Forget:    index.Deleted,
	commit.Revoke:    index.Revoked,
	commit.Supersede: index.Superseded,
	commit.Adjust:    index.Superseded,
	commit.Correct:   index.Corrected,
	commit.Expire:    index.Expired,
}

// applyNote applies an operation that changes a record's notes, and returns
// its head afterwards.
func (tx *Txn) applyNote(head *index.Head, e *commit.Event) *index.Head {
	op := e.Op
	switch op.Kind {
	case commit.Conflict:
		return head
	case commit.AddProperty, commit.RemoveProperty:
		return tx.amend(head, e, func(_ *index.Head, notes *index.Notes) { addProperties(notes, op) })
	case commit.Retract, commit.Unadjust:
		return tx.amend(head, e, func(_ *index.Head, notes *index.Notes) {
			notes.Marks = withMark(notes.Marks, index.Mark{State: index.Valid, ID: op.Mark, Lifted: true})
		})
	}
	mark := tx.markFor(head, e)
	if mark.Version != (commit.Ref{}) {
		num := tx.Graph.Num(mark.Version)
		// An adjustment can be lifted, so it does not say that the subject is lost.
		said := tx.IsMarked(head, mark.State) && (op.Kind != commit.Supersede || tx.lostSubject(head))
		if num != 0 && (num != head.Num || said) {
			return head // about a replaced version, or said already
		}
	}
	return tx.amend(head, e, func(next *index.Head, notes *index.Notes) {
		notes.Marks = withMark(notes.Marks, mark)
		if op.Kind == commit.Erase {
			tx.dropText(next, notes, op.Realm())
		}
	})
}

func (tx *Txn) markFor(head *index.Head, e *commit.Event) index.Mark {
	op := e.Op
	mark := index.Mark{State: markedStates[op.Kind], ID: e.ID, Seq: e.Seq, Home: op.Home, Cause: causeOf(e)}
	if op.Kind == commit.Expire || op.Kind == commit.Revoke || op.Kind == commit.Supersede {
		mark.Version = op.Ref
	}
	if op.Text != nil && !erases(head.Notes(), op) {
		mark.Text = op.Text.Content
	}
	if link := tx.Graph.Find(op.Link); link != nil {
		mark.Link, mark.LinkLane, mark.LinkScope = strings.Clone(op.Link), link.Lane(), link.ScopeToken()
	}
	return mark
}

// withMark returns marks with one more, or with one lifted. A mark and its
// lifting may arrive in either order.
func withMark(marks []index.Mark, mark index.Mark) []index.Mark {
	marks = slices.Clone(marks)
	for i, other := range marks {
		switch {
		case other.ID == mark.ID && mark.Lifted:
			marks[i].Lifted = true
			return marks
		case other.ID == mark.ID:
			marks[i] = mark
			marks[i].Lifted = true
			return marks
		case other.State == index.Deleted && mark.State == index.Deleted && other.ID.Stream == mark.ID.Stream && other.Home == mark.Home:
			// Whoever has not seen the old tombstone has not seen the new one.
			marks[i] = mark
			return marks
		}
	}
	return append(marks, mark)
}

// Bears reports whether a mark, lifted or not, is against the version in head.
func (s *State) Bears(mark *index.Mark, head *index.Head) bool {
	switch {
	case mark.State == index.Erased:
		return mark.Realm() == head.Realm()
	case mark.Version != commit.Ref{}:
		return head.Num != 0 && mark.Version == s.Graph.Ref(head.Num)
	default:
		return mark.State != index.Valid && mark.Home == head.Traits.Home && !head.Lineage().Seen.Covers(mark.ID)
	}
}

// Standing lists the marks of one state that stand against a record now.
func (s *State) Standing(head *index.Head, state index.State) []*index.Mark {
	var standing []*index.Mark
	marks := head.Notes().Marks
	for i := range marks {
		if mark := &marks[i]; mark.State == state && !mark.Lifted && s.Bears(mark, head) {
			standing = append(standing, mark)
		}
	}
	return standing
}

// IsMarked reports whether any mark of a state stands against a record.
func (s *State) IsMarked(head *index.Head, state index.State) bool {
	return len(s.Standing(head, state)) > 0
}

// IsErased reports whether a record has been erased, going by its current version.
func IsErased(head *index.Head) bool { return head.Notes().Erased(head.Realm()) }

// TextErased reports whether the text of any version, current or not, has been erased.
func (s *State) TextErased(version *index.Head) bool {
	return s.Graph.Head(version.Record).Notes().Erased(version.Realm())
}

func erases(notes *index.Notes, op *commit.Op) bool { return notes.Erased(op.Realm()) }

// judge sets the verdict in the notes of a head that is being built, and
// returns the first cause for its version to be dead, if there is one.
func (s *State) judge(head *index.Head, notes *index.Notes) (cause *commit.Cause) {
	notes.Verdict = nil
	for i := range notes.Marks {
		mark := &notes.Marks[i]
		if !s.Bears(mark, head) {
			continue
		}
		if cause == nil {
			cause = mark.Cause
		}
		if !mark.Lifted && (notes.Verdict == nil || mark.State < notes.Verdict.State) {
			notes.Verdict = mark
		}
	}
	// A version that is known to be replaced is not served while its successor waits.
	for i := 0; cause == nil && i < len(notes.Waiting); i++ {
		if waiting := &notes.Waiting[i]; rankOfOp(&waiting.Op).beats(s.rankOf(head)) {
			cause = causeOf(&commit.Event{Header: &waiting.Header, Op: &waiting.Op})
		}
	}
	return cause
}

// SeenBy returns all that the writer of a record's next version knows to stand
// or have stood against it. head is nil for a new record.
func (s *State) SeenBy(head *index.Head, scope commit.Token) commit.Seen {
	var seen commit.Seen
	if head != nil {
		seen = head.Lineage().Seen
		for _, mark := range head.Notes().Marks {
			if mark.Version == (commit.Ref{}) {
				seen = seen.With(mark.ID)
			}
		}
	}
	if scope != (commit.Token{}) {
		erasure, _ := s.scopeErasures.Get(scope)
		for _, id := range erasure.Events {
			seen = seen.With(id)
		}
	}
	return seen
}

// addProperties adds to notes what an operation says of the record's
// properties. The later stamp wins, and of equal stamps a removal.
func addProperties(notes *index.Notes, op *commit.Op) {
	var values []string
	switch {
	case op.Facet == commit.Connection:
		values = []string{strings.Clone(op.Link)}
	case op.Text == nil:
	case op.Kind.IsVersion():
		values = op.Text.Properties
	default:
		values = []string{op.Text.Content}
	}
	if len(values) == 0 || erases(notes, op) {
		return
	}
	notes.Properties = slices.Clone(notes.Properties)
	lane := strings.Clone(op.Lane) // it may point into an imported file
	for _, value := range values {
		next := index.Property{
			Facet: op.Facet, Value: value, Stamp: op.Stamp, Removed: op.Kind == commit.RemoveProperty, Lane: lane, Realm: op.Realm(),
		}
		i := slices.IndexFunc(notes.Properties, func(p index.Property) bool {
			return p.Value == value && p.Facet == next.Facet && p.Lane == next.Lane && p.Realm == next.Realm
		})
		if i < 0 {
			notes.Properties = append(notes.Properties, next)
		} else if old := notes.Properties[i]; next.Stamp > old.Stamp || next.Stamp == old.Stamp && next.Removed {
			notes.Properties[i] = next
		}
	}
}
