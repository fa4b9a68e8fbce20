package mesh

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/meshwire"
)

const (
	// textPatience is how long a frame waits for its origin to publish lost texts
	// again. Then it is merged without them, since deaths may be waiting behind it.
	textPatience = 10 * time.Second
	// aheadBytes bounds what one stream keeps from beyond a gap. What is dropped
	// is asked for again.
	aheadBytes = 64 << 20
)

// arrival is a frame that has yet to be merged.
type arrival struct {
	*meshwire.Frame
	time     time.Time
	textless bool
	size     int
}

// source is a stream as one sender signs it. A forger's frames so wait apart
// from the real ones, and are rejected without them.
type source struct {
	stream         commit.Stream
	origin, signer string
}

func sourceOf(frame *meshwire.Frame) source {
	return source{frame.Range().Stream, frame.Origin, string(frame.Signer)}
}

// run is consecutive commits of one stream, each with the frame it came in.
type run struct {
	entries []commit.Entry
	frames  []*meshwire.Frame
	// ends are the lengths at which the run holds only whole changes.
	ends []int
}

// split cuts the run into whole changes, about a frame at a time.
func (r *run) split() (pieces []*run) {
	start := 0
	for i, end := range r.ends {
		if i+1 == len(r.ends) || r.frames[r.ends[i+1]-1] != r.frames[end-1] {
			pieces, start = append(pieces, &run{entries: r.entries[start:end], frames: r.frames[start:end]}), end
		}
	}
	return pieces
}

// inbox puts each stream's frames in order, and holds back part of an atomic
// change until the rest has come.
type inbox struct {
	streams map[source]*queue
	count   uint64 // of arrivals
}

type queue struct {
	order uint64 // streams are merged as they were heard of, so premises mostly come first
	next  uint64 // the event after those merged and those in partial
	// partial is the start of an atomic change.
	partial run
	ahead   []*arrival
}

func (in *inbox) add(a *arrival) {
	for i := range a.Entries {
		a.size += a.Entries[i].Size()
	}
	from := sourceOf(a.Frame)
	if in.count++; in.streams[from] == nil {
		in.streams[from] = &queue{order: in.count}
	}
	in.streams[from].ahead = append(in.streams[from].ahead, a)
}

// ready takes out the whole changes that follow on from what the store holds.
func (in *inbox) ready(held func(commit.Stream) uint64) []*run {
	var runs []*run
	sources := slices.SortedFunc(maps.Keys(in.streams), func(a, b source) int {
		return cmp.Compare(in.streams[a].order, in.streams[b].order)
	})
	for _, from := range sources {
		q := in.streams[from]
		if events := held(from.stream); events >= q.next {
			q.next, q.partial = events, run{}
		}
		if whole := q.take(); len(whole.entries) > 0 {
			runs = append(runs, whole)
		}
		if len(q.ahead)+len(q.partial.entries) == 0 {
			delete(in.streams, from)
		}
	}
	return runs
}

func (q *queue) take() *run {
	slices.SortStableFunc(q.ahead, func(a, b *arrival) int { return cmp.Compare(a.Range().First, b.Range().First) })
	whole := new(run)
	var kept []*arrival
	size := 0
	for _, a := range q.ahead {
		events := a.Range()
		switch {
		case a.textless && events.End <= q.next:
		case events.First <= q.next && (!a.textless || time.Since(a.time) > textPatience):
			q.append(a.Frame, whole)
		case size < aheadBytes:
			kept, size = append(kept, a), size+a.size
		}
	}
	q.ahead = slices.DeleteFunc(kept, func(a *arrival) bool { return a.Range().End <= q.next })
	return whole
}

// append moves a frame's commits through partial to whole.
func (q *queue) append(frame *meshwire.Frame, whole *run) {
	for i, entry := range frame.Entries {
		header := &frame.Headers[i]
		if header.ID.N < q.next && len(q.partial.entries) > 0 {
			continue
		}
		// A repeat is passed on, since it may bring a text that was missing.
		q.partial.entries, q.partial.frames = append(q.partial.entries, entry), append(q.partial.frames, frame)
		if repeat := header.ID.N < q.next; repeat || !header.More {
			whole.entries, whole.frames = append(whole.entries, q.partial.entries...), append(whole.frames, q.partial.frames...)
			q.partial = run{}
		}
		if !header.More {
			whole.ends = append(whole.ends, len(whole.entries))
		}
		q.next = max(q.next, header.ID.N+header.Events)
	}
}

// gaps lists what is missing before the frames that are waiting.
func (in *inbox) gaps() []meshwire.Range {
	var gaps []meshwire.Range
	for from, q := range in.streams {
		if len(q.ahead) == 0 {
			continue
		}
		end := q.ahead[0].Range().First
		if q.ahead[0].textless {
			end = q.ahead[0].Range().End
		}
		gaps = append(gaps, meshwire.Range{Stream: from.stream, First: q.next, End: end})
	}
	return gaps
}

// reached returns the event after the last that has arrived in order, and
// whether any frame waits beyond a gap.
func (in *inbox) reached(stream commit.Stream, held uint64) (next uint64, gap bool) {
	for from, q := range in.streams {
		if from.stream == stream {
			held, gap = max(held, q.next), gap || len(q.ahead) > 0
		}
	}
	return held, gap
}
