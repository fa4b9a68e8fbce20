package index

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"
)

// BenchmarkReverse justifies hubSize. It takes one set of dependents, scattered
// among a million versions, as a slice and as a roaring bitmap, and reports the
// cost of each edge. A cascade removes edges in ascending order, which is a
// slice's worst case.
func BenchmarkReverse(b *testing.B) {
	const versions = 1 << 20
	shuffled := rand.New(rand.NewPCG(1, 1)).Perm(versions)
	for _, size := range []int{16, 256, 1024, 2048, 4096, 16384, 65536} {
		nums := make([]uint32, size)
		for i := range nums {
			nums[i] = uint32(shuffled[i]) + 1
		}
		slices.Sort(nums)
		for _, form := range []struct {
			name    string
			hubSize int
		}{{"slice", math.MaxInt}, {"roaring", 0}} {
			b.Run(fmt.Sprintf("size=%d/%s", size, form.name), func(b *testing.B) { benchmarkSets(b, nums, form.hubSize) })
		}
	}
}

func benchmarkSets(b *testing.B, nums []uint32, hubSize int) {
	sets := uint32(max(1, 1<<16/len(nums))) // enough for the clock and the heap to measure
	edges := float64(sets) * float64(len(nums))
	r := reverseIndex{hubSize: hubSize}
	r.sets.grow(sets)
	onEachSet := func(work func(record uint32)) float64 {
		start := time.Now()
		for record := range sets {
			work(record)
		}
		return float64(time.Since(start)) / edges
	}
	var buffer []uint32
	var sum, want uint32
	for _, num := range nums {
		want += num
	}
	add := func(record uint32) {
		for _, num := range nums {
			r.add(record, num)
		}
	}
	walk := func(record uint32) {
		for _, num := range r.list(record, &buffer) {
			sum += num
		}
	}
	remove := func(record uint32) {
		for _, num := range nums {
			r.remove(record, num)
		}
	}

	empty := liveHeap()
	onEachSet(add)
	bytes := liveHeap() - empty
	onEachSet(remove)
	var adding, walking, removing []float64
	for b.Loop() {
		sum = 0
		adding, walking, removing = append(adding, onEachSet(add)), append(walking, onEachSet(walk)), append(removing, onEachSet(remove))
		if sum != want*sets || r.list(0, &buffer) != nil {
			b.Fatal("the sets lost or kept an edge")
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.Min(adding), "add-ns/edge")
	b.ReportMetric(slices.Min(walking), "walk-ns/edge")
	b.ReportMetric(slices.Min(removing), "remove-ns/edge")
	b.ReportMetric(bytes/edges, "B/edge")
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
