package search

import (
	"cmp"
	"slices"
)

type ranked struct {
	score points
	num   uint32
}

// compare orders better matches first.
func (a ranked) compare(b ranked) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Compare(a.num, b.num)
}

// ranking keeps the best matches that it is offered.
type ranking struct {
	size int
	heap []ranked // once it is full, the worst is first
}

func (r *ranking) reset(size int) { r.size, r.heap = size, r.heap[:0] }

// threshold is the least score that could still get in.
func (r *ranking) threshold() points {
	if len(r.heap) < r.size {
		return 0
	}
	return r.heap[0].score
}

func (r *ranking) admits(match ranked) bool {
	return len(r.heap) < r.size || match.compare(r.heap[0]) < 0
}

func (r *ranking) offer(match ranked) {
	switch {
	case len(r.heap) < r.size:
		if r.heap = append(r.heap, match); len(r.heap) == r.size {
			slices.Reverse(r.sorted()) // a sorted slice is a heap
		}
	case r.admits(match):
		r.replaceWorst(match)
	}
}

func (r *ranking) replaceWorst(match ranked) {
	hole := 0
	for child := 1; child < len(r.heap); child = 2*hole + 1 {
		if child+1 < len(r.heap) && r.heap[child].compare(r.heap[child+1]) < 0 {
			child++
		}
		if r.heap[child].compare(match) < 0 {
			break
		}
		r.heap[hole], hole = r.heap[child], child
	}
	r.heap[hole] = match
}

// sorted returns the matches, best first. That undoes the heap.
func (r *ranking) sorted() []ranked {
	slices.SortFunc(r.heap, ranked.compare)
	return r.heap
}
