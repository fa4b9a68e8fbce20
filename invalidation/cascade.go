// Package invalidation finds what a death takes with it, by walking the
// reverse index, and checks that index against the forward citations. It does
// no I/O.
//
// It is a part of the engine, and its API may change in any release. Programs
// use package premise.
package invalidation

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/premise/premise/index"
)

// scratch is the memory of a walk. queued is all zero between walks.
type scratch struct {
	queued []uint64
	hub    []uint32
	found  []uint32 // a cascade's size is unknown, and growing a list costs more than the walk
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// Impact lists, in ascending order, the living versions that depend at any
// depth on a record's current version. The caller excludes the writer.
func Impact(g *index.Graph, root uint32) []uint32 { return Cascade(g, root, math.MaxUint32) }

// Cascade is Impact for a version that the version successor has replaced.
//
// Dependents are always newer than their premises, so one bitset serves as
// both queue and visited set: the walk sweeps it once from the root upward,
// and marking an edge costs no branch.
func Cascade(g *index.Graph, root, successor uint32) []uint32 {
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)
	direct := g.Dependents(root, &s.hub)
	end, _ := slices.BinarySearch(direct, successor)
	if end == 0 {
		return nil
	}
	alive := g.AliveWords()
	if len(s.queued) < len(alive) {
		s.queued = make([]uint64, len(alive)+len(alive)/4)
	}
	found := s.found[:0]
	g.WarmDependents(direct[:end])
	last := s.enqueue(direct[:end])
	for word := direct[0] / 64; word <= last/64; word++ {
		if s.queued[word] == 0 {
			continue
		}
		for s.queued[word]&alive[word] != 0 {
			bit := uint32(bits.TrailingZeros64(s.queued[word] & alive[word]))
			s.queued[word] &^= 1 << bit
			found = append(found, word*64+bit)
			if dependents := g.Dependents(word*64+bit, &s.hub); len(dependents) > 0 {
				last = max(last, s.enqueue(dependents))
			}
		}
		s.queued[word] = 0
	}
	s.found = found
	return slices.Clone(found)
}

// enqueue takes an ascending list, and returns its last member.
func (s *scratch) enqueue(nums []uint32) uint32 {
	queued := s.queued
	for _, num := range nums {
		queued[num/64] |= 1 << (num % 64)
	}
	return nums[len(nums)-1]
}
