package catalog

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"github.com/RaduBerinde/btreemap"
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// Causes groups the stale records by the operation that made them so. It is
// exact. Its callers exclude the writer, or are the writer and have called
// [state.Txn.Expose].
type Causes struct {
	state *state.State

	mu      sync.Mutex
	changed *roaring.Bitmap
	byOp    map[commit.EventID]*group
	pages   []*[groupsPerPage]*group // by record; nil where none has been stale
	ranked  *btreemap.BTreeMap[Tally, struct{}]
}

const groupsPerPage = 64

type group struct {
	records roaring.Bitmap
	op      commit.EventID
	ranking Tally // its key in ranked, or zero while it is changing
}

// Tally counts the stale records of one operation. Death is that of the first.
type Tally struct {
	Death *index.Death
	Count int
}

// compare puts the largest first, and of equals the latest.
func (t Tally) compare(other Tally) int {
	return cmp.Or(cmp.Compare(other.Count, t.Count), cmp.Compare(other.Death.Seq, t.Death.Seq), t.Death.Cause.Call.Compare(other.Death.Cause.Call))
}

func newCauses(s *state.State) *Causes {
	return &Causes{state: s, byOp: map[commit.EventID]*group{}, ranked: btreemap.New[Tally, struct{}](16, Tally.compare)}
}

func (c *Causes) catchUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.changed == nil {
		c.changed = c.state.Watch()
	}
	if c.changed.IsEmpty() {
		return
	}
	var changing []*group
	open := func(g *group) *roaring.Bitmap {
		if g.ranking != (Tally{}) {
			c.ranked.Delete(g.ranking)
			g.ranking, changing = Tally{}, append(changing, g)
		}
		return &g.records
	}
	var is *group // neighbours mostly share one, which saves the lookup
	for record := range roaring.Values(c.changed) {
		if was := c.swap(record, nil); was != nil {
			open(was).Remove(record)
		}
		if record > c.state.Graph.Records() || c.state.Graph.Head(record).State(state.Latest) != index.Stale {
			continue
		}
		if op := c.state.Graph.Head(record).Death().Cause.Call; is == nil || is.op != op {
			if is = c.byOp[op]; is == nil {
				is = &group{op: op}
				c.byOp[op], changing = is, append(changing, is)
			}
		}
		open(is).Add(record)
		c.swap(record, is)
	}
	c.changed.Clear()
	for _, g := range changing {
		if g.records.IsEmpty() {
			delete(c.byOp, g.op)
			continue
		}
		g.ranking = Tally{c.state.Graph.Head(g.records.Minimum()).Death(), int(g.records.GetCardinality())}
		c.ranked.ReplaceOrInsert(g.ranking, struct{}{})
	}
}

// swap sets a record's group, and returns the one before.
func (c *Causes) swap(record uint32, is *group) (was *group) {
	page := int(record / groupsPerPage)
	if page >= len(c.pages) || c.pages[page] == nil {
		if is == nil {
			return nil
		}
		c.pages = append(c.pages, make([]*[groupsPerPage]*group, max(page+1-len(c.pages), 0))...)
		c.pages[page] = new([groupsPerPage]*group)
	}
	slot := &c.pages[page][record%groupsPerPage]
	was, *slot = *slot, is
	return was
}

// Of returns the records that are stale by one operation. Do not change them.
func (c *Causes) Of(op commit.EventID) *roaring.Bitmap {
	if c.catchUp(); c.byOp[op] != nil {
		return &c.byOp[op].records
	}
	return roaring.New()
}

// All yields the tally of every operation, the largest first.
func (c *Causes) All() iter.Seq[Tally] {
	c.catchUp()
	return func(yield func(Tally) bool) {
		for tally := range c.ranked.Ascend(btreemap.Min[Tally](), btreemap.Max[Tally]()) {
			if !yield(tally) {
				return
			}
		}
	}
}

// Only is All for one operation.
func (c *Causes) Only(op commit.EventID) iter.Seq[Tally] {
	if c.catchUp(); c.byOp[op] != nil {
		return slices.Values([]Tally{c.byOp[op].ranking})
	}
	return slices.Values([]Tally{})
}

// TallyAmong is [Causes.All] for some stale records only, given in order.
func TallyAmong(stale iter.Seq[*index.Head]) iter.Seq[Tally] {
	byOp := map[commit.EventID]*Tally{}
	var tally *Tally
	for head := range stale {
		if death := head.Death(); tally == nil || tally.Death != death {
			if tally = byOp[death.Cause.Call]; tally == nil {
				tally = &Tally{Death: death}
				byOp[death.Cause.Call] = tally
			}
		}
		tally.Count++
	}
	var tallies []Tally
	for _, tally := range byOp {
		tallies = append(tallies, *tally)
	}
	slices.SortFunc(tallies, Tally.compare)
	return slices.Values(tallies)
}
