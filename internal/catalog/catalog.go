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
	Causes *Causes
	state  *state.State

	mu         sync.Mutex
	changed    *roaring.Bitmap
	states     [index.StateCount]roaring.Bitmap
	lanes      sets[string]
	scopes     sets[commit.Token]
	properties sets[Property]
	// moved has the records that are under more than one lane or scope, because
	// engines wrote their id in different places.
	moved roaring.Bitmap
	// formerly has, for each state that leaves a mark, the records that have left it.
	formerly [index.StateCount]roaring.Bitmap
	// lastChanges has, for each block of records, the latest seq that changed one.
	lastChanges []uint64
}

const blockSize = 32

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

func (s sets[K]) anyOf(keys ...K) (c clause) {
	for _, key := range keys {
		if set := s[key]; set != nil {
			c = append(c, set)
		}
	}
	return c
}

// New returns the catalog of a state.
func New(s *state.State) *Catalog {
	return &Catalog{Causes: newCauses(s), state: s, lanes: sets[string]{}, scopes: sets[commit.Token]{}, properties: sets[Property]{}}
}

// catchUp leaves the sets as they will stay until the writer next runs.
func (c *Catalog) catchUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.changed == nil {
		c.changed = c.state.Watch()
	}
	if blocks := int(c.state.Graph.Records()/blockSize) + 1; blocks > len(c.lastChanges) {
		c.lastChanges = append(c.lastChanges, make([]uint64, blocks-len(c.lastChanges))...)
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
		if head.Num == 0 {
			continue // only heard of, and its first version may be anywhere
		}
		if lane == nil || head.Lane() != traits.Lane || head.ScopeToken() != traits.ScopeToken {
			traits = *head.Traits
			lane, scope = c.lanes.of(traits.Lane), c.scopes.of(traits.ScopeToken)
		}
		c.states[head.State(state.Latest)].Add(record)
		last := &c.lastChanges[record/blockSize]
		if *last = max(*last, head.Since); head.Death() != nil {
			*last = max(*last, head.Death().Seq)
		}
		lane.Add(record)
		scope.Add(record)
		c.fileNotes(head)
	}
	c.changed.Clear()
}

// fileNotes files a record under its properties, and wherever a list of the past
// may find one of its earlier versions.
func (c *Catalog) fileNotes(head *index.Head) {
	for _, p := range head.Notes().Properties {
		c.properties.of(Property{p.Facet, p.Value}).Add(head.Record)
	}
	for _, mark := range head.Notes().Marks {
		if leavesMark(mark.State) && mark.State != head.State(state.Latest) {
			c.formerly[mark.State].Add(head.Record)
		}
	}
	for _, rival := range head.Notes().Rivals {
		if rival.Lane != head.Lane() || rival.Scope != head.ScopeToken() {
			c.lanes.of(rival.Lane).Add(head.Record)
			c.scopes.of(rival.Scope).Add(head.Record)
			c.moved.Add(head.Record)
		}
	}
}

// leavesMark reports whether a record that was ever in a state keeps a mark of
// it for good, as it does of its tombstones and corrections.
func leavesMark(s index.State) bool { return s == index.Deleted || s == index.Corrected }

// Count returns how many records in a logged state a caller can see. The caller
// excludes the writer.
func (c *Catalog) Count(access *policy.Access, logged index.State) int {
	if access.SeesAll() {
		return c.state.Census.States[logged]
	}
	c.catchUp()
	records := &c.states[logged]
	for _, clause := range c.conditions(access, "", nil) {
		records = clause.narrow(records)
	}
	count := int(records.GetCardinality())
	for record := range roaring.Values(roaring.And(records, &c.moved)) {
		if head := c.state.Graph.Head(record); !access.Sees(head.Lane(), head.ScopeToken()) {
			count--
		}
	}
	return count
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
