package audit

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
)

// Span is the seqs from First to Last, in that order or, if Back, the reverse.
type Span struct {
	First, Last uint64
	Back        bool
}

func (s Span) empty() bool { return s.First > s.Last }

func (s Span) within(first, last uint64) Span {
	return Span{max(s.First, first), min(s.Last, last), s.Back}
}

// next returns the seq that comes first in the span's order.
func (s Span) next() uint64 {
	if s.Back {
		return s.Last
	}
	return s.First
}

// Past returns what is left of the span once seq, which is not 0, is behind.
func (s Span) Past(seq uint64) Span {
	if s.Back {
		return s.within(s.First, seq-1)
	}
	return s.within(seq+1, s.Last)
}

// chunk returns the part of the span that is in a chunk of postings.
func (s Span) chunk(chunk uint64) Span {
	return s.within(chunk*history.ChunkSize, (chunk+1)*history.ChunkSize-1)
}

// Selection finds the events that match a filter, a page at a time.
type Selection struct {
	reader  *Reader
	filter  *Filter
	rest    Span // not yet looked at
	clauses []clause
	// local is where this engine's own events of the filter's dates lie.
	local Span
	// chunk is the part of rest that candidates covers.
	chunk      Span
	candidates *roaring.Bitmap
}

// Select starts a selection within a span.
func (r *Reader) Select(f *Filter, span Span) (s Selection, err error) {
	s = Selection{reader: r, filter: f, rest: span.within(1, r.Last()), chunk: Span{First: 1}}
	if f.Topic != (state.Topic{}) {
		return s, nil
	}
	if f.Call != (commit.EventID{}) {
		first, last, err := r.Call(f.Call)
		if s.rest = s.rest.within(first, last); err != nil {
			return s, err
		}
	}
	if s.clauses = f.clauses(); f.dated() {
		before, err := r.SeqAt(f.Start - 1)
		if err != nil {
			return s, err
		}
		s.local.First = before + 1
		s.local.Last, err = r.SeqAt(f.end())
		return s, err
	}
	return s, nil
}

// More reports whether any of the span is yet to be looked at.
func (s *Selection) More() bool { return !s.rest.empty() }

// Take looks at the next few candidates, no more than limit, and passes those
// that match to add, with how many may follow, that one included. Whichever way
// the span runs they come oldest first, as the log is read fastest so. add may
// read other events.
func (s *Selection) Take(limit int, add func(e *Event, atMost int) error) error {
	buffer := &s.reader.seqs
	seqs, err := s.next(buffer[:0:min(limit, len(buffer))])
	if s.rest.Back {
		slices.Reverse(seqs)
	}
	for i := 0; err == nil && i < len(seqs); i++ {
		var e *Event
		if e, err = s.reader.Event(seqs[i]); err == nil && s.filter.matches(e) {
			err = add(e, len(seqs)-i)
		}
	}
	return err
}

// next fills seqs, as far as it can, with candidates in the span's order.
func (s *Selection) next(seqs []uint64) (_ []uint64, err error) {
	searched := s.rest
	switch {
	case s.filter.Topic != state.Topic{}:
		seqs, err = s.reader.filed(s.filter.Topic, s.rest, seqs)
	case s.clauses == nil && !s.filter.dated():
		for rest := s.rest; len(seqs) < cap(seqs) && !rest.empty(); rest = rest.Past(rest.next()) {
			seqs = append(seqs, rest.next())
		}
	default:
		if searched = s.rest.within(s.chunk.First, s.chunk.Last); searched.empty() {
			return nil, s.loadChunk()
		}
		seqs = members(s.candidates, searched, seqs)
	}
	switch {
	case len(seqs) == cap(seqs):
		s.rest = s.rest.Past(seqs[len(seqs)-1])
	case searched.Back:
		s.rest = s.rest.Past(searched.First)
	default:
		s.rest = s.rest.Past(searched.Last)
	}
	return seqs, err
}

func (r *Reader) filed(topic state.Topic, span Span, seqs []uint64) ([]uint64, error) {
	if topic.Record != 0 {
		if head := r.Head(topic.Record); head.Ordinal == 1 && r.untouched(head) {
			if !span.within(head.Since, head.Since).empty() {
				seqs = append(seqs, head.Since)
			}
			return seqs, nil
		}
	}
	r.excerpts.clear()
	add := func(filed history.Filed) bool {
		if filed.Seq < span.First || filed.Seq > span.Last {
			return false
		}
		seqs = append(seqs, filed.Seq)
		r.excerpts.add(&filed)
		return len(seqs) < cap(seqs)
	}
	var err error
	if span.Back {
		err = r.FilingsBack(topic, span.Last, add)
	} else {
		err = r.Filings(topic, span.First, add)
	}
	return seqs, err
}

// members fills seqs from the part of a chunk's bitmap that is in a span, and
// removes the rest of the chunk from the bitmap.
func members(chunk *roaring.Bitmap, span Span, seqs []uint64) []uint64 {
	base := history.ChunkOf(span.First) * history.ChunkSize
	chunk.RemoveRange(0, span.First-base)
	chunk.RemoveRange(span.Last-base+1, history.ChunkSize)
	var iter roaring.IntIterable
	if span.Back {
		iter = chunk.ReverseIterator()
	} else {
		iter = chunk.Iterator()
	}
	for len(seqs) < cap(seqs) && iter.HasNext() {
		seqs = append(seqs, base+uint64(iter.Next()))
	}
	return seqs
}

// loadChunk finds the candidates in the next chunk, or skips ahead to the first
// chunk that could have any.
func (s *Selection) loadChunk() (err error) {
	chunk := history.ChunkOf(s.rest.next())
	s.chunk, s.candidates = s.rest.chunk(chunk), nil
	if f := s.filter; f.dated() {
		if s.candidates, err = s.reader.Arrivals(chunk, f.Start, f.end()); err != nil {
			return err
		}
		if local := s.local.chunk(chunk); !local.empty() {
			s.candidates.AddRange(local.First%history.ChunkSize, local.Last%history.ChunkSize+1)
		}
	}
	for _, clause := range s.clauses {
		if s.candidates != nil && s.candidates.IsEmpty() {
			break
		}
		events, err := s.reader.union(clause, chunk)
		switch {
		case err != nil:
			return err
		case events.IsEmpty():
			s.candidates = events
			return s.skip(clause, chunk)
		case s.candidates == nil:
			s.candidates = events
		default:
			s.candidates.And(events)
		}
	}
	return nil
}

func (r *Reader) union(c clause, chunk uint64) (*roaring.Bitmap, error) {
	union := roaring.New()
	for i, term := range c {
		events, err := r.Postings(term, chunk)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			union = events
		} else {
			union.Or(events)
		}
	}
	return union, nil
}

// skip leaves behind the chunks that have no term of a clause.
func (s *Selection) skip(c clause, from uint64) error {
	var chunks []uint64
	for _, term := range c {
		chunk, found, err := s.reader.NearestChunk(term, from, s.rest.Back)
		if err != nil {
			return err
		}
		if found && chunk != from {
			chunks = append(chunks, chunk)
		}
	}
	switch {
	case chunks == nil:
		s.rest.First = s.rest.Last + 1
	case s.rest.Back:
		s.rest = s.rest.within(s.rest.First, (slices.Max(chunks)+1)*history.ChunkSize-1)
	default:
		s.rest = s.rest.within(slices.Min(chunks)*history.ChunkSize, s.rest.Last)
	}
	return nil
}

// HasLane reports whether any event is known to be in a lane.
func (r *Reader) HasLane(lane string) bool {
	_, found, _ := r.NearestChunk(history.Term{Field: history.ByLane, Value: lane}, 0, false)
	return found
}
