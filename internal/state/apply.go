package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// apply is the one way in which state changes.
func (tx *Txn) apply(e *commit.Event) error {
	op := e.Op
	tx.Progress.Seq += op.Events()
	ignored := e.Foreign && ignores(op, e.Regained)
	if op.Kind.IsSet() {
		return tx.applySet(e, ignored)
	}
	filing := Filing{Seq: e.Seq, Facets: tx.facets(e), Passive: ignored}
	var err error
	switch {
	case !op.Kind.NamesRecord():
		if filing.Name = op.ID; !ignored {
			err = tx.applyGeneral(e)
		}
	case ignored:
		if filing.Head = tx.known(e); op.Kind.IsVersion() {
			tx.stray(filing.Head, e)
		}
	case op.Kind.IsVersion():
		filing.Head, err = tx.applyVersion(e)
	case op.Kind == commit.Admit && op.Mark != commit.EventID{}:
		filing.Head = tx.applyLateNote(tx.known(e), e)
	case op.Kind == commit.Admit:
		filing.Head, err = tx.applyAdmit(e)
	default:
		if filing.Head = tx.applyNote(tx.known(e), e); !erases(filing.Head.Notes(), op) {
			tx.noteLack(Topic{Record: filing.Head.Record}, e)
		}
	}
	if e.Foreign && op.Kind.IsVersion() && err == nil {
		tx.fileLate(op, filing.Head)
	}
	tx.unit.Filings = append(tx.unit.Filings, filing)
	return err
}

// applyGeneral applies an operation that is not about one record.
func (tx *Txn) applyGeneral(e *commit.Event) error {
	switch e.Op.Kind {
	case commit.RevokeAuthority:
		return tx.applyRevocation(e)
	case commit.EraseScope:
		tx.applyScopeErasure(e)
	}
	if err := tx.applyLedger(e); err != nil {
		return err
	}
	return tx.Registry.Apply(tx.Journal(), e)
}

// applySet files a set operation, and marks the deaths of a local cascade.
func (tx *Txn) applySet(e *commit.Event, ignored bool) error {
	nums := tx.Graph.Nums(e.Op.Members)
	sweep := Sweep{Seq: e.Seq, Facets: tx.facets(e), Heads: make([]*index.Head, len(nums))}
	if sweep.Fatal = e.Op.Kind == commit.Invalidate && !ignored; sweep.Fatal {
		return tx.applyCascade(e, sweep, nums)
	}
	for i, num := range nums {
		if num != 0 {
			sweep.Heads[i] = tx.Graph.HeadOf(num)
		}
	}
	if slices.Contains(nums, 0) {
		tx.findStrays(e.Op.Members, &sweep)
	}
	tx.unit.Sweeps = append(tx.unit.Sweeps, sweep)
	return nil
}

func (tx *Txn) applyCascade(e *commit.Event, sweep Sweep, nums []uint32) error {
	death := &index.Death{Seq: e.Seq, Root: tx.Graph.Num(e.Op.Ref), Cause: e.Op.Cause}
	if death.Root == 0 || slices.ContainsFunc(nums, func(num uint32) bool { return !tx.Graph.Alive(num) }) {
		return fmt.Errorf("the cascade from %q names versions that are not alive", e.Op.Cause.ID)
	}
	tx.Graph.KillAll(nums, death, sweep.Heads)
	for i, num := range nums {
		nums[i] = tx.Graph.Owner(num)
	}
	sweep.records = nums
	tx.Census.States[index.Valid] -= len(nums)
	tx.Census.States[index.Stale] += len(nums)
	tx.Invalidated += len(nums)
	tx.unit.steps = append(tx.unit.steps, step{action: swept, sweep: uint32(len(tx.unit.Sweeps))})
	tx.unit.Sweeps = append(tx.unit.Sweeps, sweep)
	return nil
}

func (tx *Txn) facets(e *commit.Event) *Facets {
	facets := Facets{e.Op.Kind, e.Op.Lane, e.Op.Scope, e.Header.Actor.Profile, e.Op.Source}
	return tx.scratch.facets.share(&facets, func(facets Facets) *Facets { return &facets })
}

// intern returns the shared copy of some traits.
func (s *State) intern(traits index.Traits) *index.Traits {
	return s.scratch.traits.share(&traits, index.Intern)
}

// maxCauseReason shortens a reason in its cause, which is stored with every
// record that died of it. The event has all of it.
const maxCauseReason = 1024

// causeOf copies the strings it keeps: an id may point into a head, and keep its content.
func causeOf(e *commit.Event) *commit.Cause {
	reason := e.Op.Reason
	if len(reason) > maxCauseReason {
		reason = strings.ToValidUTF8(reason[:maxCauseReason], "") + "…"
	}
	return &commit.Cause{
		Kind: e.Op.Kind, ID: strings.Clone(e.Op.ID), Lane: strings.Clone(e.Op.Lane), Scope: e.Op.Scope,
		Call: e.Header.CallID(), Profile: e.Header.Actor.Profile, Reason: reason, Time: e.Header.Time,
	}
}

// NeverLived is the death of a head with no version, which keeps reads from
// needing a second test.
var NeverLived = &index.Death{}

// known returns the head of the event's record. An event from elsewhere can be
// the first that is heard of a record, and then makes it a head with no version.
func (tx *Txn) known(e *commit.Event) *index.Head {
	head := tx.Graph.Find(e.Op.ID)
	if head == nil {
		head = index.NewHead(e.Op.ID)
		head.Since, head.Traits = e.Seq, tx.intern(index.Traits{Lane: e.Op.Lane, ScopeToken: e.Op.Scope, Home: e.Op.Home})
		head.SetDeath(NeverLived)
		tx.install(nil, head)
	}
	return head
}

// install makes head the record's head in place of old, which may be nil.
func (tx *Txn) install(old, head *index.Head) {
	queued := false
	if old == nil {
		tx.Graph.AddRecords(head)
		tx.unit.steps = append(tx.unit.steps, step{action: addedRecord, head: head})
	} else {
		tx.Graph.Replace(old, head)
		tx.unit.steps = append(tx.unit.steps, step{action: replaced, old: old, head: head})
		tx.Census.count(old, -1)
		queued = old.Num == head.Num && awaitsExpiry(old)
	}
	tx.Census.count(head, +1)
	if !queued && awaitsExpiry(head) {
		tx.queueExpiry(head)
	}
}

func (c *Census) count(head *index.Head, delta int) {
	c.States[head.State(Latest)] += delta
	c.Waiting += delta * len(head.Notes().Waiting)
}

// kill marks the death of a living version by a direct cause.
func (tx *Txn) kill(head *index.Head, seq uint64, cause *commit.Cause) *index.Death {
	death := &index.Death{Seq: seq, Root: head.Num, Cause: cause}
	tx.Census.count(head, -1)
	tx.Graph.Kill(head, death)
	tx.Census.count(head, +1)
	tx.unit.steps = append(tx.unit.steps, step{action: killed, head: head})
	if resolver := tx.Resolver(); resolver != nil {
		resolver.Killed(head.Num, seq)
	}
	tx.todo.falls = append(tx.todo.falls, death)
	return death
}

// amend replaces a head by one with other notes, and kills its version if they
// say so. edit gets shallow copies, and must not change what they point to.
func (tx *Txn) amend(head *index.Head, e *commit.Event, edit func(*index.Head, *index.Notes)) *index.Head {
	next, extra, notes := head.Clone(), *head.Details(), *head.Notes()
	extra.Born, extra.Notes = head.Born(), &notes
	next.Since, next.Extra = e.Seq, &extra
	edit(next, &notes)
	if head.Num != 0 {
		if cause := tx.judge(next, &notes); cause != nil && head.Death() == nil {
			next.SetDeath(tx.kill(head, e.Seq, cause))
		}
	}
	tx.install(head, next)
	return next
}
