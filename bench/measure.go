package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"time"
)

// ours names Premise's side.
const ours = "Premise"

// side is one party to a comparison. Each call of round measures it once more,
// and returns nanoseconds an operation.
type side struct {
	name  string
	round func() float64
}

// race gives the sides turns, so that a noisy spell falls on all alike, and
// returns the median of each. A different side opens each round.
func (t *trial) race(rounds int, sides ...side) []figure {
	samples := make([][]float64, len(sides))
	runtime.GC()
	for round := range t.scaled(rounds, min(rounds, 2)) {
		for turn := range sides {
			check(t.ctx.Err())
			i := (round + turn) % len(sides)
			t.as(sides[i].name, func() { samples[i] = append(samples[i], sides[i].round()) })
		}
	}
	figures := make([]figure, len(sides))
	for i, s := range sides {
		figures[i] = figure{s.name, median(samples[i]), duration}
	}
	return figures
}

// as labels work with its side in a CPU profile.
func (t *trial) as(side string, work func()) {
	pprof.Do(t.ctx, pprof.Labels("side", side), func(context.Context) { work() })
}

// timed returns the nanoseconds that work took.
func timed(work func()) float64 {
	start := time.Now()
	work()
	return float64(time.Since(start))
}

// latency returns the median time of n calls.
func latency(n int, call func(i int)) float64 {
	times := make([]float64, n)
	for i := range times {
		times[i] = timed(func() { call(i) })
	}
	return median(times)
}

// mean returns the mean time of n calls.
func mean(n int, call func(i int)) float64 {
	return timed(func() {
		for i := range n {
			call(i)
		}
	}) / float64(n)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// quantile sorts values.
func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[int(q*float64(len(values)-1))]
}

// cycle returns a function that goes round and round items.
func cycle[T any](items []T) func() T {
	next := -1
	return func() T {
		next = (next + 1) % len(items)
		return items[next]
	}
}

// sink keeps the compiler from dropping reads.
var sink int //nolint:unused // it is only ever written

// reader is a side for reads too short to time singly. read loops over the ids
// itself, so that no side pays for an indirect call, and sums what it found.
func (t *trial) reader(name string, probes []string, read func(ids []string) int) side {
	next := cycle(slices.Collect(slices.Chunk(probes, 1024)))
	readFor := func(span time.Duration) float64 {
		reads, start := 0, time.Now()
		for time.Since(start) < span {
			ids := next()
			sink += read(ids)
			reads += len(ids)
		}
		return float64(time.Since(start)) / float64(reads)
	}
	span := time.Duration(t.scaled(15, 1)) * time.Millisecond
	return side{name, func() float64 {
		readFor(4 * span) // the last side emptied the processor's caches
		return readFor(span)
	}}
}

// wakeMemory uses some memory and gives it back. A hypervisor may take away the
// pages that its guest leaves idle, and the first side would pay to have them again.
func wakeMemory(bytes int) {
	memory := make([]byte, bytes)
	for i := 0; i < bytes; i += os.Getpagesize() {
		memory[i] = 1
	}
	debug.FreeOSMemory()
}

// liveHeap returns the bytes of Go heap that are reachable.
func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
