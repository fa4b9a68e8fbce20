// Package catalog finds records by something other than their id: by lane,
// state, scope and property, or by the words in them. Each index lives only in
// memory, is built when first asked, and then catches up before every answer.
// So none delays a start or a write, or leaves text in a file.
package catalog

import (
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// Catalog holds sets of record numbers. Those by state are exact. The others
// only grow, so what they select must be checked against the head.
type Catalog struct {
	state *state.State

	mu         sync.Mutex
	changed    *roaring.Bitmap
	states     [index.StateCount]roaring.Bitmap
	lanes      sets[string]
	scopes     sets[commit.Token]
	properties sets[Property]
}

// Property is a value of a facet.
type Property struct {
	Facet commit.Facet
	Value string
}

type sets[K comparable] map[K]*roaring.Bitmap

func (s sets[K]) of(key K) *roaring.Bitmap {
	if s[key] == nil {
		s[key] = roaring.New()
	}
	return s[key]
}

// within returns the records of a set that are under any of some keys.
func (s sets[K]) within(records *roaring.Bitmap, keys ...K) *roaring.Bitmap {
	union := roaring.New()
	for _, key := range keys {
		if set := s[key]; set != nil && len(keys) == 1 {
			return roaring.And(records, set)
		} else if set != nil {
			union.Or(roaring.And(records, set))
		}
	}
	return union
}

// New returns the catalog of a state.
func New(s *state.State) *Catalog {
	return &Catalog{state: s, lanes: sets[string]{}, scopes: sets[commit.Token]{}, properties: sets[Property]{}}
}

// watch starts following a state, with every record yet to be looked at.
func watch(s *state.State) *roaring.Bitmap {
	changed := s.Watch()
	changed.AddRange(1, uint64(s.Graph.Records())+1)
	return changed
}

func (c *Catalog) catchUp() {
	if c.changed == nil {
		c.changed = watch(c.state)
	}
	if c.changed.IsEmpty() {
		return
	}
	for i := range c.states {
		c.states[i].AndNot(c.changed)
	}
	var traits index.Traits
	var lane, scope *roaring.Bitmap
	for record := range roaring.Values(c.changed) {
		if record > c.state.Graph.Records() {
			break // rolled back
		}
		head := c.state.Graph.Head(record)
		if lane == nil || head.Lane() != traits.Lane || head.ScopeToken() != traits.ScopeToken {
			traits = *head.Traits
			lane, scope = c.lanes.of(traits.Lane), c.scopes.of(traits.ScopeToken)
		}
		c.states[head.State(state.Latest)].Add(record)
		lane.Add(record)
		scope.Add(record)
		for _, p := range head.Notes().Properties {
			c.properties.of(Property{p.Facet, p.Value}).Add(record)
		}
	}
	c.changed.Clear()
}

// Select returns the records in a logged state that a caller may be able to
// see, and that may be in a lane, if one is given, and have some properties.
// The caller excludes the writer.
func (c *Catalog) Select(access *policy.Access, logged index.State, lane string, properties ...Property) *roaring.Bitmap {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catchUp()
	records := &c.states[logged]
	for _, property := range properties {
		records = c.properties.within(records, property)
	}
	if access.Scope != (commit.Token{}) {
		records = c.scopes.within(records, access.Scope, commit.Token{})
	}
	if lanes := readableLanes(access, lane); lanes != nil {
		records = c.lanes.within(records, lanes...)
	}
	return records
}

// InScope returns the records, in any state, that may be in a scope. The caller
// excludes other writers, and has changed nothing itself.
func (c *Catalog) InScope(scope commit.Token) *roaring.Bitmap {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catchUp()
	records := roaring.New()
	if set := c.scopes[scope]; set != nil {
		records.Or(set)
		records.RemoveRange(uint64(c.state.Graph.Records())+1, roaring.MaxRange) // rolled back
	}
	return records
}

// readableLanes lists the lanes to look in, or is nil for all.
func readableLanes(access *policy.Access, only string) []string {
	switch {
	case only == "":
		return access.Lanes()
	case access.Sees(only, commit.Token{}):
		return []string{only}
	default:
		return []string{}
	}
}
