package premise

import (
	"slices"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
)

// EffectState is what is known of an effect's outcome.
type EffectState string

// The states of an effect.
const (
	InFlight             EffectState = EffectState(ledger.InFlight)      // an attempt holds its lease
	FullyCommitted       EffectState = EffectState(ledger.Committed)     // it was carried out
	RolledBack           EffectState = EffectState(ledger.RolledBack)    // it changed nothing, and may run again
	IndeterminatePartial EffectState = EffectState(ledger.Indeterminate) // nobody knows; see [Store.EffectResolve]
)

// Limits on effects, in bytes or items, and on their leases.
const (
	MaxTarget    = 4 << 10
	MaxReceipt   = 64 << 10 // also of evidence
	MaxSteps     = 1000     // of one attempt
	DefaultLease = time.Minute
	MaxLease     = 7 * 24 * time.Hour
)

// Effect is a change to the outside world. Of one that the caller may not read,
// only the state is given, and its OpID is [Hidden].
type Effect struct {
	OpID        string      `json:"op_id"`
	State       EffectState `json:"state"`
	Session     string      `json:"session,omitzero"`
	Lane        string      `json:"lane,omitzero"`
	Scope       string      `json:"scope,omitzero"`
	Key         string      `json:"key,omitzero"`
	Target      string      `json:"target,omitzero"`
	Environment string      `json:"environment,omitzero"`
	PayloadHash string      `json:"payload_hash,omitzero"`
	Cites       []Citation  `json:"cites,omitempty"`
	Idempotent  bool        `json:"idempotent,omitzero"`
	// Attempt counts from 1. BegunAt and LeaseUntil are the current attempt's.
	Attempt    int          `json:"attempt,omitzero"`
	BegunAt    time.Time    `json:"begun_at,omitzero"`
	LeaseUntil time.Time    `json:"lease_until,omitzero"`
	Receipt    string       `json:"receipt,omitzero"`
	ReceiptAt  time.Time    `json:"receipt_at,omitzero"`
	Steps      []EffectStep `json:"steps,omitempty"`
	// Evidence lists every report on the effect other than its receipt.
	Evidence []EffectReport `json:"evidence,omitempty"`
	// Quarantined says that it was committed with no key, and awaits a resolution.
	Quarantined bool `json:"quarantined,omitzero"`
	// Conflict says that two engines each let its key run.
	Conflict bool `json:"conflict,omitzero"`
	// Erased says that its text was destroyed, or never reached this engine.
	Erased bool `json:"erased,omitzero"`
}

// EffectStep is a part of an effect that an attempt got done.
type EffectStep struct {
	Name    string    `json:"name"`
	Attempt int       `json:"attempt"`
	Time    time.Time `json:"time"`
}

// EffectReport is what a finish or a resolution said of an attempt.
type EffectReport struct {
	Attempt    int         `json:"attempt"`
	State      EffectState `json:"state"`
	Text       string      `json:"text,omitzero"`
	Resolution bool        `json:"resolution,omitzero"`
	Time       time.Time   `json:"time"`
}

// EffectSummary names an effect in a reply that is about something else.
type EffectSummary struct {
	OpID        string      `json:"op_id"`
	State       EffectState `json:"state"`
	Attempt     int         `json:"attempt,omitzero"`
	Key         string      `json:"key,omitzero"`
	Target      string      `json:"target,omitzero"`
	Environment string      `json:"environment,omitzero"`
}

func (v sight) ledger() *ledger.Ledger { return v.engine.State.Ledger }

func (v sight) seesEffect(e *ledger.Effect) bool { return v.access.Sees(e.Lane, e.Scope) }

// findEffect returns an effect that the caller can see.
func (v sight) findEffect(opID string) (*ledger.Effect, error) {
	if err := requireName("op_id", opID); err != nil {
		return nil, err
	}
	e := v.ledger().Effect(opID)
	if e == nil || !v.seesEffect(e) {
		return nil, refuse(ErrNotFound, "there is no effect %q; give the op_id that effect_begin returned, or find it with effect_list", opID).field("op_id")
	}
	return e, nil
}

func (v sight) describeEffect(e *ledger.Effect) Effect {
	if !v.seesEffect(e) {
		return Effect{OpID: Hidden, State: EffectState(e.State), Quarantined: e.Quarantined()}
	}
	text, hasText := e.Text()
	effect := Effect{
		OpID: e.ID, State: EffectState(e.State), Session: e.Begin.Session, Lane: e.Lane, Scope: text.Scope,
		Key: text.Key, Target: text.Target, Environment: e.Begin.Environment, PayloadHash: text.PayloadHash,
		Idempotent: e.Begin.Idempotent, Attempt: e.Begin.Attempt, BegunAt: timeOf(e.Begin.Time), LeaseUntil: timeOf(e.Lease),
		Quarantined: e.Quarantined(), Conflict: e.Clashes, Erased: !hasText,
	}
	for _, ref := range e.Cites() {
		effect.Cites = append(effect.Cites, v.effectCitation(ref))
	}
	for _, f := range e.Facts {
		switch {
		case f == e.Receipt:
			effect.Receipt, effect.ReceiptAt = f.Note(), timeOf(f.Time)
		case f.IsReport():
			effect.Evidence = append(effect.Evidence, EffectReport{f.Attempt, EffectState(f.State), f.Note(), f.Kind == commit.ResolveEffect, timeOf(f.Time)})
		case f.Kind == commit.StepEffect:
			effect.Steps = append(effect.Steps, EffectStep{f.Note(), f.Attempt, timeOf(f.Time)})
		}
	}
	return effect
}

// effectCitation has no id for a premise that has yet to reach this engine.
func (v sight) effectCitation(ref commit.Ref) Citation {
	num := v.graph.Num(ref)
	if num != 0 {
		return v.citation(v.access, num)
	}
	switch stray, known := v.engine.State.Strays.Get(ref); {
	case !known:
		return Citation{Ref: ref.String()}
	case !v.access.Sees(stray.Lane, stray.Scope):
		return Citation{ID: Hidden, Ref: Hidden}
	default:
		return Citation{ID: v.graph.Head(stray.Record).ID(), Ref: ref.String()}
	}
}

// summarize names the first of some effects, those that the caller can see first.
func (v sight) summarize(effects ...*ledger.Effect) []EffectSummary {
	var shown, hidden []EffectSummary
	for _, e := range effects {
		if len(shown) == defaultPage {
			break
		}
		if text, _ := e.Text(); v.seesEffect(e) {
			shown = append(shown, EffectSummary{e.ID, EffectState(e.State), e.Begin.Attempt, text.Key, text.Target, e.Begin.Environment})
		} else {
			hidden = append(hidden, EffectSummary{OpID: Hidden, State: EffectState(e.State)})
		}
	}
	return atMost(slices.Concat(shown, hidden), defaultPage)
}

// refuseOver refuses a call because of an effect, which the format's first verb names.
func (v sight) refuseOver(e *ledger.Effect, code Code, format string, args ...any) *Error {
	named := v.summarize(e)
	err := refuse(code, format, append([]any{named[0].OpID}, args...)...).about(named[0].OpID)
	err.Effects = named
	return err
}
