package search

import (
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// totals count some valid documents, and their words.
type totals struct{ docs, words int }

func (t *totals) add(more totals) { t.docs, t.words = t.docs+more.docs, t.words+more.words }

// group is the documents of one lane, or of one scope in a lane.
type group struct {
	slots roaring.Bitmap // whatever their state
	valid totals
}

type place struct{ lane, scope uint32 }

type groups[K comparable] map[K]*group

func (g groups[K]) of(key K) *group {
	found := g[key]
	if found == nil {
		found = new(group)
		g[key] = found
	}
	return found
}

// part is the documents that a query covers. Scores are worked out from these
// alone, or they would tell which words are in the others.
type part struct {
	totals totals
	// valid is nil if the part is the whole index.
	valid, withheld *roaring.Bitmap
	// small says that cutting postings down to it is quicker than scoring them.
	small bool
}

func (x *Index) partFor(q *Query) part {
	var p part
	var sets []*roaring.Bitmap
	size := 0
	for _, g := range x.groupsFor(q) {
		if g != nil {
			sets, size = append(sets, &g.slots), size+int(g.slots.GetCardinality())
			p.totals.add(g.valid)
		}
	}
	if q.Lanes == nil && q.Scope == 0 || size == len(x.docs) {
		return part{totals: x.valid, withheld: x.withheld}
	}
	p.valid, p.small = roaring.FastOr(sets...), size < len(x.docs)/4
	p.withheld = roaring.And(p.valid, x.withheld)
	p.valid.AndNot(x.invalid)
	return p
}

// groupsFor lists the groups to which a query is confined, if it is. They are
// disjoint, and some may be nil.
func (x *Index) groupsFor(q *Query) (found []*group) {
	lanes := q.Lanes
	if lanes == nil && q.Scope != 0 {
		lanes = slices.Collect(maps.Keys(x.lanes))
	}
	for _, lane := range lanes {
		if q.Scope == 0 {
			found = append(found, x.lanes[lane])
		} else {
			found = append(found, x.places[place{lane, q.Scope}], x.places[place{lane, 0}])
		}
	}
	return found
}

// of returns at least the valid slots of a set that are in the part.
func (p *part) of(set slotSet) slotSet {
	if p.small && set.bitmap != nil {
		set.bitmap = roaring.And(set.bitmap, p.valid)
	}
	return set
}

func (q *Query) covers(doc docInfo) bool {
	return (q.Scope == 0 || doc.scope == 0 || doc.scope == q.Scope) &&
		(q.Lanes == nil || slices.Contains(q.Lanes, doc.lane))
}
