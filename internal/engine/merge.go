package engine

import (
	"context"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
)

// Merged is what a merge brought.
type Merged struct {
	// Commits and Events count what was new, and Repeats the commits that were not.
	Commits, Repeats int
	Events           uint64
	// Versions counts those that entered the graph, perhaps after a wait.
	Versions    int
	Invalidated int
}

// RejectedError reports a commit from elsewhere that cannot be merged. It may
// wrap [state.ErrGap] or [state.ErrBrokenChain].
type RejectedError struct{ Err error }

func (e *RejectedError) Error() string { return e.Err.Error() }
func (e *RejectedError) Unwrap() error { return e.Err }

// Merge applies other engines' commits as one atomic change, by the rules of
// [state.Txn.Merge]. It returns once they are durable, and any text that they
// erase is gone. If they change anything, then, unless nil, runs last in the
// same transaction: it may log more, refuse, or return [Discard].
func (e *Engine) Merge(ctx context.Context, actor commit.Actor, entries []commit.Entry, then func(*state.Txn, Merged) error) (Merged, error) {
	var merged Merged
	scrubs := false
	err := e.Write(ctx, actor, func(tx *state.Txn) (err error) {
		if merged, err = merge(ctx, tx, entries); err == nil && then != nil && !tx.Empty() {
			err = then(tx, merged)
		}
		scrubs = err == nil && tx.Scrubs()
		return err
	})
	if err == nil && scrubs {
		err = e.Scrub(ctx)
	}
	return merged, err
}

func merge(ctx context.Context, tx *state.Txn, entries []commit.Entry) (merged Merged, err error) {
	versions, reserved := tx.Graph.Versions(), false
	for i, entry := range entries {
		if err := ctx.Err(); err != nil {
			return merged, err
		}
		events, err := tx.Merge(entry)
		if err != nil {
			return merged, &RejectedError{err}
		}
		if events == 0 {
			merged.Repeats++
			continue
		}
		merged.Commits, merged.Events = merged.Commits+1, merged.Events+events
		if !reserved {
			reserved = true
			tx.Reserve(countTexts(entries[i+1:]))
		}
	}
	err = tx.Settle()
	merged.Versions, merged.Invalidated = int(tx.Graph.Versions()-versions), tx.Invalidated
	return merged, err
}

func countTexts(entries []commit.Entry) (count int) {
	for i := range entries {
		count += len(entries[i].Texts)
	}
	return count
}

// Entries returns durable commits of a stream as another engine should get
// them, from the one that holds an event on: about maxBytes of them, and none if
// the stream has not got that far. They lack erased and home-lane text, and the
// stream's first has its token key.
func (e *Engine) Entries(ctx context.Context, from commit.EventID, maxBytes int) (entries []commit.Entry, err error) {
	var stream state.Stream
	err = e.Read(ctx, func(int64) error {
		stream, _ = e.State.Streams.Get(from.Stream)
		return nil
	})
	if err != nil || from.N >= stream.Events {
		return nil, err
	}
	texts := cursor{engine: e, wants: func(op *commit.Op) bool { return !op.Home }}
	err = e.ReadHistory(func(r *history.Reader) error {
		for size := 0; from.N < stream.Events && (size == 0 || size < maxBytes); {
			seq, err := r.SeqOf(from)
			if err != nil {
				return err
			}
			stored, err := r.CommitAt(seq)
			if err != nil {
				return err
			}
			entry, err := texts.withTexts(r, stored)
			if err != nil {
				return err
			}
			entries = append(entries, entry.Keyed(e.Identity.TokenKey))
			from, size = stored.ID.Plus(stored.Events), size+entry.Size()
		}
		return nil
	})
	return entries, err
}
