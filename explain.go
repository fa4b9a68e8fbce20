package premise

import (
	"context"

	"github.com/premise/premise/closure"
	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/state"
)

// Explanation says why a record is in its state.
type Explanation struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Path is the ids from the record to the root cause, each citing the next.
	// It is empty for a valid record.
	Path        []string    `json:"path"`
	Cause       *Cause      `json:"cause,omitzero"`
	Correction  *Correction `json:"correction,omitzero"`
	Replacement string      `json:"replacement,omitzero"`
	// Content and Premises are given for a stale record, to re-derive it from.
	Content  string    `json:"content,omitzero"`
	Premises []Premise `json:"premises,omitempty"`
}

// Premise is a cited version as it stands now.
type Premise struct {
	ID    string `json:"id"`
	Ref   string `json:"ref"`
	State State  `json:"state,omitzero"`
	// Replacement is the valid record or version that took its place, if any.
	Replacement *Record `json:"replacement,omitzero"`
}

// Explain walks from a record back to the first change that invalidated it.
func (s *Store) Explain(ctx context.Context, id string) (explanation Explanation, err error) {
	explain := func(v sight) error {
		head, err := v.find(id)
		if err == nil {
			explanation, err = v.explain(head)
		}
		return err
	}
	if err = s.read(ctx, explain); err != nil || explanation.State != Stale || explanation.Cause != nil {
		return explanation, err
	}
	// The resolver has found what a cascade missed. Have that logged, with its cause.
	if _, err := s.engine.Reconcile(ctx); err != nil {
		return explanation, AsError(err)
	}
	err = s.read(ctx, explain)
	return explanation, err
}

func (v sight) explain(head *index.Head) (Explanation, error) {
	current := v.stateOf(head)
	e := Explanation{ID: head.ID(), State: publicState(current), Path: []string{}}
	if current == index.Valid {
		return e, nil
	}
	refusal := v.describe(v.access, head, current, state.Latest)
	e.Cause, e.Correction, e.Replacement = refusal.Cause, refusal.Correction, refusal.Replacement
	path := []*index.Head{head}
	var err error
	if current == index.Stale {
		if e.Content, err = v.contentOf(head); err == nil && head.Death() != nil {
			path, err = closure.Path(head, v.engine.State.Version)
		}
		e.Premises = v.premises(head)
	}
	for _, step := range path {
		e.Path = append(e.Path, shownID(v.access, step))
	}
	return e, err
}

func (v sight) premises(head *index.Head) []Premise {
	premises, size := make([]Premise, head.CiteCount()), 0
	for i := range premises {
		num := head.Cite(i)
		citation, now := v.citation(v.access, num), v.graph.HeadOf(num)
		if premises[i] = (Premise{ID: citation.ID, Ref: citation.Ref}); !sees(v.access, now) {
			continue
		}
		current := v.stateOf(now)
		if current == index.Valid && now.Num != num {
			current = index.Superseded
		}
		premises[i].State = publicState(current)
		if heir := v.replacementOf(now); current != index.Valid && heir != nil && size < pageBytes {
			premises[i].Replacement = new(v.record(v.access, heir, index.Valid, heir.Content()))
			size += len(heir.Content())
		}
	}
	return premises
}

// replacementOf follows a record's subject and adjustments to a valid record
// that the caller can see, or returns nil.
func (v sight) replacementOf(head *index.Head) *index.Head {
	const longestChain = 1000 // adjustments from two engines can form a ring
	for range longestChain {
		if heir := v.heirOf(head); heir != nil && sees(v.access, heir) {
			return heir
		}
		verdict := head.Notes().Verdict
		if verdict == nil {
			break
		}
		if head = v.graph.Find(verdict.Link); head == nil || head.Num == 0 {
			break
		}
	}
	return nil
}
