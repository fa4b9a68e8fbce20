package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// Stray locates a version that is known but has no number: it is waiting, or
// in another engine's home lane.
type Stray struct {
	Record uint32
	Seq    uint64
	// Lane and Scope are the version's. Its record may be elsewhere, if the id
	// was made twice.
	Lane  string
	Scope commit.Token `json:",omitzero"`
}

func (tx *Txn) stray(head *index.Head, e *commit.Event) {
	tx.Strays.Set(tx.Journal(), e.Op.Ref, Stray{head.Record, e.Seq, strings.Clone(e.Op.Lane), e.Op.Scope})
}

// ready reports whether a version from elsewhere can enter the graph. head is
// its record's, or nil.
func (s *State) ready(head *index.Head, op *commit.Op, withheld bool) bool {
	if withheld && (head == nil || !erases(head.Notes(), op)) {
		return false
	}
	return !slices.ContainsFunc(op.Version.Cites, func(ref commit.Ref) bool { return s.Graph.Num(ref) == 0 })
}

// park keeps a version outside the graph until it is ready.
func (tx *Txn) park(head *index.Head, e *commit.Event) *index.Head {
	waiting := index.Waiting{Header: *e.Header, Op: *e.Op, Seq: e.Seq, Withheld: e.Withheld}
	if erases(head.Notes(), e.Op) {
		waiting.Op.Text = nil
	}
	tx.stray(head, e)
	tx.await(head.Record, &waiting)
	tx.todo.reviews = append(tx.todo.reviews, head.Record)
	return tx.amend(head, e, func(_ *index.Head, notes *index.Notes) {
		notes.Waiting = append(slices.Clip(notes.Waiting), waiting)
	})
}

// await needs no undoing: waking a record for nothing does no harm.
func (s *State) await(record uint32, waiting *index.Waiting) {
	for _, ref := range waiting.Op.Version.Cites {
		if s.Graph.Num(ref) == 0 {
			s.awaited[ref] = append(s.awaited[ref], record)
		}
	}
}

// arrived puts on the agenda what may follow from the entry of a version that
// was admitted elsewhere. old is its record's head before, or nil.
func (tx *Txn) arrived(old, head *index.Head, e *commit.Event) {
	todo, ref, awaited := &tx.todo, e.Op.Ref, tx.awaited
	todo.reviews = append(todo.reviews, head.Record)
	todo.suspects = append(todo.suspects, head.Num)
	if records, ok := awaited[ref]; ok {
		todo.wakeups = append(todo.wakeups, records...)
		delete(awaited, ref)
		tx.Journal().OnUndo(func() { awaited[ref] = records })
	}
	if old != nil && old.Num != 0 && e.Op.Kind == commit.Put && !sameRecord(old, head) {
		conflict := tx.OpOn(old, commit.Conflict)
		conflict.Ref, conflict.Reason = ref, "the id was made twice, differently"
		todo.conflicts = append(todo.conflicts, *conflict)
	}
}

func sameRecord(a, b *index.Head) bool {
	return a.Content() == b.Content() && a.Lane() == b.Lane() && a.ScopeToken() == b.ScopeToken() &&
		a.Details().Claim.Subject == b.Details().Claim.Subject
}

// wake admits those of a record's waiting versions that have become ready.
func (tx *Txn) wake(record uint32) error {
	if record > tx.Graph.Records() {
		return nil
	}
	return each(tx.Graph.Head(record).Notes().Waiting, func(waiting index.Waiting) error {
		if !tx.ready(tx.Graph.Head(record), &waiting.Op, waiting.Withheld) {
			return nil
		}
		return tx.Emit(admitOp(&waiting))
	})
}

func admitOp(w *index.Waiting) *commit.Op {
	return &commit.Op{Kind: commit.Admit, ID: w.Op.ID, Lane: w.Op.Lane, Scope: w.Op.Scope, Home: w.Op.Home, Ref: w.Op.Ref}
}

func waitingFor(head *index.Head, ref commit.Ref) *index.Waiting {
	list := head.Notes().Waiting
	if i := slices.IndexFunc(list, func(w index.Waiting) bool { return w.Op.Ref == ref }); i >= 0 {
		return &list[i]
	}
	return nil
}

// applyAdmit gives a waiting version the text that the operation may carry,
// and brings it into the graph if it is then ready.
func (tx *Txn) applyAdmit(e *commit.Event) (*index.Head, error) {
	head := tx.known(e)
	found := waitingFor(head, e.Op.Ref)
	if found == nil {
		return nil, fmt.Errorf("%s of %q is not waiting", e.Op.Ref, e.Op.ID)
	}
	waiting := *found
	if e.Op.HasText() {
		waiting.Op.Text, waiting.Seq, waiting.Withheld = e.Op.Text, e.Seq, false
	}
	ready := tx.ready(head, &waiting.Op, waiting.Withheld)
	head = tx.amend(head, e, func(_ *index.Head, notes *index.Notes) {
		notes.Waiting = slices.DeleteFunc(slices.Clone(notes.Waiting), func(w index.Waiting) bool { return w.Op.Ref == e.Op.Ref })
		if !ready {
			notes.Waiting = append(notes.Waiting, waiting)
		}
	})
	if !ready {
		return head, nil
	}
	tx.Strays.Delete(tx.Journal(), e.Op.Ref)
	return tx.enter(head, &commit.Event{Header: &waiting.Header, Op: &waiting.Op, Seq: waiting.Seq, Foreign: true}, e.Seq)
}

// findStrays fills in the heads of a set's members that have no number. A
// member that is not known at all is filed when it arrives.
func (tx *Txn) findStrays(members commit.RefSet, sweep *Sweep) {
	for rank, ref := range members.From(0) {
		if sweep.Heads[rank] != nil {
			continue
		}
		if stray, ok := tx.Strays.Get(ref); ok {
			sweep.Heads[rank] = tx.standIn(tx.Graph.Head(stray.Record), stray.Lane, stray.Scope)
			continue
		}
		events, _ := tx.unfiled.Get(ref)
		tx.unfiled.Set(tx.Journal(), ref, append(slices.Clip(events), unfiledEvent{sweep.Seq + rank, *sweep.Facets}))
	}
}

// standIn returns a head to file an event under, for a version of head's record
// in some lane and scope.
func (s *State) standIn(head *index.Head, lane string, scope commit.Token) *index.Head {
	if head.Lane() != lane || head.ScopeToken() != scope {
		head = head.Clone()
		head.Traits = s.intern(index.Traits{Lane: lane, ScopeToken: scope})
	}
	return head
}

// unfiledEvent is another engine's event about a version not yet heard of.
type unfiledEvent struct {
	Seq    uint64
	Facets Facets
}

func (tx *Txn) fileLate(op *commit.Op, head *index.Head) {
	events, ok := tx.unfiled.Get(op.Ref)
	if !ok {
		return
	}
	head = tx.standIn(head, op.Lane, op.Scope)
	for _, event := range events {
		tx.unit.Sweeps = append(tx.unit.Sweeps, Sweep{Seq: event.Seq, Facets: &event.Facets, Heads: []*index.Head{head}})
	}
	tx.unfiled.Delete(tx.Journal(), op.Ref)
}
