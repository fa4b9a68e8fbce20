// Package search is an in-memory BM25 index. It does no I/O and knows nothing of the store.
//
// Text is folded for case and accents, English is stemmed, and scripts written without spaces
// match by substring. A query has no syntax: it is plain words, any of which may match.
//
// Each document takes the next slot, so postings only ever grow at their end. Withholding or
// removing a document only marks its slot; queries discount marked slots, and compaction
// reclaims the removed ones.
package search

import (
	"sync"

	"github.com/RoaringBitmap/roaring/v2"
)

// Doc is one version of a record.
type Doc struct {
	Num         uint32
	Lane, Scope uint32 // assigned by the caller; Scope 0 is unscoped
	Text        []string
	Withheld    bool // never a hit, but reported when it matches
}

// Index is a set of searchable documents. Searches may run concurrently with each other;
// every other method needs the index to itself.
type Index struct {
	slotOf   slotMap         // of valid and withheld documents
	docs     []docInfo       // by slot
	lengths  []uint32        // by slot, in words; apart from docs because scoring reads nothing else
	invalid  *roaring.Bitmap // withheld and removed slots
	withheld *roaring.Bitmap
	lanes    groups[uint32]
	places   groups[place]

	valid       totals
	removedDocs int

	vocabulary *vocabulary
	tokenizers *sync.Pool // of *tokenizer, whose caches hold this vocabulary's ids
}

type docInfo struct {
	num, lane, scope uint32
	state            docState
}

type docState uint8

const (
	stateValid docState = iota
	stateWithheld
	stateRemoved
)

// New returns an empty index.
func New() *Index {
	vocabulary := newVocabulary()
	return &Index{
		slotOf:     slotMap{},
		invalid:    roaring.New(),
		withheld:   roaring.New(),
		lanes:      groups[uint32]{},
		places:     groups[place]{},
		vocabulary: vocabulary,
		tokenizers: &sync.Pool{New: func() any { return &tokenizer{vocabulary: vocabulary} }},
	}
}

// Add indexes docs, on all cores if there are many. A Num that is already present is replaced.
func (x *Index) Add(docs []Doc) {
	first := uint32(len(x.docs))
	x.docs = reserve(x.docs, len(docs))
	x.indexText(docs)
	for i, doc := range docs {
		x.Remove(doc.Num)
		x.admit(first+uint32(i), docInfo{num: doc.Num, lane: doc.Lane, scope: doc.Scope}, doc.Withheld)
	}
}

// admit registers the next slot, whose length is already known.
func (x *Index) admit(slot uint32, info docInfo, withheld bool) {
	x.slotOf.set(info.num, slot)
	x.docs = append(x.docs, info)
	size := totals{1, int(x.lengths[slot])}
	x.valid.add(size)
	for _, g := range x.groupsOf(info) {
		g.slots.Add(slot)
		g.valid.add(size)
	}
	if withheld {
		x.Withhold(info.num)
	}
}

// Withhold stops a document from being a hit, and has it reported as withheld instead.
// An unknown num is ignored.
func (x *Index) Withhold(num uint32) {
	if slot, ok := x.slotOf.get(num); ok {
		x.invalidate(slot, stateWithheld)
		x.withheld.Add(slot)
	}
}

// Remove makes a document match nothing, in constant time. A later Tidy reclaims its memory.
// An unknown num is ignored.
func (x *Index) Remove(num uint32) {
	if slot, ok := x.slotOf.get(num); ok {
		x.invalidate(slot, stateRemoved)
		x.withheld.Remove(slot)
		x.slotOf.remove(num)
		x.removedDocs++
	}
}

func (x *Index) invalidate(slot uint32, state docState) {
	if x.docs[slot].state == stateValid {
		loss := totals{-1, -int(x.lengths[slot])}
		x.valid.add(loss)
		for _, g := range x.groupsOf(x.docs[slot]) {
			g.valid.add(loss)
		}
		x.invalid.Add(slot)
	}
	x.docs[slot].state = state
}

func (x *Index) groupsOf(info docInfo) [2]*group {
	return [...]*group{x.lanes.of(info.lane), x.places.of(place{info.lane, info.scope})}
}
