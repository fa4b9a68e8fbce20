// Package tally counts sizes and durations in buckets that double, at the cost
// of two atomic additions each.
package tally

import (
	"math/bits"
	"sync/atomic"
)

// bounded is how many buckets have an upper bound: 1, 2, 4 and so on to 2^24.
const bounded = 25

// Counter is safe for concurrent use. Its zero value has counted nothing.
type Counter struct {
	sum     atomic.Uint64
	buckets [bounded + 1]atomic.Uint64
}

// Add counts one value.
func (c *Counter) Add(value uint64) {
	c.buckets[min(bits.Len64(max(value, 1)-1), bounded)].Add(1)
	c.sum.Add(value)
}

// Histogram is what a [Counter] has counted.
type Histogram struct {
	Count uint64
	Sum   float64
	// AtMost has, for each bound, how many values were no greater.
	AtMost map[float64]uint64
}

// Histogram reads the counter, with every value divided by perUnit.
func (c *Counter) Histogram(perUnit float64) Histogram {
	h := Histogram{Sum: float64(c.sum.Load()) / perUnit, AtMost: make(map[float64]uint64, bounded)}
	for i := range bounded {
		h.Count += c.buckets[i].Load()
		h.AtMost[float64(uint64(1)<<i)/perUnit] = h.Count
	}
	h.Count += c.buckets[bounded].Load()
	return h
}
