package state

import (
	"iter"
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/invalidation"
)

const lostReason = "it was written after the backup, so its text is lost; readmit it with its content"

// InvalidateTextless makes stale every living version that has no text, with
// all that rests on it. An archive's commits leave such versions.
func (tx *Txn) InvalidateTextless() (err error) {
	for num := uint32(1); err == nil && num <= tx.Graph.Versions(); num++ {
		err = tx.invalidateIfTextless(num)
	}
	return err
}

func (tx *Txn) invalidateIfTextless(num uint32) error {
	if !tx.Graph.Alive(num) || tx.Graph.HeadOf(num).Content() != "" {
		return nil
	}
	return tx.InvalidateRestored(num, lostReason)
}

// Living yields, premises first, the versions that are alive when it gets to them.
func (s *State) Living() iter.Seq[*index.Head] {
	return func(yield func(*index.Head) bool) {
		for num := uint32(1); num <= s.Graph.Versions(); num++ {
			if s.Graph.Alive(num) && !yield(s.Graph.HeadOf(num)) {
				return
			}
		}
	}
}

// InvalidateRestored makes a version stale, with all that rests on it, because of
// what a rebuilt store lacks. One that is dead stays as it is.
func (tx *Txn) InvalidateRestored(num uint32, reason string) error {
	if !tx.Graph.Alive(num) {
		return nil
	}
	about := tx.OpOn(tx.Graph.HeadOf(num), commit.Restore)
	about.Reason = reason
	cause := causeOf(&commit.Event{Header: &commit.Header{ID: tx.call, Call: tx.call.N, Time: tx.Now, Actor: tx.Actor}, Op: about})
	members := slices.Insert(invalidation.Impact(tx.Graph, num), 0, num)
	if resolver := tx.Resolver(); resolver != nil {
		resolver.Killed(num, tx.Progress.Seq+1)
	}
	return tx.Emit(&commit.Op{Kind: commit.Invalidate, Ref: about.Ref, Cause: cause, Members: tx.Graph.Refs(members)})
}

// examine invalidates a version from elsewhere that cannot be served.
func (tx *Txn) examine(num uint32) error {
	if err := tx.Quarantine(num); err != nil {
		return err
	}
	return tx.invalidateIfTextless(num)
}
