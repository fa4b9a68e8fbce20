package index

import (
	"hash/maphash"
	"math/bits"
	"runtime"
	"slices"
)

// warmStride is how many lookups have their cache misses in flight together.
const warmStride = 32

// Warm pulls into the cache what finding and citing some ids will touch. One
// lookup is a chain of misses, each waiting for the last; taken a step at a time
// across many ids, they overlap. The caller excludes the writer.
func (g *Graph) Warm(ids []string) {
	buckets := *g.ids.buckets.Load()
	var hashes [warmStride]uint64
	var heads [warmStride]*Head
	var touched uint64
	for ids := range slices.Chunk(ids, warmStride) {
		for i, id := range ids {
			hashes[i] = maphash.String(g.ids.seed, id)
		}
		warmBuckets(buckets, hashes[:len(ids)])
		found := heads[:0]
		for _, hash := range hashes[:len(ids)] {
			b := &buckets[hash&uint64(len(buckets)-1)]
			if m := matches(b.tags.Load(), tagOf(hash)); m != 0 {
				if head := b.slots[bits.TrailingZeros64(m)/8].Load(); head != nil {
					found = append(found, head)
				}
			}
		}
		for _, head := range found {
			touched += uint64(head.Stamp) + uint64(head.id[shortID-1])
		}
		for _, head := range found {
			touched += uint64(g.reverse.sets.at(head.Record)[0]) + uint64(g.Owner(head.Num))
			g.Head(head.Record)
		}
	}
	runtime.KeepAlive(touched)
}

// WarmDependents is Warm for calls of Dependents. It takes only as many versions
// as would stay in the cache.
func (g *Graph) WarmDependents(nums []uint32) {
	const cached = 4096
	var touched uint32
	for _, num := range nums[:min(len(nums), cached)] {
		touched += g.reverse.sets.at(g.Owner(num))[0]
	}
	runtime.KeepAlive(touched)
}

func warmBuckets(buckets []bucket, hashes []uint64) {
	for _, hash := range hashes {
		buckets[hash&uint64(len(buckets)-1)].tags.Load()
	}
}
