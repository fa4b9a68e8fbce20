package checkpoint

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// Chain follows a log's hashes without applying it. The zero value is at the
// start of a log.
type Chain struct {
	Seq     uint64
	LogHash commit.Hash
	// Key is that of the engine's latest stream of its own.
	Key ed25519.PublicKey

	streams map[commit.Stream]state.Stream
	resumed bool // it knows only the streams that a checkpoint listed

	witness *Checkpoint
	verdict error
}

// Resume returns a chain that goes on from a checkpoint.
func Resume(from Checkpoint) *Chain {
	c := &Chain{Seq: from.Seq, LogHash: from.LogHash, streams: map[commit.Stream]state.Stream{}, resumed: true}
	for _, head := range from.Heads {
		c.streams[head.Stream] = state.Stream{Events: head.Events, Hash: head.Hash}
	}
	return c
}

// Add extends the chain by the log's next commit.
func (c *Chain) Add(entry *commit.Entry) error {
	h, err := commit.Decode(entry.Commit)
	if err != nil {
		return fmt.Errorf("the commit after seq %d: %w", c.Seq, err)
	}
	stream, known := c.streams[h.ID.Stream]
	if (known || !c.resumed) && (h.ID.N != stream.Events || h.Prev != stream.Hash) || c.Seq+h.Events <= c.Seq {
		return fmt.Errorf("the commit after seq %d: %w", c.Seq, state.ErrBrokenChain)
	}
	if h.Opening != nil {
		if stream.Parent = h.Opening.Parent; !entry.Foreign {
			c.Key = h.Opening.PublicKey
		}
	}
	if c.streams == nil {
		c.streams = map[commit.Stream]state.Stream{}
	}
	stream.Events, stream.Hash = h.ID.N+h.Events, commit.Sum(entry.Commit)
	c.streams[h.ID.Stream] = stream
	before := c.Seq
	c.Seq, c.LogHash = c.Seq+h.Events, state.ChainLog(c.LogHash, stream.Hash)
	if c.witness != nil && before < c.witness.Seq && c.witness.Seq <= c.Seq && !c.IsAt(c.witness) {
		c.verdict = fmt.Errorf("the log was rewritten: up to seq %d it is not what the checkpoint signed", c.witness.Seq)
	}
	return nil
}

// IsAt reports whether a checkpoint describes the log so far.
func (c *Chain) IsAt(at *Checkpoint) bool {
	return at.Seq == c.Seq && at.LogHash == c.LogHash && !slices.ContainsFunc(at.Heads, func(head Head) bool {
		stream := c.streams[head.Stream]
		return stream.Events != head.Events || stream.Hash != head.Hash
	})
}

// Expect gives the chain a checkpoint that was kept elsewhere, or nil.
func (c *Chain) Expect(witness *Checkpoint) { c.witness = witness }

// Verdict says how the whole log of an engine fails the expected checkpoint.
func (c *Chain) Verdict(origin string) error {
	switch {
	case c.witness == nil:
		return nil
	case c.witness.Origin != origin:
		return fmt.Errorf("the checkpoint is of %s, but this log is of %s", c.witness.Origin, origin)
	case c.Seq < c.witness.Seq:
		return fmt.Errorf("the log was cut short: it ends at seq %d, and the checkpoint is of seq %d", c.Seq, c.witness.Seq)
	default:
		return c.verdict
	}
}

// Vouches is Verdict for a copy of a log, which anyone could have added to. So
// its end must also have been signed by the expected checkpoint's key.
func (c *Chain) Vouches(end *Checkpoint) error {
	err := c.Verdict(end.Origin)
	if err == nil && c.witness != nil && !c.witness.Key.Equal(end.Key) {
		return errors.New("it holds the checkpoint's log, but was signed by another key; if the store was restored in between, use a newer checkpoint")
	}
	return err
}

// Checkpoint describes the log so far.
func (c *Chain) Checkpoint(origin string) Checkpoint {
	return Checkpoint{Origin: origin, Seq: c.Seq, LogHash: c.LogHash, Heads: Heads(maps.All(c.streams))}
}

// Heads lists the ends of the streams that no other continues. A stream's first
// commit holds its parent's last hash, so these stand for all the rest.
func Heads(streams iter.Seq2[commit.Stream, state.Stream]) []Head {
	continued := map[commit.EventID]bool{}
	for _, stream := range streams {
		continued[stream.Parent] = true
	}
	var heads []Head
	for id, stream := range streams {
		if !continued[commit.EventID{Stream: id, N: stream.Events}] {
			heads = append(heads, Head{id, stream.Events, stream.Hash})
		}
	}
	slices.SortFunc(heads, func(a, b Head) int { return cmp.Compare(a.Stream, b.Stream) })
	return heads
}
