package state

import (
	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// Recollect adds one of a record's past events to the notes that its earlier
// ones left, as applying it did. It needs no lock.
func (s *State) Recollect(notes *index.Notes, e *commit.Event) {
	switch op := e.Op; {
	case op.Kind.IsVersion(), op.Kind == commit.AddProperty, op.Kind == commit.RemoveProperty:
		addProperties(notes, op)
	case op.Kind == commit.Retract, op.Kind == commit.Unadjust:
		notes.Marks = withMark(notes.Marks, index.Mark{State: index.Valid, ID: op.Mark, Lifted: true})
	default:
		if _, marks := markedStates[op.Kind]; marks {
			notes.Marks = withMark(notes.Marks, (&Txn{State: s}).markFor(new(index.Head), e))
		}
	}
}

// Rejudge sets the verdict of a head that was put together from past events.
// It needs no lock.
func (s *State) Rejudge(head *index.Head) { s.judge(head, head.Extra.Notes) }
