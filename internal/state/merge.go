package state

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/premise/premise/internal/commit"
)

// Merge applies a commit from a peer or a bundle, and returns how many of its
// events were new: all or none. Commits of one stream must come in order; streams may interleave in any
// way. A repeat changes nothing, unless it brings a text that was missing.
// entry.Key is needed with a stream's first commit. [Txn.Settle] must follow.
func (tx *Txn) Merge(entry commit.Entry) (events uint64, err error) {
	c, ops, err := entry.Open()
	if err != nil {
		return 0, err
	}
	if !isUTF8(&c.Header, ops) {
		return 0, fmt.Errorf("commit %s holds text that is not UTF-8", c.ID.Name(commit.EventPrefix))
	}
	stream, _ := tx.Streams.Get(c.ID.Stream)
	if c.ID.N < stream.Events {
		if c.ID.N+c.Events >= stream.Events && commit.Sum(entry.Commit) != stream.Hash {
			return 0, fmt.Errorf("commit %s: %w", c.ID.Name(commit.EventPrefix), ErrBrokenChain)
		}
		for i := range ops {
			tx.adoptTokens(&stream, &ops[i])
		}
		return 0, tx.supplyTexts(&entry, ops)
	}
	if c.ID.Stream == tx.Identity.Stream {
		return 0, fmt.Errorf("commit %s claims to be from this engine: %w", c.ID.Name(commit.EventPrefix), ErrBrokenChain)
	}
	if unknown := tx.unknownMembers(ops); unknown > maxUnknownMembers {
		return 0, fmt.Errorf("commit %s names %d more versions than this engine has heard of", c.ID.Name(commit.EventPrefix), unknown)
	}
	tx.closeCommit(false)
	// A text that reached the other engine late is on its Admit. That copy is
	// not kept, but may be the one that a version here is waiting for.
	offered := entry
	var offeredOps []commit.Op
	if slices.ContainsFunc(ops, func(op commit.Op) bool { return op.Kind.IsAdmission() }) {
		offeredOps = slices.Clone(ops)
	}
	entry.Foreign, entry.Withheld, entry.Texts = true, 0, slices.Clone(entry.Texts)
	if c.Opening == nil {
		entry.Key = nil
	} else {
		stream = streamFrom(c.Opening, entry.Key)
	}
	for i := range ops {
		if ops[i].Text != nil && !tx.mayKeepText(&stream, &ops[i]) {
			ops[i].Text, entry.Texts[i] = nil, nil
		}
		// No engine will send a text of this one's home lanes, so nothing waits for it.
		if ops[i].HasText() && ops[i].Text == nil && (!ops[i].Home || !tx.owns(&stream)) {
			entry.Withheld |= 1 << i
		}
	}
	if err := tx.applyEntry(&entry, &c.Header, ops); err != nil {
		return 0, err
	}
	for i := range offeredOps {
		tx.adoptTokensFrom(c.ID.Stream, &offeredOps[i])
	}
	return c.Events, tx.supplyTexts(&offered, offeredOps)
}

// maxUnknownMembers bounds how far a commit's sets may run ahead of the versions
// that they name. Each such member is kept until it arrives, and a few bytes of
// bitmap can stand for billions.
const maxUnknownMembers = 1 << 20

// unknownMembers counts those that cannot be here yet, going by number alone.
func (s *State) unknownMembers(ops []commit.Op) (count uint64) {
	known := uint64(s.Graph.Versions()) + uint64(s.Strays.Len())
	for i := range ops {
		count += max(ops[i].Members.Len(), known) - known
	}
	return count
}

// Scrubs reports whether the transaction has erased anything.
func (tx *Txn) Scrubs() bool { return len(tx.unit.Erased) > 0 }

// isUTF8 checks the strings of a commit from elsewhere. The snapshot's tables
// and every reply are JSON, which can hold nothing else.
func isUTF8(h *commit.Header, ops []commit.Op) bool {
	valid := func(texts ...string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) })
	}
	ok := valid(h.Actor.Profile, h.Actor.Principal) && (h.Opening == nil || valid(h.Opening.Origin))
	for i := 0; ok && i < len(ops); i++ {
		op := &ops[i]
		ok = valid(op.ID, op.Lane, op.Source, op.Reason, op.Link) && (op.Version == nil || valid(op.Version.Authority, op.Version.Key))
		if text := op.Text; text != nil {
			ok = ok && valid(text.Content, text.Subject, text.Scope) && valid(text.Properties...)
		}
	}
	return ok
}

// ignores reports whether an operation that was received is only filed. Another
// engine's conclusions and home lanes are its own business. An engine that regains
// its own operations applies its home lanes too, and ends the tokens and keys
// that it had ended. It grants nothing, since a bundle can name any origin.
func ignores(op *commit.Op, regained bool) bool {
	if !regained {
		return op.Kind.IsLocal() || op.Home
	}
	return op.Kind.IsLocal() && op.Kind != commit.RevokeToken && op.Kind != commit.RetireKey
}

// mayKeepText reports whether the text of another engine's operation belongs
// here.
func (s *State) mayKeepText(from *Stream, op *commit.Op) bool {
	if ignores(op, s.owns(from)) {
		return false
	}
	if op.Kind.NamesRecord() {
		head := s.Graph.Find(op.ID)
		return head == nil || !head.Notes().Erased(s.RealmOf(from, op))
	}
	return true
}
