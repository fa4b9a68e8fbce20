package search

import (
	"math/bits"
	"slices"
)

// windowSize is how many slots are scored together. Their scores fit in the first-level cache.
const windowSize = 1024

// clause is one term of a query.
type clause struct {
	postings *postings
	slots    slotSet // those of postings that the query may cover
	withheld slotSet
	weight   float64
	bound    points // no document gets more from this term
}

// cursor is a position in a clause.
type cursor struct {
	slotReader
	*clause
	repeats  repeats
	boundSum points // of this clause and those before it
}

// scanner sums the scores of clauses, one window of slots at a time.
type scanner struct {
	model   bm25
	lengths []uint32
	cursors []cursor

	base    uint32 // the window's first slot
	scores  [windowSize]points
	matched [windowSize / 64]uint64
}

// scanWithheld visits every withheld match.
func (s *scanner) scanWithheld(clauses []clause, visit func(slot uint32, score points)) {
	s.open(clauses, func(c *clause) slotSet { return c.withheld })
	for s.scoreWindow(s.cursors) {
		s.drain(0, visit)
	}
}

// scanBest visits the eligible matches that could enter best. It is the MaxScore algorithm: once
// the weakest clauses together cannot reach the threshold, they are no longer read through, only
// probed for documents that the others found. The clauses must be ordered by rising bound.
func (s *scanner) scanBest(clauses []clause, best *ranking, eligible func(slot uint32) bool, visit func(slot uint32, score points)) {
	s.open(clauses, func(c *clause) slotSet { return c.slots })
	weak, weakBound := 0, points(0)
	for s.scoreWindow(s.cursors[weak:]) {
		s.drain(best.threshold()-weakBound, func(slot uint32, score points) {
			threshold := best.threshold()
			if score+weakBound < threshold || !eligible(slot) {
				return
			}
			for i := weak - 1; i >= 0; i-- {
				c := &s.cursors[i]
				if score+c.boundSum < threshold {
					return
				}
				if c.postings.contains(slot) {
					score += s.model.score(c.weight, c.repeats.advanceTo(slot), s.lengths[slot])
				}
			}
			visit(slot, score)
		})
		for ; weak < len(s.cursors) && s.cursors[weak].boundSum < best.threshold(); weak++ {
			weakBound = s.cursors[weak].boundSum
		}
	}
}

func (s *scanner) open(clauses []clause, slots func(*clause) slotSet) {
	s.cursors = slices.Grow(s.cursors[:0], len(clauses))[:len(clauses)]
	var boundSum points
	for i := range clauses {
		c := &s.cursors[i]
		boundSum += clauses[i].bound
		c.clause, c.repeats, c.boundSum = &clauses[i], clauses[i].postings.repeats, boundSum
		c.reset(slots(c.clause))
	}
}

// scoreWindow scores the next window in which cursors have a match, and reports whether there was one.
func (s *scanner) scoreWindow(cursors []cursor) bool {
	s.base = noSlot
	for i := range cursors {
		if c := &cursors[i]; c.fill() {
			s.base = min(s.base, c.batch[0])
		}
	}
	if s.base == noSlot {
		return false
	}
	for i := range cursors {
		s.scoreClause(&cursors[i])
	}
	return true
}

// scoreClause scores every match as if the term occurred once, and then corrects the repeats.
// Two plain loops are faster than one merge, whose branches cannot be predicted.
func (s *scanner) scoreClause(c *cursor) {
	model, weight, base, lengths := s.model, c.weight, s.base, s.lengths
	for c.fill() && c.batch[0]-base < windowSize {
		batch := c.batch
		for len(batch) > 0 && batch[0]-base < windowSize {
			i := (batch[0] - base) % windowSize
			s.scores[i] += model.score(weight, 1, lengths[batch[0]])
			s.matched[i/64] |= 1 << (i % 64)
			batch = batch[1:]
		}
		c.batch = batch
	}
	c.repeats.advanceTo(base)
	repeats := c.repeats
	for ; len(repeats) > 0 && repeats[0].slot-base < windowSize; repeats = repeats[1:] {
		// A scan may match only some of the term's slots.
		if i := repeats[0].slot - base; s.matched[i/64]&(1<<(i%64)) != 0 {
			length := lengths[repeats[0].slot]
			s.scores[i] += model.score(weight, repeats[0].count, length) - model.score(weight, 1, length)
		}
	}
	c.repeats = repeats
}

// drain empties the window, visiting in order its matches that score at least floor.
func (s *scanner) drain(floor points, visit func(slot uint32, score points)) {
	for w, word := range &s.matched {
		for ; word != 0; word &= word - 1 {
			i := uint32(w*64+bits.TrailingZeros64(word)) % windowSize
			score := s.scores[i]
			s.scores[i] = 0
			if score >= floor {
				visit(s.base+i, score)
			}
		}
	}
	clear(s.matched[:])
}
