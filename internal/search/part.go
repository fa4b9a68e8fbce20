package search

import "github.com/RoaringBitmap/roaring/v2"

// slotSets has the slots of each lane, or of each scope.
type slotSets map[uint32]*roaring.Bitmap

func (s slotSets) add(key, slot uint32) {
	if s[key] == nil {
		s[key] = roaring.New()
	}
	s[key].Add(slot)
}

func (s slotSets) union(keys ...uint32) (p part, size uint64) {
	p = part{}
	for _, key := range keys {
		if set := s[key]; set != nil {
			p, size = append(p, set), size+set.GetCardinality()
		}
	}
	return p, size
}

// part is the slots that are in any of its sets. A nil part is all of them.
type part []*roaring.Bitmap

// narrowest returns a query's scope or its lanes, if either is a small enough
// part of the index that cutting postings down to it is quicker than scoring them.
func (x *Index) narrowest(q *Query) (narrowest part) {
	least := uint64(len(x.docs) / 4)
	if q.Scope != 0 {
		if p, size := x.scopes.union(q.Scope, 0); size < least {
			narrowest, least = p, size
		}
	}
	if q.Lanes != nil {
		if p, size := x.lanes.union(q.Lanes...); size < least {
			narrowest = p
		}
	}
	return narrowest
}

// of returns at least the slots of a set that are in the part.
func (p part) of(set slotSet) slotSet {
	if p == nil || set.bitmap == nil {
		return set
	}
	within := roaring.New()
	for _, slots := range p {
		within.Or(roaring.And(set.bitmap, slots))
	}
	return slotSet{within, set.tail}
}
