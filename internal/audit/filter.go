package audit

import (
	"math"
	"slices"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// Filter selects events. Each field that is set narrows the selection.
type Filter struct {
	Access  *policy.Access // required
	Topic   state.Topic
	Kinds   []commit.Kind
	Lane    string
	Profile string
	Source  string
	Call    commit.EventID
	// Start and End bound the events' own times, both included.
	Start, End int64
}

// Visible reports whether a caller may know of an event. One with no lane could
// be about anything, so it is only for those who see everything.
func Visible(access *policy.Access, e *Event) bool {
	return access.SeesAll() || e.Lane != "" && access.Sees(e.Lane, e.Scope)
}

// matches has the last word, so the indexes need only leave nothing out.
func (f *Filter) matches(e *Event) bool {
	return (f.Kinds == nil || slices.Contains(f.Kinds, e.Op.Kind)) &&
		(f.Lane == "" || f.Lane == e.Lane) &&
		(f.Profile == "" || f.Profile == e.Header.Actor.Profile) &&
		(f.Source == "" || f.Source == e.Op.Source) &&
		(f.Call == commit.EventID{} || f.Call == e.Header.CallID()) &&
		f.Start <= e.Header.Time && e.Header.Time <= f.end() &&
		Visible(f.Access, e)
}

func (f *Filter) dated() bool { return f.Start != 0 || f.End != 0 }

func (f *Filter) end() int64 {
	if f.End == 0 {
		return math.MaxInt64
	}
	return f.End
}

// clause is met by an event that has any of its terms.
type clause []history.Term

func clauseOf[T any](values []T, term func(T) history.Term) clause {
	c := make(clause, len(values))
	for i, value := range values {
		c[i] = term(value)
	}
	return c
}

// clauses returns what the postings can say of the filter.
func (f *Filter) clauses() (all []clause) {
	if f.Kinds != nil {
		all = append(all, clauseOf(f.Kinds, history.KindTerm))
	}
	for _, term := range [...]history.Term{
		{Field: history.BySource, Value: f.Source}, {Field: history.ByProfile, Value: f.Profile}, {Field: history.ByLane, Value: f.Lane},
	} {
		if term.Value != "" {
			all = append(all, clause{term})
		}
	}
	if lanes := f.Access.Lanes(); lanes != nil {
		all = append(all, clauseOf(lanes, func(lane string) history.Term { return history.Term{Field: history.ByLane, Value: lane} }))
	}
	if scope := f.Access.Scope; scope != (commit.Token{}) {
		all = append(all, clauseOf([]commit.Token{scope, {}}, history.ScopeTerm))
	}
	return all
}
