package search

import (
	"cmp"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	// MaxQueryBytes is how much of a query's text is read.
	MaxQueryBytes = 16 << 10
	// maxQueryTerms is how many distinct terms are searched. A longer query keeps its rarest.
	maxQueryTerms = 64

	withheldSampleSize = 5
)

// Query asks for the documents that hold any word of Text.
type Query struct {
	Text          string
	Lanes         []uint32 // nil for all; none that has documents may come twice
	Scope         uint32   // 0 for all; otherwise that scope and unscoped documents
	Limit, Offset int

	// Accept, if set, has the last word on each document that ranks among the best found so far,
	// so on every hit. One that it rejects counts as withheld.
	Accept func(num uint32) bool
}

// Hit is a matching document and its BM25 score.
type Hit struct {
	Num   uint32
	Score float64
}

// Result is one page of hits.
type Result struct {
	Hits           []Hit    // best first; of equal scores, the lower Num
	More           bool     // whether hits follow this page
	Withheld       int      // matches in the query's lanes and scope that may not be served
	WithheldSample []uint32 // the best five of those
}

// searcher holds the working memory of one query.
type searcher struct {
	analyzer analyzer
	clauses  []clause
	scanner  scanner
	hits     ranking
	withheld ranking
}

var searchers = sync.Pool{New: func() any { return new(searcher) }}

// Search ranks the valid documents by BM25, with statistics taken over those that the query covers.
func (x *Index) Search(q Query) Result {
	s := searchers.Get().(*searcher)
	s.plan(x, &q)
	offset, limit := min(max(q.Offset, 0), len(x.docs)), min(max(q.Limit, 0), len(x.docs))
	s.hits.reset(offset + limit + 1) // one extra tells whether there are more
	s.withheld.reset(withheldSampleSize)

	var result Result
	withhold := func(match ranked) {
		result.Withheld++
		s.withheld.offer(match)
	}
	s.scanner.scanWithheld(s.clauses, func(slot uint32, score points) {
		withhold(ranked{score, x.docs[slot].num})
	})
	s.scanner.scanBest(s.clauses, &s.hits, func(slot uint32) bool {
		return x.docs[slot].state == stateValid && q.covers(x.docs[slot])
	}, func(slot uint32, score points) {
		switch match := (ranked{score, x.docs[slot].num}); {
		case !s.hits.admits(match):
		case q.Accept == nil || q.Accept(match.num):
			s.hits.offer(match)
		default:
			withhold(match)
		}
	})

	best := s.hits.sorted()
	result.More = len(best) > offset+limit
	page := best[min(offset, len(best)):min(offset+limit, len(best))]
	result.Hits = slices.Grow(result.Hits, len(page))
	for _, match := range page {
		result.Hits = append(result.Hits, Hit{Num: match.num, Score: float64(match.score) / pointsPerUnit})
	}
	for _, match := range s.withheld.sorted() {
		result.WithheldSample = append(result.WithheldSample, match.num)
	}
	s.release() // not deferred: if Accept panics, the half-drained window must not be reused
	return result
}

// plan makes a clause for each term that is in what the query covers, ordered by rising bound.
func (s *searcher) plan(x *Index, q *Query) {
	within := x.partFor(q)
	model := newBM25(within.totals.docs, within.totals.words)
	s.scanner.model, s.scanner.lengths = model, x.lengths
	for _, spelling := range s.analyzer.queryTerms(q.Text[:min(len(q.Text), MaxQueryBytes)]) {
		term := x.vocabulary.find(spelling)
		if term == nil {
			continue
		}
		list := term.postings(x.lengths)
		valid, withheld := x.classify(list.slotSet, q, &within)
		if valid == 0 && withheld.bitmap == nil && len(withheld.tail) == 0 {
			continue
		}
		weight := model.weight(valid)
		s.clauses = append(s.clauses, clause{
			postings: list,
			slots:    within.of(list.slotSet),
			withheld: withheld,
			weight:   weight,
			bound:    model.score(weight, list.maxCount, list.minLength),
		})
	}
	if len(s.clauses) > maxQueryTerms {
		slices.SortStableFunc(s.clauses, func(a, b clause) int { return cmp.Compare(b.weight, a.weight) })
		s.clauses = slices.Delete(s.clauses, maxQueryTerms, len(s.clauses))
	}
	slices.SortFunc(s.clauses, func(a, b clause) int { return cmp.Compare(a.bound, b.bound) })
}

// classify counts the valid documents of set that a query covers, and picks out the withheld ones.
func (x *Index) classify(set slotSet, q *Query, within *part) (valid int, withheld slotSet) {
	if set.bitmap != nil {
		if within.valid == nil {
			valid = int(set.bitmap.GetCardinality() - set.bitmap.AndCardinality(x.invalid))
		} else {
			valid = int(set.bitmap.AndCardinality(within.valid))
		}
		if set.bitmap.Intersects(within.withheld) {
			withheld.bitmap = roaring.And(set.bitmap, within.withheld)
		}
	}
	for _, slot := range set.tail {
		switch doc := x.docs[slot]; {
		case !q.covers(doc):
		case doc.state == stateValid:
			valid++
		case doc.state == stateWithheld:
			withheld.tail = append(withheld.tail, slot)
		}
	}
	return valid, withheld
}

func (s *searcher) release() {
	clear(s.clauses)
	s.clauses = s.clauses[:0]
	searchers.Put(s)
}
