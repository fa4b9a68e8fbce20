package index

import (
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// hubSize is how many dependents make a record a hub. BenchmarkReverse shows
// the trade: slices walk twice as fast, but removal from one costs its length,
// and from about this size a bitmap is smaller and cheaper over an edge's life.
const hubSize = 1024

// reverseIndex maps a record to the versions that cite a version of it. Dead
// ones stay until their death is durable, so that a rollback needs no undo.
type reverseIndex struct {
	sets    column[dependents]
	spills  []spill
	free    []uint32 // unused positions in spills
	hubSize int
}

// dependents holds up to two version numbers, ascending, with zero for none.
// A larger set has spilled in its first word and a position in its second.
type dependents [2]uint32

const spilled = math.MaxUint32

// spill is an ascending list or, for a hub, a bitmap.
type spill struct {
	list []uint32
	hub  *roaring.Bitmap
}

// add takes numbers in ascending order, and ignores a repeat.
func (r *reverseIndex) add(record, num uint32) {
	switch set := r.sets.at(record); {
	case set[0] == spilled:
		r.spills[set[1]].add(num, r.hubSize)
	case set[0] == 0 || set[0] == num:
		set[0] = num
	case set[1] == 0 || set[1] == num:
		set[1] = num
	default:
		*set = dependents{spilled, r.spill([]uint32{set[0], set[1], num, 0}[:3])}
	}
}

func (r *reverseIndex) spill(list []uint32) uint32 {
	if len(r.free) == 0 {
		r.spills = append(r.spills, spill{list: list})
		return uint32(len(r.spills) - 1)
	}
	position := r.free[len(r.free)-1]
	r.free = r.free[:len(r.free)-1]
	r.spills[position].list = list
	return position
}

func (s *spill) add(num uint32, hubSize int) {
	switch {
	case s.hub != nil:
		s.hub.Add(num)
	case s.list[len(s.list)-1] == num:
	case len(s.list) < hubSize:
		s.list = append(s.list, num)
	default:
		*s = spill{hub: roaring.BitmapOf(append(s.list, num)...)}
	}
}

func (r *reverseIndex) remove(record, num uint32) {
	switch set := r.sets.at(record); {
	case set[0] == spilled:
		if empty := r.spills[set[1]].remove(num); empty {
			r.spills[set[1]] = spill{}
			r.free = append(r.free, set[1])
			*set = dependents{}
		}
	case set[0] == num:
		*set = dependents{set[1]}
	case set[1] == num:
		set[1] = 0
	}
}

func (s *spill) remove(num uint32) (empty bool) {
	if s.hub != nil {
		s.hub.Remove(num)
		return s.hub.IsEmpty()
	}
	if i, found := slices.BinarySearch(s.list, num); found {
		s.list = slices.Delete(s.list, i, i+1)
	}
	return len(s.list) == 0
}

// hub returns a record's set if it is kept as a bitmap, or else nil.
func (r *reverseIndex) hub(record uint32) *roaring.Bitmap {
	if set := r.sets.at(record); set[0] == spilled {
		return r.spills[set[1]].hub
	}
	return nil
}

// list returns a record's set in ascending order. A hub's is copied to buffer.
func (r *reverseIndex) list(record uint32, buffer *[]uint32) []uint32 {
	switch set := r.sets.at(record); {
	case set[0] == 0:
		return nil
	case set[0] != spilled && set[1] == 0:
		return set[:1]
	case set[0] != spilled:
		return set[:]
	case r.spills[set[1]].hub == nil:
		return r.spills[set[1]].list
	default:
		hub := r.spills[set[1]].hub
		size := int(hub.GetCardinality())
		*buffer = slices.Grow((*buffer)[:0], size)[:size]
		return *hub.ToExistingArray(buffer)
	}
}

// Dependents lists, in ascending order, the versions that cite a version or a
// later one of its record. Some may be dead. The list is good until the next
// change to the graph or use of buffer.
func (g *Graph) Dependents(num uint32, buffer *[]uint32) []uint32 {
	list := g.reverse.list(g.Owner(num), buffer)
	if len(list) > 0 && list[0] <= num {
		first, _ := slices.BinarySearch(list, num+1)
		return list[first:]
	}
	return list
}

// RecordDependents is Dependents for all the versions of a record.
func (g *Graph) RecordDependents(record uint32, buffer *[]uint32) []uint32 {
	return g.reverse.list(record, buffer)
}

// FirstDependents is [Graph.RecordDependents] for no more than the first few,
// at a cost that does not grow with a hub.
func (g *Graph) FirstDependents(record uint32, most int) (first []uint32, more bool) {
	if hub := g.reverse.hub(record); hub != nil {
		size := int(hub.GetCardinality())
		first = make([]uint32, min(most, size))
		hub.ManyIterator().NextMany(first)
		return first, size > most
	}
	list := g.reverse.list(record, nil)
	return list[:min(most, len(list))], len(list) > most
}

// HasEdge reports whether the reverse index lists dependent under premise.
func (g *Graph) HasEdge(premise, dependent uint32) bool {
	if hub := g.reverse.hub(g.Owner(premise)); hub != nil {
		return hub.Contains(dependent)
	}
	_, found := slices.BinarySearch(g.reverse.list(g.Owner(premise), nil), dependent)
	return found
}
