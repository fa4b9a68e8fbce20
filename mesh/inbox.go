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
}

func (a *arrival) size() (bytes int) {
	for i := range a.Entries {
		bytes += a.Entries[i].Size()
	}
	return bytes
}

// run is consecutive commits of one stream, each with the frame it came in.
type run struct {
	entries []commit.Entry
	frames  []*meshwire.Frame
}

// inbox puts each stream's frames in order, and holds back part of an atomic
// change until the rest has come.
type inbox struct {
	streams map[commit.Stream]*queue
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
	stream := a.Range().Stream
	if in.count++; in.streams[stream] == nil {
		in.streams[stream] = &queue{order: in.count}
	}
	in.streams[stream].ahead = append(in.streams[stream].ahead, a)
}

func (in *inbox) reset(stream commit.Stream) { delete(in.streams, stream) }

// settled reports whether no part of a change is held back. A frame beyond a
// gap does not count: heartbeats would have it published again.
func (in *inbox) settled() bool {
	for _, q := range in.streams {
		if len(q.partial.entries) > 0 {
			return false
		}
	}
	return true
}

// ready takes out the whole changes that follow on from what the store holds.
func (in *inbox) ready(held func(commit.Stream) uint64) []*run {
	var runs []*run
	streams := slices.SortedFunc(maps.Keys(in.streams), func(a, b commit.Stream) int {
		return cmp.Compare(in.streams[a].order, in.streams[b].order)
	})
	for _, stream := range streams {
		q := in.streams[stream]
		if events := held(stream); events >= q.next {
			q.next, q.partial = events, run{}
		}
		if whole := q.take(); len(whole.entries) > 0 {
			runs = append(runs, whole)
		}
		if len(q.ahead)+len(q.partial.entries) == 0 {
			delete(in.streams, stream)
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
			kept, size = append(kept, a), size+a.size()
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
		q.next = max(q.next, header.ID.N+header.Events)
	}
}

// gaps lists what is missing before the frames that are waiting.
func (in *inbox) gaps() []meshwire.Range {
	var gaps []meshwire.Range
	for stream, q := range in.streams {
		if len(q.ahead) == 0 {
			continue
		}
		end := q.ahead[0].Range().First
		if q.ahead[0].textless {
			end = q.ahead[0].Range().End
		}
		gaps = append(gaps, meshwire.Range{Stream: stream, First: q.next, End: end})
	}
	return gaps
}

// reached returns the event after the last that has arrived in order.
func (in *inbox) reached(stream commit.Stream, held uint64) uint64 {
	if q := in.streams[stream]; q != nil {
		return max(q.next, held)
	}
	return held
}

// waiting lists the frames beyond a gap. q may be nil.
func (q *queue) waiting() []*arrival {
	if q == nil {
		return nil
	}
	return q.ahead
}
