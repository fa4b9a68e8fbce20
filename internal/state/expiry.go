package state

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// expiryQueue holds the records whose own expiry is yet to be logged, soonest
// first. It may also hold some that have changed since; those are skipped.
type expiryQueue []expiry

type expiry struct {
	at     int64
	record uint32
}

func (q expiryQueue) Len() int           { return len(q) }
func (q expiryQueue) Less(i, j int) bool { return q[i].at < q[j].at }
func (q expiryQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *expiryQueue) Push(x any)        { *q = append(*q, x.(expiry)) }

func (q *expiryQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// awaitsExpiry reports whether the record's expiry would change its state.
func awaitsExpiry(head *index.Head) bool {
	return head.Details().ExpiresAt != 0 && head.State(Latest) > index.Expired
}

func (s *State) queueExpiry(head *index.Head) {
	heap.Push(&s.expiries, expiry{head.Details().ExpiresAt, head.Record})
}

// expiring returns the head that an entry of the queue is still good for.
func (s *State) expiring(e expiry) *index.Head {
	if e.record <= s.Graph.Records() {
		if head := s.Graph.Head(e.record); head.Details().ExpiresAt == e.at && awaitsExpiry(head) {
			return head
		}
	}
	return nil
}

// PruneExpiries drops outdated entries once they could be most of the queue.
// Call it only when no unit can be undone.
func (s *State) PruneExpiries() {
	if len(s.expiries) > 2*int(s.Graph.Records()) {
		s.expiries = slices.DeleteFunc(s.expiries, func(e expiry) bool { return s.expiring(e) == nil })
		slices.SortFunc(s.expiries, func(a, b expiry) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.record, b.record)) })
		s.expiries = slices.Clone(slices.Compact(s.expiries)) // sorted, so still a heap
	}
}

// NextDeadline returns the first time at which LogDue may have work.
func (s *State) NextDeadline() int64 {
	if len(s.expiries) == 0 {
		return s.Ledger.NextDeadline()
	}
	return min(s.expiries[0].at, s.Ledger.NextDeadline())
}

// LogDue logs what the passing of time has brought about. Expiries that fall
// at different times cascade in that order, so each record gets its first cause.
func (tx *Txn) LogDue() error {
	for len(tx.expiries) > 0 && tx.expiries[0].at <= tx.Now {
		due := heap.Pop(&tx.expiries).(expiry)
		tx.Journal().OnUndo(func() { heap.Push(&tx.expiries, due) })
		if head := tx.expiring(due); head != nil {
			if err := tx.Emit(tx.OpOn(head, commit.Expire)); err != nil {
				return err
			}
		}
		if len(tx.expiries) == 0 || tx.expiries[0].at != due.at {
			if err := tx.Settle(); err != nil {
				return err
			}
		}
	}
	return tx.logLapses()
}
