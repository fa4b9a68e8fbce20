package engine

import (
	"context"
	"slices"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// Outgoing is a commit as other engines may have it.
type Outgoing struct {
	Entry  commit.Entry
	Header *commit.Header
}

// travels reports whether an operation's text may leave the engine.
func travels(op *commit.Op) bool { return !op.Home && (!op.Kind.IsLocal() || op.Kind.IsAdmission()) }

// WrittenAfter returns some of the durable commits that this engine wrote after
// a seq, and the seq to go on from.
func (e *Engine) WrittenAfter(seq uint64) (commits []Outgoing, next uint64, err error) {
	entries, next := e.unfiledAfter(seq)
	if next == seq {
		c := e.logAfter(seq)
		c.wants, c.localOnly = travels, true
		items, err := c.next()
		if err != nil {
			return nil, seq, err
		}
		for _, item := range items {
			entries = append(entries, item.Entry)
		}
		next = c.seq
	}
	commits, err = outgoing(slices.DeleteFunc(entries, func(entry commit.Entry) bool { return entry.Foreign }))
	return commits, next, err
}

// unfiledAfter returns the commits after a seq if memory still has them, so that
// a death need not wait to be filed before it is published.
func (e *Engine) unfiledAfter(seq uint64) (entries []commit.Entry, next uint64) {
	visible := e.State.Graph.Visible()
	e.mu.RLock()
	defer e.mu.RUnlock()
	next, size := seq, 0
	for _, q := range e.pending {
		if q.ticket.seq <= seq {
			continue
		}
		for _, logged := range q.unit.Commits {
			if q.ticket.seq > visible || logged.Seq > next+1 || size > chunkBytes {
				return entries, next
			}
			if logged.Seq == next+1 {
				entries, next, size = append(entries, logged.Entry), next+logged.Events, size+logged.Entry.Size()
			}
		}
	}
	return entries, next
}

// outgoing decodes the headers of some entries, and drops the texts that stay home.
func outgoing(entries []commit.Entry) ([]Outgoing, error) {
	commits := make([]Outgoing, len(entries))
	for i, entry := range entries {
		c, err := commit.Decode(entry.Commit)
		if err != nil {
			return nil, err
		}
		if entry.Size() > len(entry.Commit) {
			ops, err := c.Ops()
			if err != nil {
				return nil, err
			}
			entry.Texts = slices.Clone(entry.Texts)
			for op := range entry.Texts {
				if !travels(&ops[op]) {
					entry.Texts[op] = nil
				}
			}
		}
		commits[i] = Outgoing{entry, &c.Header}
	}
	return commits, nil
}

// WrittenIn returns the first few commits of a stream from one event up to
// another, or none unless the stream is this engine's.
func (e *Engine) WrittenIn(ctx context.Context, stream commit.Stream, first, end uint64) ([]Outgoing, error) {
	if held, _ := e.Holding(stream); held.Origin != e.Identity.Origin {
		return nil, nil
	}
	entries, err := e.Entries(ctx, commit.EventID{Stream: stream, N: first}, chunkBytes)
	if err != nil {
		return nil, err
	}
	commits, err := outgoing(entries)
	return slices.DeleteFunc(commits, func(c Outgoing) bool { return c.Header.ID.N >= end }), err
}

// Holding returns how much of a stream the engine has applied, and whether any
// version is waiting outside the graph.
func (e *Engine) Holding(id commit.Stream) (stream state.Stream, waiting bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	stream, _ = e.State.Streams.Get(id)
	return stream, e.State.Census.Waiting > 0
}

// FirstUnderNewKey returns a stream opened with the engine's present signing
// key, and whether it has also had another.
func (e *Engine) FirstUnderNewKey(ctx context.Context) (first commit.Stream, rekeyed bool, err error) {
	err = e.Read(ctx, func(int64) error {
		for id, stream := range e.State.Streams.All() {
			switch {
			case stream.Origin != e.Identity.Origin:
			case !stream.PublicKey.Equal(e.State.Identity.PublicKey):
				rekeyed = true
			case first == 0 || id < first:
				first = id
			}
		}
		return nil
	})
	return first, rekeyed && first != 0, err
}

// LastDeath returns the seq that ends the last change, durable or not, in which
// a version died.
func (e *Engine) LastDeath() uint64 { return e.lastDeath.Load() }

// Deaths receives after LastDeath has moved. It is for one listener.
func (e *Engine) Deaths() <-chan struct{} { return e.deaths }

// WithdrawErased passes to withdraw those of this engine's commits that have
// lost a text to an erasure since it last succeeded.
func (e *Engine) WithdrawErased(withdraw func([]commit.EventID) error) error {
	scrubbed, err := e.History.Unwithdrawn()
	if scrubbed == nil {
		return err
	}
	commits, err := scrubbed.Commits(travels)
	if err != nil {
		return err
	}
	commits = slices.DeleteFunc(commits, func(id commit.EventID) bool {
		stream, _ := e.Holding(id.Stream)
		return stream.Origin != e.Identity.Origin
	})
	if err := withdraw(commits); err != nil {
		return err
	}
	e.follower.mu.Lock()
	defer e.follower.mu.Unlock()
	return scrubbed.Unmark()
}
