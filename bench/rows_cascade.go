package main

import (
	"slices"

	"github.com/premise/premise"
)

func init() {
	register(func(w *workloads) []row {
		return slices.Concat(
			[]row{{w.memory40k, "forget", writing, func(t *trial) { forgetHubs(t, 9, 5, 2) }}},
			onEach([]*workload{w.chain, w.star}, "forget", writing, func(t *trial) { forgetHubs(t, 3, 25, noTarget) }),
			onEach(w.real, "impact", reading, impactOfLargestHub),
		)
	})
}

// forgetHubs forgets each hub in turn, and restores them off the clock.
func forgetHubs(t *trial, rounds int, timesSQLite, timesAppend float64) {
	g, s, db := t.graph(), t.store(), t.sqlite()
	hub := func(i int) string { return g.records[g.hubs[i]].id }
	want := g.dependents(g.hubs[0])
	f := t.race(rounds, side{ours, func() float64 {
		changes := make([]premise.Change, len(g.hubs))
		took := latency(len(g.hubs), func(i int) { changes[i] = t.forget(s, hub(i)) })
		t.as("restore", func() {
			for i, change := range changes {
				agree("records invalidated", change.Invalidated, want)
				t.restore(s, hub(i), change)
			}
			t.settle(s)
		})
		return took
	}}, side{"SQLite", func() float64 {
		defer db.restoreAll()
		return latency(len(g.hubs), func(i int) { agree("records SQLite invalidated", db.forget(hub(i)), want) })
	}}, t.syncedAppend())
	t.faster(f[0], f[1], timesSQLite)
	if timesAppend != noTarget {
		t.within(f[0], f[2], timesAppend)
	}
	t.above(f[2], f[0], f[1])
}

func impactOfLargestHub(t *trial) {
	g, s, db := t.graph(), t.store(), t.sqlite()
	hub := g.largestHub()
	id, want := g.records[hub].id, g.dependents(hub)
	f := t.race(7, side{ours, func() float64 {
		return latency(10, func(int) { agree("impact", must(s.Impact(t.ctx, id, premise.ImpactOptions{})).Count, want) })
	}}, side{"SQLite", func() float64 {
		return timed(func() { agree("SQLite's impact", db.impact(id), want) })
	}})
	t.faster(f[0], f[1], 50)
	t.notef("Dependents of %q: %d.", id, want)
}
