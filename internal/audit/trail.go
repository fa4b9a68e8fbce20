// Package audit reads the history back as events, finds them through its
// indexes, and puts records together as they once were. It decides nothing
// about who may see what, and takes no lock that a writer waits for.
package audit

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
)

// Trail is the audit trail of one engine. What it remembers never changes, and
// holds no erasable text.
type Trail struct {
	engine  *engine.Engine
	readers sync.Pool
	origins sync.Map // commit.Stream to *origin
	// sets keeps the last few large cascades, which are slow to decode.
	sets    [8]atomic.Pointer[located]
	nextSet atomic.Uint32
}

// origin is the engine that wrote a stream.
type origin struct {
	stream commit.Stream
	name   string
	tokens *commit.Tokenizer // nil if they are this engine's
}

// New returns the trail of an engine.
func New(e *engine.Engine) *Trail {
	t := &Trail{engine: e}
	t.readers.New = func() any { return &Reader{trail: t, state: e.State, graph: e.State.Graph} }
	return t
}

// Reader sees the trail as it was at one moment.
type Reader struct {
	*history.Reader
	trail *Trail
	state *state.State
	graph *index.Graph

	origin  *origin
	current *located
	scratch located
	event   Event
	seqs    [128]uint64
	// excerpts are those of the events in seqs, if they were found by their topic.
	excerpts excerpts
	// moment is the last that was found, after momentOf. Reads of the past tend
	// to come in runs.
	moment   Moment
	momentOf uint64
}

// Read runs read on a trail that holds every acknowledged commit. The caller
// holds no lock.
func (t *Trail) Read(ctx context.Context, read func(*Reader) error) error {
	r := t.readers.Get().(*Reader)
	defer t.readers.Put(r)
	return t.engine.QueryHistory(ctx, func(h *history.Reader) error {
		r.Reader = h
		r.excerpts.clear()
		return read(r)
	})
}

// stream returns how much of a stream the reader sees.
func (r *Reader) stream(id commit.Stream) (state.Stream, bool, error) {
	return r.state.Streams.GetFrom(r.TableRow, id)
}

func (r *Reader) originOf(id commit.Stream) (*origin, error) {
	if r.origin != nil && r.origin.stream == id {
		return r.origin, nil
	}
	if known, ok := r.trail.origins.Load(id); ok {
		r.origin = known.(*origin)
		return r.origin, nil
	}
	stream, found, err := r.stream(id)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, r.Damaged(fmt.Errorf("stream %s is missing", id))
	}
	o := &origin{stream: id, name: stream.Origin}
	if stream.Key != nil {
		o.tokens = new(commit.NewTokenizer(*stream.Key))
	}
	r.trail.origins.Store(id, o)
	return o, nil
}

// Find returns the seq of an event, or 0 if this engine does not have it.
func (r *Reader) Find(id commit.EventID) (uint64, error) {
	if stream, _, err := r.stream(id.Stream); err != nil || id.N >= stream.Events {
		return 0, err
	}
	return r.SeqOf(id)
}

// Call returns the seqs of a call's first and last events, or zeros. Other
// engines' events may lie between them.
func (r *Reader) Call(call commit.EventID) (first, last uint64, err error) {
	stream, _, err := r.stream(call.Stream)
	// A stream's calls follow one another. Most are short, so gallop, then bisect.
	for low, high, stride := call.N, stream.Events, uint64(0); err == nil && low < high; stride = min(2*stride+1, 1<<62) {
		probe := commit.EventID{Stream: call.Stream, N: low + min(stride, (high-low)/2)}
		seq, err := r.SeqOf(probe)
		if err != nil {
			return 0, 0, err
		}
		stored, err := r.PeekCommit(seq)
		if err != nil {
			return 0, 0, err
		}
		if stored.Call != call.N {
			high = stored.ID.N
			continue
		}
		if low, last = stored.ID.N+stored.Events, stored.End(); first == 0 {
			first = seq
		}
	}
	return first, last, err
}
