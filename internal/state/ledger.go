package state

import (
	"iter"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
)

// Record logs and applies a fact about a session or an effect.
func (tx *Txn) Record(topic *ledger.Topic, fact *ledger.Fact) error {
	fact.Erasures = tx.SeenBy(nil, topic.Scope)
	// An erasure that came before the topic is no threat to it, even if this
	// engine has yet to hear of it.
	for _, earlier := range topic.Facts {
		for _, erasure := range earlier.Erasures {
			fact.Erasures = fact.Erasures.With(erasure)
		}
	}
	op, err := topic.Op(fact)
	if err != nil {
		return err
	}
	return tx.Emit(op)
}

func (tx *Txn) applyLedger(e *commit.Event) error {
	op := e.Op
	if op.Kind == commit.EraseScope {
		for _, id := range tx.Ledger.EraseScope(tx.Journal(), op.Scope, tx.erasureStands) {
			tx.Scrub(Topic{Name: id})
		}
		return nil
	}
	if op.Kind == commit.AdmitFact {
		tx.takeLack(Topic{Name: op.ID}, op)
		return tx.Ledger.AddText(tx.Journal(), op)
	}
	if op.Kind.IsLedger() {
		tx.noteLack(Topic{Name: op.ID}, e)
	}
	applied, err := tx.Ledger.Apply(tx.Journal(), e, tx.erasureStands)
	if applied.Scrub {
		tx.Scrub(Topic{Name: op.ID})
	}
	if applied.Clash {
		tx.todo.conflicts = append(tx.todo.conflicts, commit.Op{
			Kind: commit.EffectConflict, ID: op.ID, Lane: op.Lane, Scope: op.Scope, Key: op.Key,
			Reason: "two engines let one idempotency key run",
		})
	}
	return err
}

func (s *State) erasureStands(scope commit.Token, known commit.Seen) bool {
	_, stands := s.scopeErasureOf(scope, known)
	return stands
}

// logLapses ends the leases that have run out.
func (tx *Txn) logLapses() error {
	for due := tx.Ledger.Due(tx.Now); due != nil; due = tx.Ledger.Due(tx.Now) {
		if err := tx.Record(due.Topic, due.Lapse(due.Lease)); err != nil {
			return err
		}
	}
	return nil
}

// Steps returns how far the transaction has come, for [Txn.DiedSince].
func (tx *Txn) Steps() int { return len(tx.unit.steps) }

// DiedSince yields the versions that have died since [Txn.Steps] was called.
func (tx *Txn) DiedSince(steps int) iter.Seq[commit.Ref] {
	return func(yield func(commit.Ref) bool) {
		for _, step := range tx.unit.steps[steps:] {
			if step.action == killed && !yield(tx.Graph.Ref(step.head.Num)) {
				return
			}
			if step.action != swept {
				continue
			}
			for _, head := range tx.unit.Sweeps[step.sweep].Heads {
				if !yield(tx.Graph.Ref(head.Num)) {
					return
				}
			}
		}
	}
}
