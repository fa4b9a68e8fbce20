package search

import (
	"math"
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	noSlot = math.MaxUint32

	// batchSize is how many slots move into or out of a bitmap at a time.
	batchSize = 128
)

// term records where a word occurs. Most words, such as ids and numbers, occur once and need no list.
type term struct {
	list *postings
	only uint32 // the first occurrence, or noSlot

	textLength uint8
	textStart  int // in the vocabulary's text
}

// add records that the term occurs count times in slot, which is above all earlier slots.
func (t *term) add(slot, count uint32, lengths []uint32) {
	if t.list == nil {
		if t.only == noSlot && count == 1 {
			t.only = slot
			return
		}
		t.list = t.postings(lengths)
	}
	p := t.list
	p.push(slot)
	p.minLength = min(p.minLength, lengths[slot])
	if count > 1 {
		p.repeats = append(p.repeats, repeat{slot, count})
		p.maxCount = max(p.maxCount, count)
	}
}

func (t *term) postings(lengths []uint32) *postings {
	switch {
	case t.list != nil:
		return t.list
	case t.only == noSlot:
		return &postings{maxCount: 1, minLength: math.MaxUint32}
	}
	return &postings{slotSet: slotSet{tail: []uint32{t.only}}, maxCount: 1, minLength: lengths[t.only]}
}

// postings lists the documents that hold a term.
type postings struct {
	slotSet
	repeats repeats

	maxCount, minLength uint32 // together they bound the term's score
}

// repeats lists, by ascending slot, the documents that hold a term more than once.
type repeats []repeat

type repeat struct{ slot, count uint32 }

// advanceTo drops the entries below slot, and returns the term's count in slot, which must hold it.
func (r *repeats) advanceTo(slot uint32) uint32 {
	rest := *r
	if len(rest) > 0 && rest[0].slot < slot {
		// Gallop, since the target is usually near.
		reach := 1
		for reach < len(rest) && rest[reach].slot < slot {
			reach *= 2
		}
		rest = rest[sort.Search(min(reach, len(rest)), func(i int) bool { return rest[i].slot >= slot }):]
		*r = rest
	}
	if len(rest) > 0 && rest[0].slot == slot {
		return rest[0].count
	}
	return 1
}

// slotSet is an ascending set. Its newest slots wait in a slice, so a rare term never pays
// for a bitmap and a common one fills its bitmap in bulk.
type slotSet struct {
	bitmap *roaring.Bitmap // nil until tail first overflows
	tail   []uint32
}

func (s *slotSet) push(slot uint32) {
	if len(s.tail) == batchSize {
		if s.bitmap == nil {
			s.bitmap = roaring.New()
		}
		s.bitmap.AddMany(s.tail)
		s.tail = s.tail[:0]
	}
	s.tail = append(s.tail, slot)
}

func (s *slotSet) contains(slot uint32) bool {
	if len(s.tail) > 0 && slot >= s.tail[0] {
		_, found := slices.BinarySearch(s.tail, slot)
		return found
	}
	return s.bitmap != nil && s.bitmap.Contains(slot)
}

// slotReader reads a slotSet in batches.
type slotReader struct {
	batch []uint32 // the caller consumes it from the front

	inBitmap bool
	iterator roaring.ManyIntIterator
	tail     []uint32
	buffer   [batchSize]uint32
}

func (r *slotReader) reset(set slotSet) {
	r.batch, r.tail, r.inBitmap = nil, set.tail, set.bitmap != nil
	if r.inBitmap {
		r.iterator.Initialize(set.bitmap)
	}
}

// fill loads the next batch if this one is used up, and reports whether any slot remains.
func (r *slotReader) fill() bool {
	if len(r.batch) == 0 && r.inBitmap {
		r.batch = r.buffer[:r.iterator.NextMany(r.buffer[:])]
		r.inBitmap = len(r.batch) == batchSize
	}
	if len(r.batch) == 0 {
		r.batch, r.tail = r.tail, nil
	}
	return len(r.batch) > 0
}
