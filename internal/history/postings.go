package history

import (
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// KindTerm and ScopeTerm return the terms for values that are not text.
func KindTerm(kind commit.Kind) Term { return Term{ByKind, string([]byte{byte(kind)})} }

func ScopeTerm(scope commit.Token) Term { return Term{ByScope, string(scope[:])} }

// facetChunk is the events with the same facets in one chunk of seqs.
type facetChunk struct {
	facets state.Facets
	chunk  uint64
}

// eventsByFacets groups the batch's events. The bitmaps hold the low bits of seqs.
func (b *batch) eventsByFacets() map[facetChunk]*roaring.Bitmap {
	groups := map[facetChunk]*roaring.Bitmap{}
	var last facetChunk
	var events *roaring.Bitmap
	add := func(facets *state.Facets, seq uint64) {
		if events == nil || last.chunk != seq>>chunkBits || last.facets != *facets {
			last = facetChunk{*facets, seq >> chunkBits}
			if events = groups[last]; events == nil {
				events = roaring.New()
				groups[last] = events
			}
		}
		events.Add(uint32(seq % (1 << chunkBits)))
	}
	for _, unit := range b.units {
		for i := range unit.Filings {
			add(unit.Filings[i].Facets, unit.Filings[i].Seq)
		}
		for _, sweep := range unit.Sweeps {
			for i, head := range sweep.Heads {
				facets := *sweep.Facets
				if head != nil {
					facets.Lane, facets.Scope = head.Lane(), head.ScopeToken()
				}
				add(&facets, sweep.Seq+uint64(i))
				if head == nil || sweep.Fatal {
					continue
				}
				// If the id was made twice, the event may be about a version from elsewhere.
				for _, rival := range head.Notes().Rivals {
					facets.Lane, facets.Scope = rival.Lane, rival.Scope
					add(&facets, sweep.Seq+uint64(i))
				}
			}
		}
	}
	return groups
}

// termChunk is the events with one term in one chunk of seqs.
type termChunk struct {
	term  Term
	chunk uint64
}

// addPostings adds the batch's events to the bitmap of each of their terms.
func (b *batch) addPostings(added map[termChunk]*roaring.Bitmap) {
	for group, events := range b.eventsByFacets() {
		f := group.facets
		for _, term := range [...]Term{KindTerm(f.Kind), {ByLane, f.Lane}, ScopeTerm(f.Scope), {ByProfile, f.Profile}, {BySource, f.Source}} {
			if bitmap := added[termChunk{term, group.chunk}]; bitmap != nil {
				bitmap.Or(events)
			} else if term.Value != "" {
				added[termChunk{term, group.chunk}] = events.Clone()
			}
		}
	}
}

// postings writes the bitmaps that gained events.
func (b *batch) postings(d *DB, put sink) error {
	added := map[termChunk]*roaring.Bitmap{}
	b.addPostings(added)
	rows := map[string][]byte{}
	err := d.Read(func(r *Reader) (err error) {
		for at, events := range added {
			if at.chunk <= b.before.Seq>>chunkBits {
				stored, err := r.Postings(at.term, at.chunk)
				if err != nil {
					return err
				}
				events.Or(stored)
			}
			events.RunOptimize()
			if rows[string(key{}.term(at.term).u64(at.chunk))], err = events.ToBytes(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return putSorted(put, rows)
}

// Postings returns the low bits of the seqs in one chunk that have a term.
func (r *Reader) Postings(term Term, chunk uint64) (*roaring.Bitmap, error) {
	r.key = r.key.term(term).u64(chunk)
	value, found, err := r.get(r.key)
	events := roaring.New()
	// Pebble has checked the bytes, and Validate takes time quadratic in the runs.
	if found && events.UnmarshalBinary(value) != nil {
		return nil, r.db.damaged(codec.ErrMalformed)
	}
	return events, err
}

// NearestChunk returns the first chunk that has a term, looking from a chunk on
// or from it back.
func (r *Reader) NearestChunk(term Term, from uint64, back bool) (chunk uint64, found bool, err error) {
	scan := r.scan
	if back {
		scan, from = r.scanBack, from+1
	}
	r.key = r.key.term(term).u64(from)
	err = scan(r.key[:len(r.key)-8], r.key, func(k key, _ []byte) (bool, error) {
		chunk, found = k.lastU64(), true
		return false, nil
	})
	return chunk, found, err
}
