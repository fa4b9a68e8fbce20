package state

import (
	"cmp"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// holder is the highest claim ever made to a subject, whatever became of the
// record that made it.
type holder struct {
	stamp  int64
	record uint32
}

// Claimed says that a record took a subject.
type Claimed struct {
	Subject commit.Token
	Seq     uint64
	Record  uint32
}

// Holder returns the record that holds a subject and the stamp of its claim,
// or nil.
func (s *State) Holder(subject commit.Token) (*index.Head, int64) {
	if held, ok := s.subjects[subject]; ok {
		return s.Graph.Head(held.record), held.stamp
	}
	return nil, 0
}

// outbids reports whether a record's claim is higher than the holder's.
func (s *State) outbids(head *index.Head, claim index.Claim) bool {
	current, stamp := s.Holder(claim.Subject)
	return current == nil || cmp.Or(cmp.Compare(claim.Stamp, stamp), cmp.Compare(head.ID(), current.ID())) > 0
}

func (tx *Txn) claim(head *index.Head, claim index.Claim) {
	if !tx.outbids(head, claim) {
		return
	}
	subjects := tx.subjects
	unseated, held := subjects[claim.Subject]
	subjects[claim.Subject] = holder{claim.Stamp, head.Record}
	tx.unit.Claims = append(tx.unit.Claims, Claimed{claim.Subject, tx.Progress.Seq, head.Record})
	if held {
		tx.todo.reviews = append(tx.todo.reviews, unseated.record)
		tx.Journal().OnUndo(func() { subjects[claim.Subject] = unseated })
	} else {
		tx.Journal().OnUndo(func() { delete(subjects, claim.Subject) })
	}
}

// reviewClaim supersedes a record whose subject another holds.
func (tx *Txn) reviewClaim(head *index.Head) error {
	claim := head.Details().Claim
	holder, stamp := tx.Holder(claim.Subject)
	if holder == nil || holder == head && stamp == claim.Stamp || tx.LostSubject(head) {
		return nil
	}
	op := tx.OpOn(head, commit.Supersede)
	op.Link = holder.ID()
	return tx.Emit(op)
}

// LostSubject reports whether a record is marked as superseded in its subject,
// which unlike an adjustment cannot be lifted.
func (s *State) LostSubject(head *index.Head) bool {
	for _, mark := range s.Standing(head, index.Superseded) {
		if mark.Version != (commit.Ref{}) {
			return true
		}
	}
	return false
}
