package fuzz

import (
	"slices"
	"strconv"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/internal/state"
)

// TestAnIndexWithGapsMatchesModel takes edges out of a random graph's reverse index,
// and then forgets some records.
func TestAnIndexWithGapsMatchesModel(t *testing.T) {
	const size = 40
	eachHistory(t, 8, func(t *testing.T, d dice, placement premise.Placement) {
		ctx, store := t.Context(), openVerified(t, t.TempDir(), &premise.Options{Placement: placement})
		e, err := link.EngineOf(store)
		succeed(t, err)
		ids, cites := make([]string, size), make([][]int, size)
		for n := range ids {
			ids[n], cites[n] = strconv.Itoa(n), d.Perm(n)[:min(n, 1+d.IntN(2))]
			draft := premise.Draft{ID: ids[n], Content: "a fact"}
			for _, cited := range cites[n] {
				draft.Cites = append(draft.Cites, ids[cited])
			}
			_, err := store.Put(ctx, draft)
			succeed(t, err)
		}

		// The first to be forgotten is cited by one that loses its edges.
		cut := d.Perm(size - 1)[:8]
		forgotten := slices.Compact([]int{cites[cut[0]+1][0], d.IntN(size)})
		succeed(t, e.Write(ctx, engine.System, func(tx *state.Txn) error {
			for _, n := range cut {
				tx.Graph.Unlink(tx.Graph.Find(ids[n+1]))
			}
			return nil
		}))
		for _, n := range forgotten {
			_, err := store.Forget(ctx, ids[n], premise.ForgetOptions{Reason: "wrong", Confirm: true})
			succeed(t, err)
		}

		want := slices.Repeat([]premise.State{premise.Valid}, size)
		for n := range want {
			if slices.Contains(forgotten, n) {
				want[n] = premise.Deleted
			} else if slices.ContainsFunc(cites[n], func(cited int) bool { return want[cited] != premise.Valid }) {
				want[n] = premise.Stale
			}
		}
		expect := func(when string) {
			if got, err := store.Check(ids...); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s: %v\n got %v\nwant %v", when, err, got, want)
			}
		}
		if placement == premise.Resolve {
			expect("before the repair")
		}
		_, err = e.Reconcile(ctx)
		succeed(t, err)
		expect("after the repair")
		if !slices.ContainsFunc(allEventsOf(t, store), func(event premise.Event) bool { return event.Type == "index_repaired" }) {
			t.Fatal("the repair was not logged")
		}
	})
}
