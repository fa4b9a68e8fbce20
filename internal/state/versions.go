package state

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// rank orders the versions of a record the same way on every engine. The
// highest is current.
type rank struct {
	home                bool
	contentStamp, stamp int64
	ref                 commit.Ref
}

func (r rank) beats(other rank) bool {
	if r.home != other.home {
		return other.home // the other engines cannot see a home version, so it yields
	}
	return cmp.Or(cmp.Compare(r.contentStamp, other.contentStamp), cmp.Compare(r.stamp, other.stamp), r.ref.Compare(other.ref)) > 0
}

func rankOfOp(op *commit.Op) rank { return rank{op.Home, op.Version.ContentStamp, op.Stamp, op.Ref} }

func (s *State) rankOf(head *index.Head) rank {
	return rank{head.Traits.Home, head.ContentStamp(), head.Stamp, s.Graph.Ref(head.Num)}
}

// applyVersion returns the record's head afterwards.
func (tx *Txn) applyVersion(e *commit.Event) (head *index.Head, err error) {
	old := tx.Graph.Find(e.Op.ID)
	if e.Foreign && !tx.ready(old, e.Op, e.Withheld) {
		head = tx.park(tx.known(e), e)
	} else if head, err = tx.enter(old, e, e.Seq); err != nil {
		return nil, err
	} else if e.Foreign {
		tx.todo.synced = append(tx.todo.synced, tx.Graph.Versions())
	}
	if e.Op.Key != (commit.Token{}) {
		tx.claim(head, index.Claim{Subject: e.Op.Key, Stamp: e.Op.Version.Claim})
	}
	return head, nil
}

// enter brings the version that e wrote into the graph at seq, where it takes
// the place of old, which may be nil, or loses to it. It returns the record's
// head afterwards.
func (tx *Txn) enter(old *index.Head, e *commit.Event, seq uint64) (*index.Head, error) {
	head, err := tx.build(e, old != nil && erases(old.Notes(), e.Op))
	if err != nil {
		return nil, err
	}
	if head.Since = seq; seq != e.Seq {
		editExtra(head).Born = e.Seq
	}
	if head.Record = tx.Graph.Records() + 1; old != nil {
		head.Record = old.Record
	}
	head.Num = tx.Graph.AddVersions(e.Op.Ref, head.Record)
	tx.unit.steps = append(tx.unit.steps, step{action: addedVersion, head: head})
	if e.Foreign {
		tx.arrived(old, head, e)
	}
	if old != nil && old.Num != 0 && tx.rankOf(old).beats(rankOfOp(e.Op)) {
		return tx.lose(head, old, e, seq), nil
	}

	tx.inheritNotes(head, old, e)
	if old != nil && old.Num != 0 {
		if old.Death() == nil {
			tx.kill(old, seq, causeOf(e))
		}
		tx.todo.succeed(old.Num, head.Num)
		tx.retire(old)
	}
	if head.Details().Notes != nil {
		if cause := tx.judge(head, head.Extra.Notes); cause != nil {
			head.SetDeath(&index.Death{Seq: seq, Root: head.Num, Cause: cause})
		}
	}
	tx.install(old, head)
	if head.Death() == nil {
		tx.Graph.Link(head)
	}
	return head, nil
}

// lose retires a version on arrival, since the record has a higher one.
func (tx *Txn) lose(loser, winner *index.Head, e *commit.Event, seq uint64) *index.Head {
	cause := causeOf(e)
	cause.Kind, cause.Reason = commit.Update, "a concurrent write won"
	loser.SetDeath(&index.Death{Seq: seq, Root: loser.Num, Cause: cause})
	tx.retire(loser)
	now := *e
	now.Seq = seq
	return tx.amend(winner, &now, func(next *index.Head, notes *index.Notes) {
		notes.Rivals = withRival(notes.Rivals, loser, winner)
		addProperties(notes, e.Op)
		if loser.ContentStamp() != winner.ContentStamp() {
			next.SetRewritten()
		}
	})
}

func (tx *Txn) retire(head *index.Head) {
	tx.recent[head.Num] = head
	tx.unit.Retired = append(tx.unit.Retired, head)
}

// build makes the head for the version that e wrote, as yet without a number.
func (tx *Txn) build(e *commit.Event, erased bool) (*index.Head, error) {
	op, version, text := e.Op, e.Op.Version, e.Op.Text
	if text == nil || erased {
		text = &commit.Text{}
	}
	expires := version.ExpiresAt
	cites := tx.scratch.cites[:0]
	for _, ref := range version.Cites {
		num := tx.Graph.Num(ref)
		if num == 0 {
			return nil, fmt.Errorf("%q cites the unknown version %s", op.ID, ref)
		}
		if premise := tx.Graph.HeadOf(num); premise.Num == num {
			if inherited := premise.Details().Expires; inherited != 0 && (expires == 0 || inherited < expires) {
				expires = inherited
			}
		}
		cites = append(cites, num)
	}
	tx.scratch.cites = cites

	self := commit.Authorship{Provenance: commit.Provenance{Actor: e.Header.Actor, Source: op.Source, Key: version.Key}, Time: op.Stamp}
	authors, shown := version.Inherited, self
	if len(authors) > 0 {
		if op.Kind == commit.Update {
			authors = append(slices.Clip(authors), self)
		}
		shown = authors[len(authors)-1]
	}
	head := index.NewHead(op.ID)
	head.Ordinal, head.Stamp, head.Traits = version.Ordinal, op.Stamp, tx.intern(index.Traits{
		Lane: op.Lane, ScopeToken: op.Scope, Scope: text.Scope, Home: op.Home,
		Authority: version.Authority, Provenance: shown.Provenance,
	})
	head.Pack(text.Content, cites)

	extra := index.Extra{
		Expires: expires, ExpiresAt: version.ExpiresAt,
		Subject: text.Subject, Claim: index.Claim{Subject: op.Key, Stamp: version.Claim},
	}
	if version.ContentStamp != op.Stamp {
		extra.ContentStamp = version.ContentStamp
	}
	if len(version.Seen)+len(text.Signature)+len(authors) > 0 {
		extra.Lineage = &index.Lineage{Seen: version.Seen, Signature: text.Signature, Authors: authors}
	}
	if extra != (index.Extra{}) {
		head.Extra = new(extra)
	}
	return head, nil
}

// editExtra returns the Extra of a head that is being built.
func editExtra(head *index.Head) *index.Extra {
	if head.Extra == nil {
		head.Extra = new(index.Extra)
	}
	return head.Extra
}

// inheritNotes passes to a new head what belongs to its record.
func (tx *Txn) inheritNotes(head, old *index.Head, e *commit.Event) {
	var notes index.Notes
	if old != nil {
		notes = *old.Notes()
		notes.Marks = slices.DeleteFunc(slices.Clone(notes.Marks), func(mark index.Mark) bool {
			return old.Num != 0 && mark.Version == tx.Graph.Ref(old.Num)
		})
		if old.Num != 0 {
			notes.Rivals = withRival(notes.Rivals, old, head)
			if old.Rewritten() || old.ContentStamp() != head.ContentStamp() {
				head.SetRewritten()
			}
		}
	}
	addProperties(&notes, e.Op)
	if len(notes.Marks)+len(notes.Properties)+len(notes.Waiting)+len(notes.Rivals) > 0 {
		editExtra(head).Notes = new(notes)
	}
}

// withRival remembers a losing version if it was written for another lane,
// realm or subject than the winner: its claim and its scope's erasure still count.
func withRival(rivals []index.Rival, loser, winner *index.Head) []index.Rival {
	rival := index.Rival{Lane: loser.Lane(), Realm: loser.Realm(), Claim: loser.Details().Claim, Seen: loser.Lineage().Seen}
	same := func(other index.Rival) bool {
		return other.Lane == rival.Lane && other.Realm == rival.Realm && other.Claim == rival.Claim
	}
	if loser.Ordinal > 1 && slices.ContainsFunc(rivals, same) {
		return rivals
	}
	bothFirst := loser.Ordinal == 1 && winner.Ordinal == 1 && rival.Scope != commit.Token{}
	if !bothFirst && same(index.Rival{Lane: winner.Lane(), Realm: winner.Realm(), Claim: winner.Details().Claim}) {
		return rivals
	}
	return append(slices.Clip(rivals), rival)
}
