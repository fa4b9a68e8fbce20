package ledger

import (
	"cmp"
	"slices"

	"github.com/premise/premise/internal/commit"
)

// Topic is a session or an effect as it is stored. It is never changed in place.
type Topic struct {
	ID    string       `json:"id"`
	Lane  string       `json:"lane"`
	Scope commit.Token `json:"scope,omitzero"`
	Home  bool         `json:"home,omitzero"`
	// Key is the token of an effect's idempotency key.
	Key commit.Token `json:"key,omitzero"`
	// Erased says that none of its facts has, or will ever have, a text.
	Erased bool    `json:"erased,omitzero"`
	Facts  []*Fact `json:"facts"`
}

func (t *Topic) sound() bool { return !slices.Contains(t.Facts, nil) }

// with returns the topic with one more fact.
func (t Topic) with(f *Fact) *Topic {
	t.Facts = append(make([]*Fact, 0, len(t.Facts)+1), t.Facts...)
	if f.Kind == commit.RenewEffect || f.Kind == commit.LapseEffect {
		// Only the one that reaches furthest matters, and renewals have no end.
		if i := slices.IndexFunc(t.Facts, func(old *Fact) bool { return old.Kind == f.Kind && old.Intent == f.Intent }); i >= 0 {
			if cmp.Or(cmp.Compare(f.Until, t.Facts[i].Until), f.Compare(t.Facts[i])) < 0 {
				return &t
			}
			t.Facts = slices.Delete(t.Facts, i, i+1)
		}
	}
	at, _ := slices.BinarySearchFunc(t.Facts, f, (*Fact).Compare)
	t.Facts = slices.Insert(t.Facts, at, f)
	return &t
}

// erased returns the topic without its text.
func (t Topic) erased() *Topic {
	t.Erased, t.Facts = true, slices.Clone(t.Facts)
	for i, f := range t.Facts {
		bare := *f
		bare.Text, t.Facts[i] = nil, &bare
	}
	return &t
}

// asOf returns the topic as it was to someone who had seen only some events.
func (t Topic) asOf(seen commit.Seen) *Topic {
	t.Facts = slices.DeleteFunc(slices.Clone(t.Facts), func(f *Fact) bool { return !seen.Covers(f.Event) })
	return &t
}

// addTo adds the topic's facts to a set of events.
func (t *Topic) addTo(seen commit.Seen) commit.Seen {
	for _, f := range slices.Backward(t.Facts) {
		seen = seen.With(f.Event)
	}
	return seen
}

// First returns the topic's earliest fact of a kind, or nil.
func (t *Topic) First(kind commit.Kind) *Fact {
	for _, f := range t.Facts {
		if f.Kind == kind {
			return f
		}
	}
	return nil
}

func union(seen, more commit.Seen) commit.Seen {
	for _, id := range more {
		seen = seen.With(id)
	}
	return seen
}
