package catalog

import (
	"cmp"
	"iter"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
)

// A scan takes ever wider windows of records, so that a page which fills soon
// costs little, and a sparse one needs few windows.
const (
	firstWindow  = 2048
	windowGrowth = 8
)

// Scan goes through the records that a caller may be able to see, and that may
// meet some conditions. Each that is set narrows the selection.
type Scan struct {
	Access     *policy.Access // required
	State      index.State    // required
	Lane       string
	Properties []Property
	// Op is the operation of which they died.
	Op *commit.EventID
	// AsOf is a seq at which they met the conditions, rather than now.
	AsOf *uint64
	// After is the last record that is not wanted, or already seen.
	After uint32

	window uint64
}

// clause is met by a record that is in any of its sets.
type clause []*roaring.Bitmap

func (c clause) size() (size uint64) {
	for _, set := range c {
		size += set.GetCardinality()
	}
	return size
}

func (c clause) narrow(records *roaring.Bitmap) *roaring.Bitmap {
	if len(c) == 1 {
		return roaring.And(records, c[0])
	}
	union := roaring.New()
	for _, set := range c {
		union.Or(roaring.And(records, set))
	}
	return union
}

// conditions returns the clauses for all but the state.
func (c *Catalog) conditions(access *policy.Access, lane string, properties []Property) (clauses []clause) {
	for _, property := range properties {
		clauses = append(clauses, c.properties.anyOf(property))
	}
	if access.Scope != (commit.Token{}) {
		clauses = append(clauses, c.scopes.anyOf(access.Scope, commit.Token{}))
	}
	if lanes := readableLanes(access, lane); lanes != nil {
		clauses = append(clauses, c.lanes.anyOf(lanes...))
	}
	return clauses
}

// Next returns a scan's records in its next window, or nil after the last. The
// caller excludes the writer, but need not between calls.
func (c *Catalog) Next(s *Scan) *roaring.Bitmap {
	c.catchUp()
	s.window = max(firstWindow, s.window*windowGrowth)
	first, last := uint64(s.After)+1, min(uint64(s.After)+s.window, uint64(c.state.Graph.Records()))
	if first > last {
		return nil
	}
	s.After = uint32(last)
	clauses := append(c.conditions(s.Access, s.Lane, s.Properties), c.standing(s, first, last))
	slices.SortFunc(clauses, func(a, b clause) int { return cmp.Compare(a.size(), b.size()) })
	records := roaring.New()
	records.AddRange(first, last+1)
	for _, clause := range clauses {
		records = clause.narrow(records)
	}
	return records
}

// standing returns the clause for a scan's state, within a window.
func (c *Catalog) standing(s *Scan, first, last uint64) clause {
	standing := clause{&c.states[s.State]}
	if s.Op != nil && s.State == index.Stale && s.AsOf == nil {
		standing = clause{c.Causes.Of(*s.Op)}
	}
	if s.AsOf == nil {
		return standing
	}
	if leavesMark(s.State) {
		return append(standing, &c.formerly[s.State])
	}
	changed := roaring.New()
	for block := first / blockSize; block <= last/blockSize; block++ {
		start := block
		for block <= last/blockSize && c.lastChanges[block] > *s.AsOf {
			block++
		}
		changed.AddRange(start*blockSize, block*blockSize)
	}
	return append(standing, changed)
}

// Heads yields the rest of a scan. The caller excludes the writer throughout.
func (c *Catalog) Heads(s Scan) iter.Seq[*index.Head] {
	return func(yield func(*index.Head) bool) {
		for records := c.Next(&s); records != nil; records = c.Next(&s) {
			for record := range roaring.Values(records) {
				if !yield(c.state.Graph.Head(record)) {
					return
				}
			}
		}
	}
}
