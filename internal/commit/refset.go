package commit

import (
	"iter"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/internal/codec"
)

// RefSet is an ordered set of versions: a bitmap for each stream that wrote
// some. Every engine can expand it without knowing the writer's numbering.
type RefSet []StreamRefs

// StreamRefs is the part of a RefSet that one stream wrote.
type StreamRefs struct {
	Stream Stream
	Ns     *roaring.Bitmap
}

// Len returns the number of members.
func (s RefSet) Len() (n uint64) {
	for _, part := range s {
		n += part.Ns.GetCardinality()
	}
	return n
}

// At returns the member of a rank, or the zero Ref if there is none.
func (s RefSet) At(rank uint64) Ref {
	for _, part := range s {
		size := part.Ns.GetCardinality()
		if rank < size {
			n, _ := part.Ns.Select(uint32(rank)) // in range, as just checked
			return Ref{part.Stream, n}
		}
		rank -= size
	}
	return Ref{}
}

// From yields the members in order, with their rank, from a given rank on.
func (s RefSet) From(first uint64) iter.Seq2[uint64, Ref] {
	return func(yield func(uint64, Ref) bool) {
		rank, skip := first, first
		for _, part := range s {
			if size := part.Ns.GetCardinality(); skip >= size {
				skip -= size
				continue
			}
			start, _ := part.Ns.Select(uint32(skip)) // in range, as just checked
			skip = 0
			members := part.Ns.Iterator()
			for members.AdvanceIfNeeded(start); members.HasNext(); rank++ {
				if !yield(rank, Ref{part.Stream, members.Next()}) {
					return
				}
			}
		}
	}
}

func writeStreamRefs(w *codec.Writer, part StreamRefs) {
	encoded, _ := part.Ns.ToBytes() // writing to memory cannot fail
	w.Fixed64(uint64(part.Stream))
	w.Bytes(encoded)
}

func readStreamRefs(r *codec.Reader) StreamRefs {
	part := StreamRefs{Stream(r.Fixed64()), roaring.New()}
	if part.Ns.UnmarshalBinary(r.Bytes()) != nil || part.Ns.Validate() != nil {
		part.Ns = roaring.New()
		r.Require(false)
	}
	return part
}
