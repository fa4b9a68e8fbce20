package state

import (
	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// bid is a record's claim to a subject. The zero bid is none.
type bid struct {
	stamp  int64
	record uint32
}

// contest has the highest claim ever made to a subject, whatever became of the
// record that made it, and the highest by any other record. An id that two
// engines put has two claims, and must not lose the subject to itself.
type contest struct{ holder, runnerUp bid }

// Claimed says that a record took a subject.
type Claimed struct {
	Subject commit.Token
	Seq     uint64
	Record  uint32
}

// Holder returns the record that holds a subject and the stamp of its claim,
// or nil.
func (s *State) Holder(subject commit.Token) (*index.Head, int64) {
	if c, ok := s.subjects[subject]; ok {
		return s.Graph.Head(c.holder.record), c.holder.stamp
	}
	return nil, 0
}

func (s *State) outbids(a, b bid) bool {
	if b.record == 0 || a.stamp != b.stamp {
		return b.record == 0 || a.stamp > b.stamp
	}
	return s.Graph.Head(a.record).ID() > s.Graph.Head(b.record).ID()
}

// withBid returns a contest after one more bid.
func (s *State) withBid(c contest, b bid) contest {
	switch own := b.record == c.holder.record; {
	case own:
		c.holder.stamp = max(c.holder.stamp, b.stamp)
	case s.outbids(b, c.holder):
		c = contest{b, c.holder}
	case s.outbids(b, c.runnerUp):
		c.runnerUp = b
	}
	return c
}

func (tx *Txn) claim(head *index.Head, claim index.Claim) {
	subjects := tx.subjects
	before, held := subjects[claim.Subject]
	after := tx.withBid(before, bid{claim.Stamp, head.Record})
	if after == before {
		return
	}
	if subjects[claim.Subject] = after; after.holder != before.holder {
		tx.unit.Claims = append(tx.unit.Claims, Claimed{claim.Subject, tx.Progress.Seq, head.Record})
	}
	if held {
		tx.todo.reviews = append(tx.todo.reviews, before.holder.record)
		tx.Journal().OnUndo(func() { subjects[claim.Subject] = before })
	} else {
		tx.Journal().OnUndo(func() { delete(subjects, claim.Subject) })
	}
}

// reviewClaim supersedes a record if another has outbid its current version.
func (tx *Txn) reviewClaim(head *index.Head) error {
	claim := head.Details().Claim
	c := tx.subjects[claim.Subject]
	rival := c.holder
	if rival.record == head.Record {
		rival = c.runnerUp
	}
	if tx.outbids(bid{claim.Stamp, head.Record}, rival) || tx.lostSubject(head) {
		return nil
	}
	op := tx.OpOn(head, commit.Supersede)
	op.Link = tx.Graph.Head(rival.record).ID()
	return tx.Emit(op)
}

// lostSubject reports whether a record is marked as superseded in its subject,
// which unlike an adjustment cannot be lifted.
func (s *State) lostSubject(head *index.Head) bool {
	for _, mark := range s.Standing(head, index.Superseded) {
		if mark.Version != (commit.Ref{}) {
			return true
		}
	}
	return false
}
