package engine

import (
	"cmp"
	"context"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
)

// chunkBytes is about how much of the log is fetched at a time. The history is
// held only for that long, whatever becomes of the chunk.
const chunkBytes = 1 << 20

// cursor reads the durable log in chunks.
type cursor struct {
	engine *Engine
	// seq is the last event that has been read, and end the last to read.
	seq, end uint64
	// wants picks the texts to fetch, and is nil for none.
	wants     func(*commit.Op) bool
	localOnly bool // wants no text of a commit from elsewhere
}

// logAfter returns a cursor on all that is visible after a seq.
func (e *Engine) logAfter(seq uint64) *cursor {
	return &cursor{engine: e, seq: seq, end: e.State.Graph.Visible()}
}

// each passes the rest of the log to visit, a chunk at a time.
func (c *cursor) each(ctx context.Context, visit func([]bundle.Item) error) (err error) {
	for err == nil && c.seq < c.end {
		var items []bundle.Item
		if items, err = c.next(); err == nil {
			err = cmp.Or(visit(items), ctx.Err())
		}
	}
	return err
}

func (c *cursor) next() (items []bundle.Item, err error) {
	end := c.end // it may move past what this reader holds
	err = c.engine.ReadHistory(func(r *history.Reader) error {
		for size := 0; size < chunkBytes && c.seq < end; {
			stored, err := r.CommitAt(c.seq + 1)
			if err != nil {
				return err
			}
			entry, err := c.withTexts(r, stored)
			if err != nil {
				return err
			}
			c.seq, size = stored.End(), size+entry.Size()
			items = append(items, bundle.Item{Entry: entry, Time: stored.UnitTime, EndsUnit: c.seq == stored.UnitEnd})
			c.end = max(c.end, stored.UnitEnd)
		}
		return nil
	})
	return items, err
}

// withTexts leaves out the text of what is erased, scrubbed or not, and then
// moves the end past that erasure: a log that stopped short of it would have
// lost a text for no reason that it shows.
func (c *cursor) withTexts(r *history.Reader, stored *history.Stored) (commit.Entry, error) {
	if c.wants == nil || c.localOnly && stored.Entry.Foreign {
		return stored.Entry, nil
	}
	g := c.engine.State.Graph
	var failure error
	named := 0 // texts of effects and sessions, which have no head to ask
	entry, err := r.AddTexts(g, stored, func(op *commit.Op) bool {
		switch {
		case !c.wants(op):
			return false
		case op.Kind.NamesRecord():
			erased, err := c.erasedAt(r, stored, op)
			c.end, failure = max(c.end, erased), cmp.Or(failure, err)
			return erased == 0
		}
		named++
		through, err := r.Unscrubbed(history.TopicOf(g, op))
		failure = cmp.Or(failure, err)
		return through < stored.Seq
	})
	if err = cmp.Or(err, failure); err == nil && named > 0 && lacksNamedText(stored, &entry) {
		c.end = max(c.end, g.Visible())
	}
	return entry, err
}

// erasedAt returns the seq of the erasure that took an operation's text, or 0 if
// none is visible.
func (c *cursor) erasedAt(r *history.Reader, stored *history.Stored, op *commit.Op) (uint64, error) {
	head, _ := c.engine.State.Graph.Read(op.ID)
	if head == nil {
		return 0, nil
	}
	erasure, err := r.ErasureOf(c.engine.State, head, stored, op)
	if erasure == nil {
		return 0, err
	}
	return erasure.Seq, nil
}

func lacksNamedText(stored *history.Stored, entry *commit.Entry) bool {
	ops, _ := stored.Ops() // they have just been decoded
	for i := range ops {
		if ops[i].HasText() && !ops[i].Kind.NamesRecord() && entry.Text(i) == nil && entry.Withheld>>i&1 == 0 {
			return true
		}
	}
	return false
}
