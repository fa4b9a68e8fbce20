package meshwire

import (
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

// Beat is what an engine tells its peers now and then.
type Beat struct {
	// Holds is how many events it has durably applied of each stream, with any
	// erasure among them finished.
	Holds map[commit.Stream]Holding
	// Wants asks the origins of some events to publish them again.
	Wants []Range
}

// Holding is how much of one stream an engine has.
type Holding struct {
	Events uint64
	// Own says that the engine is the stream's origin.
	Own bool
}

// Encode encodes the beat.
func (b *Beat) Encode() []byte {
	var w codec.Writer
	w.Count(len(b.Holds))
	for stream, holding := range b.Holds {
		commit.WriteEventID(&w, commit.EventID{Stream: stream, N: holding.Events})
		w.Bool(holding.Own)
	}
	codec.WriteList(&w, b.Wants, func(w *codec.Writer, want Range) {
		commit.WriteEventID(w, commit.EventID{Stream: want.Stream, N: want.First})
		w.Uint(want.End)
	})
	return w
}

// DecodeBeat is the inverse of Encode.
func DecodeBeat(body []byte) (*Beat, error) {
	r := codec.NewReader(body)
	b := &Beat{Holds: map[commit.Stream]Holding{}}
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		end := commit.ReadEventID(&r)
		b.Holds[end.Stream] = Holding{end.N, r.Bool()}
	}
	b.Wants = codec.ReadList(&r, func(r *codec.Reader) Range {
		first := commit.ReadEventID(r)
		return Range{first.Stream, first.N, r.Uint()}
	})
	return b, r.Done()
}

// Lacks counts the events that other holds and b does not.
func (b *Beat) Lacks(other *Beat) (events uint64) {
	for stream, holding := range other.Holds {
		if held := b.Holds[stream].Events; held < holding.Events {
			events += holding.Events - held
		}
	}
	return events
}
