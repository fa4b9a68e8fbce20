package state

import (
	"fmt"
	"slices"

	"github.com/premise/premise/internal/commit"
)

// Merge applies a commit from a peer or a bundle, and reports whether it was
// new. Commits of one stream must come in order; streams may interleave in any
// way. A repeat changes nothing, unless it brings a text that was missing.
// entry.Key is needed with a stream's first commit. [Txn.Settle] must follow.
func (tx *Txn) Merge(entry commit.Entry) (fresh bool, err error) {
	c, ops, err := entry.Open()
	if err != nil {
		return false, err
	}
	if stream, _ := tx.Streams.Get(c.ID.Stream); c.ID.N < stream.Events {
		if c.ID.N+c.Events == stream.Events && commit.Sum(entry.Commit) != stream.Hash {
			return false, fmt.Errorf("commit %s: %w", c.ID.Name(commit.EventPrefix), ErrBrokenChain)
		}
		return false, tx.supplyTexts(&entry, ops, commit.Kind.IsVersion)
	}
	if c.ID.Stream == tx.Identity.Stream {
		return false, fmt.Errorf("commit %s claims to be from this engine: %w", c.ID.Name(commit.EventPrefix), ErrBrokenChain)
	}
	tx.closeCommit(false)
	offered := entry
	offeredOps := ops
	if slices.ContainsFunc(ops, func(op commit.Op) bool { return op.Kind == commit.Admit }) {
		offeredOps = slices.Clone(ops)
	}
	entry.Foreign, entry.Withheld, entry.Texts = true, 0, slices.Clone(entry.Texts)
	if c.Opening == nil {
		entry.Key = nil
	}
	for i := range ops {
		if ops[i].Text != nil && !tx.mayKeepText(&ops[i]) {
			ops[i].Text, entry.Texts[i] = nil, nil
		}
		if ops[i].HasText() && ops[i].Text == nil {
			entry.Withheld |= 1 << i
		}
	}
	if err := tx.applyEntry(&entry, &c.Header, ops); err != nil {
		return false, err
	}
	return true, tx.supplyTexts(&offered, offeredOps, func(kind commit.Kind) bool { return kind == commit.Admit })
}

// mayKeepText reports whether the text of another engine's operation belongs
// here.
func (s *State) mayKeepText(op *commit.Op) bool {
	if op.Home || op.Kind.IsLocal() {
		return false
	}
	if op.Kind.NamesRecord() {
		head := s.Graph.Find(op.ID)
		return head == nil || !IsErased(head)
	}
	return true
}

// supplyTexts hands the texts of some kinds of operation to the versions that
// wait for them.
func (tx *Txn) supplyTexts(entry *commit.Entry, ops []commit.Op, carries func(commit.Kind) bool) error {
	for i := range ops {
		op := &ops[i]
		if _, waits := tx.Strays.Get(op.Ref); !waits || op.Text == nil || !carries(op.Kind) {
			continue
		}
		head := tx.Graph.Find(op.ID)
		if head == nil || IsErased(head) {
			continue
		}
		if w := waitingFor(head, op.Ref); w != nil && w.Withheld && w.Op.TextHash == op.TextHash {
			admit := admitOp(w)
			admit.Text, admit.TextHash = op.Text, op.TextHash
			if err := tx.emit(admit, entry.Text(i)); err != nil {
				return err
			}
		}
	}
	return nil
}
