package main

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

func init() {
	register(func(w *workloads) []row { return []row{{w.star, "get-under-load", destroying, getUnderLoad}} })
}

const arrivalGap = 100 * time.Microsecond

// getUnderLoad gives each side a turn of its own under the same load. If they
// shared one, a Get that blocked would make the map's reads late as well.
func getUnderLoad(t *trial) {
	s, contents, worst := t.store(), t.bareMap(), map[string]float64{}
	under := func(name string, get func(id string) string) side {
		t.sameContent(name, get)
		return side{name, func() float64 {
			delays := pacedReads(t.probes(), get, func() { churn(t, s) })
			worst[name] = max(worst[name], slices.Max(delays))
			return quantile(delays, 0.999)
		}}
	}
	f := t.race(3, under("p99.9", s.content), under("bare map", func(id string) string { return contents[id] }))
	t.within(f[0], f[1], 2)
	t.notef("The slowest read took %s; the map's, %s.", duration(worst["p99.9"]), duration(worst["bare map"]))
}

// pacedReads reads at a fixed rate while load runs. Each read is timed from
// when it was due, so a stall counts against every read that it held up.
func pacedReads(probes []string, get func(id string) string, load func()) (delays []float64) {
	var done atomic.Bool
	var reading sync.WaitGroup
	delays = make([]float64, 0, 1<<20)
	reading.Go(func() {
		next, start := cycle(probes), time.Now()
		for due := arrivalGap; len(delays) == 0 || !done.Load() || time.Since(start) > due; due += arrivalGap {
			for time.Since(start) < due { // a sleep would be far less exact than a read is long
			}
			sink += len(get(next()))
			delays = append(delays, float64(time.Since(start)-due))
		}
	})
	defer reading.Wait()
	defer done.Store(true)
	load()
	return
}

// churn forgets the root and readmits all that rested on it, which writes
// enough for a snapshot, beside a steady writer.
func churn(t *trial, s *store) {
	root := t.graph().records[0].id
	t.whileWriting(s, func() { t.restore(s, root, t.forget(s, root)) })
}
