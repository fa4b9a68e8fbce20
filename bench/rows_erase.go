package main

import (
	"errors"
	"slices"

	"github.com/premise/premise"
)

func init() {
	register(func(w *workloads) []row {
		return onEach(w.large, "erase", destroying, func(t *trial) { eraseOne(t, w.memory40k) })
	})
}

func eraseOne(t *trial, small *workload) {
	const rounds = 9
	var puts []float64
	eraser := func(name string, w *workload) side {
		s := t.storeOf(w)
		next := cycle(t.graphOf(w).smallRoots(rounds, 0))
		return side{name, func() (took float64) {
			id := next()
			meanwhile := t.whileWriting(s, func() {
				took = timed(func() {
					agree("records erased", must(s.Erase(t.ctx, id, premise.EraseOptions{Reason: "benchmark"})).Erased, 1)
				})
			})
			_, err := s.Get(id)
			agree("the record reads as erased", errors.Is(err, premise.ErrErased), true)
			if name == ours {
				puts = append(puts, meanwhile...)
			}
			return took
		}}
	}
	f := t.race(rounds, eraser(ours, t.on), eraser("on "+small.name, small), t.syncedAppend())
	t.within(f[0], f[1], 3)
	t.above(f[2], f[0])
	t.notef("Meanwhile one writer made %d puts: median %s, slowest %s.", len(puts), duration(median(puts)), duration(slices.Max(puts)))
}
