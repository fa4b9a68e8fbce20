package state

import (
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// lack is a property, a correction or a fact of the ledger that was applied
// without its text. Unlike a version it does not wait: the text is filled in.
type lack struct {
	Event commit.EventID
	Kind  commit.Kind
	Hash  commit.Hash
	Scope commit.Token `json:",omitzero"`
	Facet commit.Facet `json:",omitzero"`
	Stamp int64        `json:",omitzero,string"`
}

// noteLack remembers an operation if its text is yet to come. Erasing its topic
// forgets it again.
func (tx *Txn) noteLack(topic Topic, e *commit.Event) {
	if op := e.Op; e.Withheld {
		lacks, _ := tx.lacks.Get(topic)
		tx.lacks.Set(tx.Journal(), topic, append(slices.Clip(lacks), lack{e.ID, op.Kind, op.TextHash, op.Scope, op.Facet, op.Stamp}))
	}
}

// takeLack finds and forgets the operation whose text an admission brings.
func (tx *Txn) takeLack(topic Topic, admission *commit.Op) (found lack, ok bool) {
	lacks, _ := tx.lacks.Get(topic)
	i := slices.IndexFunc(lacks, func(l lack) bool { return l.Event == admission.Mark })
	if i < 0 {
		return found, false
	}
	tx.dropLacks(topic, func(l lack) bool { return l == lacks[i] })
	return lacks[i], true
}

func (tx *Txn) dropLacks(topic Topic, drop func(lack) bool) {
	lacks, _ := tx.lacks.Get(topic)
	switch left := slices.DeleteFunc(slices.Clone(lacks), drop); len(left) {
	case len(lacks):
	case 0:
		tx.lacks.Delete(tx.Journal(), topic)
	default:
		tx.lacks.Set(tx.Journal(), topic, left)
	}
}

// supplyTexts hands an entry's texts to whatever lacks them. A text is known by
// its hash, which is salted.
func (tx *Txn) supplyTexts(entry *commit.Entry, ops []commit.Op) error {
	if tx.Census.Waiting+tx.lacks.Len() == 0 {
		return nil
	}
	for i := range ops {
		if op := &ops[i]; op.Text != nil {
			if admission := tx.admissionOf(op); admission != nil {
				admission.Text, admission.TextHash = op.Text, op.TextHash
				if err := tx.emit(admission, entry.Text(i)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// admissionOf returns the operation that takes in op's text, or nil if nothing
// lacks it.
func (tx *Txn) admissionOf(op *commit.Op) *commit.Op {
	topic, kind := Topic{Name: op.ID}, commit.AdmitFact
	if op.Kind.NamesRecord() {
		head := tx.Graph.Find(op.ID)
		if head == nil || erases(head.Notes(), op) {
			return nil
		}
		if w := waitingFor(head, op.Ref); w != nil && w.Withheld && w.Op.TextHash == op.TextHash {
			return admitOp(w)
		}
		topic, kind = Topic{Record: head.Record}, commit.Admit
	}
	lacks, _ := tx.lacks.Get(topic)
	for _, l := range lacks {
		if l.Hash == op.TextHash {
			return &commit.Op{Kind: kind, ID: op.ID, Lane: op.Lane, Scope: op.Scope, Mark: l.Event}
		}
	}
	return nil
}

// applyLateNote gives a property or a correction its text.
func (tx *Txn) applyLateNote(head *index.Head, e *commit.Event) *index.Head {
	l, ok := tx.takeLack(Topic{Record: head.Record}, e.Op)
	if !ok {
		return head
	}
	op := commit.Op{Kind: l.Kind, Lane: e.Op.Lane, Scope: e.Op.Scope, Facet: l.Facet, Stamp: l.Stamp, Text: e.Op.Text}
	return tx.amend(head, e, func(_ *index.Head, notes *index.Notes) { AddLateText(notes, l.Event, &op) })
}

// AddLateText adds to notes what they missed when an event's operation came
// without the text that it now has.
func AddLateText(notes *index.Notes, event commit.EventID, op *commit.Op) {
	if op.Kind != commit.Correct {
		addProperties(notes, op)
	} else if i := slices.IndexFunc(notes.Marks, func(m index.Mark) bool { return m.ID == event }); i >= 0 && op.Text != nil {
		notes.Marks = slices.Clone(notes.Marks)
		notes.Marks[i].Text = op.Text.Content
	}
}

// Span is a stream's events from one up to another.
type Span struct {
	First commit.EventID
	End   uint64
}

// Textless lists events, up to a limit, whose text is yet to come. Versions come
// first, since they cannot be read without.
func (s *State) Textless(limit int) (spans []Span) {
	if s.Census.Waiting > 0 {
		for ref, stray := range s.Strays.All() {
			if w := waitingFor(s.Graph.Head(stray.Record), ref); w != nil && w.Withheld {
				if spans = append(spans, Span{w.Header.ID, w.Header.ID.N + w.Header.Events}); len(spans) == limit {
					return spans
				}
			}
		}
	}
	for _, lacks := range s.lacks.All() {
		for _, l := range lacks {
			if spans = append(spans, Span{l.Event, l.Event.N + 1}); len(spans) == limit {
				return spans
			}
		}
	}
	return spans
}
