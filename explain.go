package premise

import (
	"cmp"
	"context"
	"math"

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
	Path []string `json:"path"`
	// PathTotal is the path's length, if Path is only a part. Next is set while more follows.
	PathTotal   int         `json:"path_total,omitzero"`
	Next        string      `json:"next,omitzero"`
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

// ExplainOptions page the path of an explanation. By default it comes whole.
type ExplainOptions struct {
	Limit  int    `json:"limit,omitzero"`
	Cursor string `json:"cursor,omitzero"`
}

// Explain walks from a record back to the first change that invalidated it.
func (s *Store) Explain(ctx context.Context, id string) (Explanation, error) {
	return s.ExplainPart(ctx, id, ExplainOptions{})
}

// ExplainPart is [Store.Explain] with one page of the path.
func (s *Store) ExplainPart(ctx context.Context, id string, opts ExplainOptions) (explanation Explanation, err error) {
	limit, limitErr := pageSize(opts.Limit, math.MaxInt)
	skip, cursorErr := parseCursor(opts.Cursor)
	if err := cmp.Or(limitErr, cursorErr); err != nil {
		return explanation, err
	}
	explain := func(v sight) error {
		head, err := v.find(id)
		if err != nil {
			return err
		}
		var path []*index.Head
		explanation, path, err = v.explain(head)
		rest := path[min(skip, uint64(len(path))):]
		if explanation.Path = v.shownIDs(atMost(rest, limit)); len(explanation.Path) < len(path) {
			explanation.PathTotal = len(path)
		}
		if len(rest) > limit {
			explanation.Next = formatCursor(int(skip) + limit)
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

// explain leaves it to the caller to show as much of the path as it wants.
func (v sight) explain(head *index.Head) (Explanation, []*index.Head, error) {
	current := v.stateOf(head)
	e := Explanation{ID: head.ID(), State: publicState(current)}
	if current == index.Valid {
		return e, nil, nil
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
	return e, path, err
}

// shownIDs names some versions, as far as the caller may know them.
func (v sight) shownIDs(heads []*index.Head) []string {
	ids := make([]string, len(heads))
	for i, head := range heads {
		if ids[i] = Hidden; sees(v.access, head) {
			ids[i] = head.ID()
		}
	}
	return ids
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
