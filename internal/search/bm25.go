package search

import "math"

// The usual BM25 parameters.
const (
	saturation   = 1.2  // k1
	lengthWeight = 0.75 // b
)

// points is a score in fixed point. Its sums do not depend on the order of addition,
// so pruning cannot change a score or break a tie differently.
type points int64

const pointsPerUnit = 1 << 40

// bm25 is the scoring model for one state of the index.
type bm25 struct {
	docs    float64
	perWord float64 // what each word of a document adds to the score's denominator
}

func newBM25(docs, words int) bm25 {
	averageLength := float64(max(words, 1)) / float64(max(docs, 1))
	return bm25{docs: float64(docs), perWord: saturation * lengthWeight / averageLength}
}

// weight is the score that a term in so many documents approaches as it repeats.
// The 1+ keeps it positive for a term that most documents hold.
func (m bm25) weight(docs int) float64 {
	idf := math.Log1p((m.docs - float64(docs) + 0.5) / (float64(docs) + 0.5))
	return idf * (saturation + 1) * pointsPerUnit
}

func (m bm25) score(weight float64, count, length uint32) points {
	n := float64(count)
	// The outer conversion forbids a fused multiply-add, which could round differently at each call site.
	return points(weight * n / (n + saturation*(1-lengthWeight) + float64(m.perWord*float64(length))))
}
