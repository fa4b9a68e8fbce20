//go:build !race

package fuzz

import (
	"strconv"
	"testing"

	"github.com/premise/premise"
)

func TestAMillionDependents(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a while, and much memory")
	}
	const size = 1_000_000
	for shape, pathLength := range map[string]int{"chain": size + 1, "star": 2} {
		t.Run(shape, func(t *testing.T) {
			last := strconv.Itoa(size)
			store, err := premise.Open(t.TempDir(), nil)
			succeed(t, err)
			t.Cleanup(func() { succeed(t, store.Close()) })
			importShape(t, store, shape, size)
			opID := forgetRoot(t, store, size)

			succeed(t, store.Close())
			reopened, err := premise.Open(store.Dir(), &premise.Options{Placement: premise.Resolve})
			succeed(t, err)
			store = reopened
			why, err := store.Explain(t.Context(), last)
			if err != nil || why.State != premise.Stale || len(why.Path) != pathLength || why.Cause.ID != "0" {
				t.Fatalf("%s by %+v, along a path of %d: %v", why.State, why.Cause, len(why.Path), err)
			}

			restoreRoot(t, store, opID, size)
			_, err = store.Get(last) // the resolver walks the whole depth
			succeed(t, err)
			if stats, err := store.Stats(t.Context()); err != nil || stats.Records[premise.Valid] != size+1 {
				t.Fatalf("%v: %v", stats.Records, err)
			}
		})
	}
}
