package engine

import (
	"errors"
	"testing"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

func TestEntriesOfAStreamMergeInOrder(t *testing.T) {
	succeed := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	open := func() *Engine {
		e, err := Open(Config{Dir: t.TempDir()})
		succeed(err)
		t.Cleanup(func() { succeed(e.Close()) })
		return e
	}
	a, b := open(), open()
	for _, id := range []string{"first", "home", "last"} {
		succeed(a.Write(t.Context(), System, func(tx *state.Txn) error {
			return tx.Emit(&commit.Op{
				Kind: commit.Put, ID: id, Lane: "facts", Home: id == "home", Version: &commit.Version{Ordinal: 1}, Text: &commit.Text{Content: id},
			})
		}))
	}
	from := func(n uint64, maxBytes int) []commit.Entry {
		entries, err := a.Entries(t.Context(), commit.EventID{Stream: a.State.Identity.Stream, N: n}, maxBytes)
		succeed(err)
		return entries
	}
	rest := from(1, 1<<20)
	if len(from(0, 1)) != 1 || len(rest) != 2 || rest[0].Text(0) != nil || len(from(3, 1<<20)) != 0 {
		t.Fatalf("got %d entries from event 1, or home text", len(rest))
	}
	if _, err := b.Merge(t.Context(), System, rest, nil); !errors.Is(err, state.ErrGap) {
		t.Fatalf("a gap gave %v", err)
	}
	if _, err := b.Merge(t.Context(), System, append(from(0, 1), rest[1]), nil); err == nil || b.State.Graph.Records() != 0 {
		t.Fatalf("a merge that failed halfway gave %v, and left %d records", err, b.State.Graph.Records())
	}
	_, err := b.Merge(t.Context(), System, from(0, 1), nil)
	succeed(err)
	merged, err := b.Merge(t.Context(), System, from(0, 1<<20), nil)
	if succeed(err); merged != (Merged{Commits: 2, Repeats: 1, Events: 2, Versions: 1}) || b.State.Graph.Find("last").Content() != "last" {
		t.Errorf("%+v", merged)
	}
}
