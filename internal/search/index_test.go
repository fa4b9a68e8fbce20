package search

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

// naive is BM25 straight from its formula, for texts of plain lower-case words that have no stem.
type naive map[uint32]Doc

// search returns every valid and every withheld match, best first.
func (n naive) search(q Query) (valid, withheld []Hit) {
	terms := slices.Compact(slices.Sorted(strings.FieldsSeq(q.Text)))
	n = maps.Clone(n)
	maps.DeleteFunc(n, func(_ uint32, doc Doc) bool {
		return q.Lanes != nil && !slices.Contains(q.Lanes, doc.Lane) || q.Scope != 0 && doc.Scope != 0 && doc.Scope != q.Scope
	})
	var docs, words float64
	holding := map[string]float64{}
	for _, doc := range n {
		if doc.Withheld {
			continue
		}
		docs++
		words += float64(len(doc.Text))
		for _, term := range terms {
			if slices.Contains(doc.Text, term) {
				holding[term]++
			}
		}
	}
	average := max(words, 1) / max(docs, 1)
	for _, doc := range n {
		hit := Hit{Num: doc.Num}
		for _, term := range terms {
			var count float64
			for _, word := range doc.Text {
				if word == term {
					count++
				}
			}
			idf := math.Log(1 + (docs-holding[term]+0.5)/(holding[term]+0.5))
			hit.Score += idf * count * 2.2 / (count + 1.2*(0.25+0.75*float64(len(doc.Text))/average))
		}
		switch {
		case hit.Score == 0:
		case doc.Withheld:
			withheld = append(withheld, hit)
		default:
			valid = append(valid, hit)
		}
	}
	slices.SortFunc(valid, bestFirst)
	slices.SortFunc(withheld, bestFirst)
	return valid, withheld
}

const scoreTolerance = 1e-9

func bestFirst(a, b Hit) int {
	if math.Abs(a.Score-b.Score) > scoreTolerance {
		return cmp.Compare(b.Score, a.Score)
	}
	return cmp.Compare(a.Num, b.Num)
}

func (n naive) check(t *testing.T, x *Index, q Query, rejects func(uint32) bool) {
	t.Helper()
	asked := map[uint32]bool{}
	if rejects != nil {
		q.Accept = func(num uint32) bool { asked[num] = true; return !rejects(num) }
	}
	got := x.Search(q)

	valid, withheld := n.search(q)
	var want []Hit
	for _, hit := range valid {
		if rejects == nil || !rejects(hit.Num) {
			want = append(want, hit)
		} else if asked[hit.Num] || len(want) < q.Offset+q.Limit {
			withheld = append(withheld, hit)
		}
	}
	slices.SortFunc(withheld, bestFirst)
	page := want[min(q.Offset, len(want)):min(q.Offset+q.Limit, len(want))]
	if !slices.EqualFunc(got.Hits, page, func(a, b Hit) bool { return bestFirst(a, b) == 0 }) || got.More != (len(want) > q.Offset+q.Limit) {
		t.Fatalf("%+v:\n got %v, more %v\nwant %v of %d", q, got.Hits, got.More, page, len(want))
	}
	if sample := nums(withheld[:min(5, len(withheld))]); got.Withheld != len(withheld) || !slices.Equal(got.WithheldSample, sample) {
		t.Fatalf("%+v: withheld %d %v, want %d %v", q, got.Withheld, got.WithheldSample, len(withheld), sample)
	}
}

// generator draws words with a skew like that of real text.
type generator struct {
	*rand.Rand
	vocabulary float64
}

func newGenerator(seed uint64, vocabulary float64) generator {
	return generator{rand.New(rand.NewPCG(seed, 0)), vocabulary}
}

func (g generator) words(n int) []string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprint("w", int(math.Pow(g.vocabulary, g.Float64())))
	}
	return words
}

func (g generator) docs(first uint32, n int) []Doc {
	docs := make([]Doc, n)
	for i := range docs {
		docs[i] = Doc{Num: first + uint32(i), Lane: g.Uint32N(3), Scope: g.Uint32N(3), Text: g.words(g.IntN(16)), Withheld: g.IntN(20) == 0}
	}
	return docs
}

func (g generator) query() Query {
	return Query{
		Text:   strings.Join(g.words(1+g.IntN(8)), " "),
		Lanes:  [][]uint32{nil, nil, nil, {1}, {0, 2}, {}}[g.IntN(6)],
		Scope:  g.Uint32N(3),
		Limit:  []int{0, 1, 10, 10, 200}[g.IntN(5)],
		Offset: g.IntN(2) * g.IntN(30),
	}
}

func (n naive) add(x *Index, docs []Doc) {
	x.Add(docs)
	for _, doc := range docs {
		n[doc.Num] = doc
	}
}

func TestAgreesWithNaiveBM25(t *testing.T) {
	for seed, batch := range []int{3, 40, 700, 3000} {
		g := newGenerator(uint64(seed), []float64{8, 5000, 60, 2000}[seed])
		x, model, next := New(), naive{}, uint32(0)
		for round := range 8 {
			model.add(x, g.docs(next, batch))
			next += uint32(batch)
			for range g.IntN(3 * batch) {
				num := g.Uint32N(next + 2)
				switch action := g.IntN(20); {
				case action < 2:
					model.add(x, g.docs(num, 1))
				case action < 5:
					x.Withhold(num)
					if doc, ok := model[num]; ok {
						doc.Withheld = true
						model[num] = doc
					}
				default:
					x.Remove(num)
					delete(model, num)
				}
			}
			if round == 5 {
				x.Compact()
			}
			for range 15 {
				model.check(t, x, g.query(), nil)
				model.check(t, x, g.query(), func(num uint32) bool { return num%3 == 0 })
			}
		}
	}
}

func TestAgreesAcrossBitmapContainers(t *testing.T) {
	g, x, model := newGenerator(9, 3000), New(), naive{}
	model.add(x, g.docs(0, 70_000))
	for range 8 {
		model.check(t, x, g.query(), nil)
	}
}

func TestAgreesWithinSmallScopesAndLanes(t *testing.T) {
	g, x, model := newGenerator(10, 60), New(), naive{}
	docs := g.docs(0, 6000)
	for i := range docs {
		docs[i].Scope, docs[i].Lane, docs[i].Withheld = g.Uint32N(20), g.Uint32N(12), i%7 == 0
	}
	model.add(x, docs)
	for range 60 {
		model.check(t, x, g.query(), nil)
	}
}

func TestExtremePages(t *testing.T) {
	x := indexOf("a", "a", "a")
	for _, c := range []struct{ offset, limit, hits int }{{0, math.MaxInt, 3}, {math.MaxInt, math.MaxInt, 0}, {-1, 2, 2}, {0, -1, 0}} {
		if got := x.Search(Query{Text: "a", Offset: c.offset, Limit: c.limit}); len(got.Hits) != c.hits {
			t.Errorf("%+v: got %v", c, got.Hits)
		}
	}
}

func TestChurnLeavesSizeFlat(t *testing.T) {
	const live = 100
	x := New()
	for num := range uint32(20 * minCompaction) {
		x.Add([]Doc{{Num: num, Text: []string{fmt.Sprint("shared unique", num)}}})
		x.Remove(num - live)
		x.Tidy()
		if size := max(len(x.docs), len(x.vocabulary.terms)); size > 2*minCompaction {
			t.Fatalf("after %d writes, %d slots or terms", num, size)
		}
	}
	x.Compact()
	if got := len(x.vocabulary.terms); got != live+1 {
		t.Errorf("%d terms after Compact, want %d", got, live+1)
	}
}

func TestConcurrentSearchesAgree(t *testing.T) {
	g, x := newGenerator(1, 500), New()
	x.Add(g.docs(0, 5000))
	var wg sync.WaitGroup
	for range 16 {
		q := g.query()
		q.Text += " Café 住所"
		want := x.Search(q)
		wg.Go(func() {
			for range 20 {
				if got := x.Search(q); !reflect.DeepEqual(got, want) {
					t.Errorf("%+v: got %v, want %v", q, got, want)
				}
			}
		})
	}
	wg.Wait()
}
