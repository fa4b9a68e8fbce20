package state

import (
	"cmp"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/invalidation"
)

// agenda is what applied operations have left for Settle to follow up.
type agenda struct {
	synced    []uint32       // versions that came in from elsewhere
	conflicts []commit.Op    // ids that were made twice
	revoked   []Revocation   // new revocations
	erased    []commit.Token // scopes that were erased
	reviews   []uint32       // records that may be due a mark
	falls     []*index.Death // direct deaths whose cascades have not run
	suspects  []uint32       // versions that may rest on a dead premise
	wakeups   []uint32       // records whose waiting versions may be ready

	successors map[uint32]uint32
}

// succeed notes that a version replaced one whose cascade may yet have to run.
// The reverse index is by record, and the dependents of the two must not mix.
func (a *agenda) succeed(old, successor uint32) {
	if a.successors == nil {
		a.successors = map[uint32]uint32{}
	}
	a.successors[old] = successor
}

// take empties a list and returns what it held.
func take[T any](list *[]T) []T {
	taken := *list
	*list = nil
	return taken
}

func each[T any](items []T, visit func(T) error) error {
	for _, item := range items {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

// Settle logs and applies all that follows from the operations so far. Direct
// deaths come before cascades, so that no record is counted as both.
func (tx *Txn) Settle() (err error) {
	for todo := &tx.todo; err == nil; {
		switch {
		case len(todo.synced) > 0:
			err = tx.Emit(&commit.Op{Kind: commit.Sync, Members: tx.Graph.Refs(take(&todo.synced))})
		case len(todo.conflicts) > 0:
			err = each(take(&todo.conflicts), func(op commit.Op) error { return tx.Emit(&op) })
		case len(todo.revoked)+len(todo.erased) > 0:
			err = each(tx.reached(take(&todo.revoked), take(&todo.erased)), tx.review)
		case len(todo.reviews) > 0:
			err = each(take(&todo.reviews), tx.review)
		case len(todo.falls) > 0:
			err = each(take(&todo.falls), tx.cascade)
		case len(todo.suspects) > 0:
			err = each(take(&todo.suspects), tx.examine)
		case len(todo.wakeups) > 0:
			err = each(take(&todo.wakeups), tx.wake)
		default:
			clear(todo.successors)
			return nil
		}
	}
	return err
}

// OpOn returns an operation about a record and its current version.
func (s *State) OpOn(head *index.Head, kind commit.Kind) *commit.Op {
	traits := *head.Traits
	op := &commit.Op{Kind: kind, ID: head.ID(), Lane: traits.Lane, Scope: traits.ScopeToken, Home: traits.Home}
	if head.Num != 0 {
		op.Ref = s.Graph.Ref(head.Num)
	}
	return op
}

// reached lists the records that some revocations and erased scopes may cover.
func (tx *Txn) reached(revocations []Revocation, scopes []commit.Token) []uint32 {
	records := roaring.New()
	for _, r := range revocations {
		records.Or(tx.WrittenBy(r))
	}
	for _, scope := range scopes {
		records.Or(tx.InScope(scope))
	}
	return records.ToArray()
}

// review marks a record for whatever standing fact applies to it.
func (tx *Txn) review(record uint32) error {
	if err := tx.reviewScope(tx.Graph.Head(record)); err != nil || tx.Graph.Head(record).Num == 0 {
		return err
	}
	if err := tx.reviewAuthors(tx.Graph.Head(record)); err != nil {
		return err
	}
	return tx.reviewClaim(tx.Graph.Head(record))
}

func (tx *Txn) cascade(death *index.Death) error {
	successor := cmp.Or(tx.todo.successors[death.Root], math.MaxUint32)
	return tx.invalidate(death, invalidation.Cascade(tx.Graph, death.Root, successor))
}

func (tx *Txn) invalidate(death *index.Death, members []uint32) error {
	if len(members) == 0 {
		return nil
	}
	return tx.Emit(&commit.Op{
		Kind: commit.Invalidate, Ref: tx.Graph.Ref(death.Root), Cause: death.Cause, Members: tx.Graph.Refs(members),
	})
}

// Quarantine invalidates a living version, and its dependents, if a premise of
// its is dead: one that arrived too late, or that a cascade missed.
func (tx *Txn) Quarantine(num uint32) error {
	if !tx.Graph.Alive(num) {
		return nil
	}
	head := tx.Graph.HeadOf(num)
	var first *index.Death
	for i := range head.CiteCount() {
		if tx.Graph.Alive(head.Cite(i)) {
			continue
		}
		premise, err := tx.Version(head.Cite(i))
		if err != nil {
			return err
		}
		if first == nil || premise.Death().Seq < first.Seq {
			first = premise.Death()
		}
	}
	if first == nil {
		return nil
	}
	return tx.invalidate(first, slices.Insert(invalidation.Impact(tx.Graph, num), 0, num))
}
