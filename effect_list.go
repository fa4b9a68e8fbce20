package premise

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
)

// EffectListOptions select the effects that meet all their conditions.
type EffectListOptions struct {
	Session string      `json:"session,omitzero"`
	Key     string      `json:"key,omitzero"`
	State   EffectState `json:"state,omitzero"`
	// Unresolved selects those that are indeterminate or quarantined.
	Unresolved bool `json:"unresolved,omitzero"`
	// StalePremise selects those carried out on a premise that has died since.
	StalePremise bool   `json:"stale_premise,omitzero"`
	Limit        int    `json:"limit,omitzero"`
	Cursor       string `json:"cursor,omitzero"`
}

// EffectPage is some effects, in the order begun.
type EffectPage struct {
	Effects []Effect `json:"effects"`
	Next    string   `json:"next,omitzero"`
}

// EffectGet returns one effect.
func (s *Store) EffectGet(ctx context.Context, opID string) (effect Effect, err error) {
	err = s.read(ctx, func(v sight) error {
		e, err := v.findEffect(opID)
		if err == nil {
			effect = v.describeEffect(e)
		}
		return err
	})
	return effect, err
}

// EffectList lists the effects that the caller can see.
func (s *Store) EffectList(ctx context.Context, opts EffectListOptions) (page EffectPage, err error) {
	limit, err := pageSize(opts.Limit, defaultPage)
	if err != nil {
		return page, err
	}
	if opts.State != "" && opts.State != InFlight && !ledger.State(opts.State).IsOutcome() {
		return page, refuse(ErrInvalid, "state %.40q is unknown; use %s, %s, %s or %s", opts.State, InFlight, FullyCommitted, RolledBack, IndeterminatePartial).field("state")
	}
	err = s.read(ctx, func(v sight) error {
		candidates, err := v.effectCandidates(&opts)
		if err != nil {
			return err
		}
		page = EffectPage{Effects: []Effect{}}
		for topic := range candidates {
			if !v.access.Sees(topic.Lane, topic.Scope) {
				continue
			}
			e := v.ledger().Effect(topic.ID)
			if !opts.matches(e) {
				continue
			}
			if len(page.Effects) == limit {
				page.Next = page.Effects[limit-1].OpID
				break
			}
			page.Effects = append(page.Effects, v.describeEffect(e))
		}
		return nil
	})
	return page, err
}

func (q *EffectListOptions) matches(e *ledger.Effect) bool {
	text, _ := e.Text()
	return len(e.Attempts) > 0 && cmp.Or(q.Session, e.Begin.Session) == e.Begin.Session && cmp.Or(q.Key, text.Key) == text.Key &&
		(q.State == "" || ledger.State(q.State) == e.State) && (!q.Unresolved || e.Unresolved())
}

// effectCandidates yields, in order, the effects past the cursor that may match,
// from the narrowest index that the query allows.
func (v sight) effectCandidates(q *EffectListOptions) (iter.Seq[*ledger.Topic], error) {
	var last *ledger.Topic
	if q.Cursor != "" {
		e, err := v.findEffect(q.Cursor)
		if err != nil {
			return nil, badCursor(q.Cursor)
		}
		last = e.Topic
	}
	var indexed []*ledger.Effect
	switch {
	case q.StalePremise:
		indexed = v.ledger().RestingOn(v.deadPremises)
	case q.Unresolved || q.State == InFlight || q.State == IndeterminatePartial:
		indexed = v.ledger().Open()
	case q.Key != "":
		return v.ledger().WithAny(last, ledger.KeyTerm(q.Key)), nil
	case q.Session != "":
		return v.ledger().WithAny(last, ledger.SessionTerm(q.Session)), nil
	case v.access.Scope != commit.Token{}:
		return v.ledger().WithAny(last, ledger.ScopeTerm(v.access.Scope), ledger.ScopeTerm(commit.Token{})), nil
	case q.State != "":
		return v.ledger().WithAny(last, ledger.StateTerm(ledger.State(q.State))), nil
	default:
		return v.ledger().BegunAfter(last), nil
	}
	var topics []*ledger.Topic
	for _, e := range indexed {
		if last == nil || e.First(commit.BeginEffect).Compare(last.First(commit.BeginEffect)) > 0 {
			topics = append(topics, e.Topic)
		}
	}
	return slices.Values(topics), nil
}

// deadPremises yields the versions that effects cite and that have died.
func (v sight) deadPremises(yield func(commit.Ref) bool) {
	for ref := range v.ledger().Premises() {
		if num := v.graph.Num(ref); num != 0 && !v.graph.Alive(num) && !yield(ref) {
			return
		}
	}
}

// effectsOn lists the effects carried out on any of some versions.
func (v sight) effectsOn(root uint32, dependents []uint32) []*ledger.Effect {
	if !v.ledger().HasPremises() {
		return nil
	}
	return v.ledger().RestingOn(func(yield func(commit.Ref) bool) {
		for i, more := 0, yield(v.graph.Ref(root)); more && i < len(dependents); i++ {
			more = yield(v.graph.Ref(dependents[i]))
		}
	})
}

// EffectCounts counts the effects that need attention.
type EffectCounts struct {
	InFlight   int `json:"in_flight"`
	Unresolved int `json:"unresolved"`
	// Gap says that no effect can begin until [Store.AcceptGap] is called.
	Gap bool `json:"gap,omitzero"`
}

func (v sight) countEffects() EffectCounts {
	counts := EffectCounts{Gap: v.ledger().HasGap()}
	for _, e := range v.ledger().Open() {
		switch {
		case !v.seesEffect(e):
		case e.Unresolved():
			counts.Unresolved++
		default:
			counts.InFlight++
		}
	}
	return counts
}
