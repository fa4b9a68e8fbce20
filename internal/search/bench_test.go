package search

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// metamath returns n documents of real text, repeating the corpus as needed.
// Each repetition renames its theorems, so that the vocabulary keeps growing.
func metamath(b *testing.B, n int) []Doc {
	file, err := os.Open("../../../shared/data/metamath-set.jsonl.gz")
	if err != nil {
		b.Skip(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		b.Fatal(err)
	}
	var texts []string
	lines := bufio.NewScanner(unzipped)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		var record struct {
			Content string `json:"content"`
		}
		if err := json.Unmarshal(lines.Bytes(), &record); err != nil {
			b.Fatal(err)
		}
		texts = append(texts, record.Content)
	}
	if err := lines.Err(); err != nil {
		b.Fatal(err)
	}
	docs := make([]Doc, n)
	for i := range docs {
		docs[i] = Doc{Num: uint32(i), Text: []string{fmt.Sprint("r", i/len(texts), texts[i%len(texts)])}}
	}
	return docs
}

func eachSize(b *testing.B, run func(b *testing.B, docs []Doc)) {
	b.Run("40k", func(b *testing.B) { run(b, metamath(b, 40_000)) })
	b.Run("1m", func(b *testing.B) { run(b, metamath(b, 1_000_000)) })
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// prose returns n documents of about 200 bytes, with words drawn by Zipf's law from 50,000.
func prose(n int) []Doc {
	random := rand.New(rand.NewPCG(1, 0))
	words := make([]string, 50_000)
	for i := range words {
		for range 2 + bits.Len(uint(i))/3 + random.IntN(3) {
			words[i] += string(rune('a' + random.IntN(26)))
		}
	}
	zipf := rand.NewZipf(random, 1.1, 2, uint64(len(words)-1))
	docs, text := make([]Doc, n), []byte{}
	for i := range docs {
		for text = text[:0]; len(text) < 197; text = append(text, ' ') {
			text = append(text, words[zipf.Uint64()]...)
		}
		docs[i] = Doc{Num: uint32(i), Text: []string{string(text)}}
	}
	return docs
}

func BenchmarkAdd(b *testing.B) {
	add := func(b *testing.B, docs []Doc) {
		before := liveHeap()
		var x *Index
		for b.Loop() {
			x = New()
			x.Add(docs)
		}
		b.ReportMetric(float64(b.N*len(docs))/b.Elapsed().Seconds(), "docs/s")
		b.ReportMetric((liveHeap()-before)/float64(len(docs)), "B/doc")
		runtime.KeepAlive(x)
		runtime.KeepAlive(docs)
	}
	eachSize(b, add)
	b.Run("prose-1m", func(b *testing.B) { add(b, prose(1_000_000)) })
}

func BenchmarkCompact(b *testing.B) {
	eachSize(b, func(b *testing.B, docs []Doc) {
		x := New()
		x.Add(docs)
		for b.Loop() {
			x.Compact()
		}
	})
}

// sampleQueries takes runs of words from the documents, so that common words are as common as in the text.
func sampleQueries(docs []Doc, words int) (queries []string) {
	random := rand.New(rand.NewPCG(1, 0))
	for len(queries) < 64 {
		prose, _, _ := strings.Cut(docs[random.IntN(len(docs))].Text[0], "|-")
		if fields := strings.Fields(prose); len(fields) > words {
			queries = append(queries, strings.Join(fields[1+random.IntN(len(fields)-words):][:words], " "))
		}
	}
	return queries
}

func BenchmarkSearch(b *testing.B) {
	eachSize(b, func(b *testing.B, docs []Doc) {
		x := New()
		x.Add(docs)
		run := func(name string, queries ...string) {
			b.Run(name, func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					x.Search(Query{Text: queries[i%len(queries)], Limit: 10})
				}
			})
		}
		run("unique", "r0rabbidv")
		run("rare", "pythagorean")
		run("common", "the")
		run("8-common", "the of a is to and for in")
		for _, words := range []int{1, 2, 4, 8} {
			run(fmt.Sprint(words, "-words"), sampleQueries(docs, words)...)
		}
		for num := 0; num < len(docs); num += 10 {
			x.Withhold(uint32(num))
		}
		run("4-words-tenth-withheld", sampleQueries(docs, 4)...)
	})
}

func BenchmarkSearchPart(b *testing.B) {
	eachSize(b, func(b *testing.B, docs []Doc) {
		for i := range docs {
			docs[i].Lane, docs[i].Scope = uint32(i%4/3), uint32(1+i%997)
		}
		x, queries := New(), sampleQueries(docs, 4)
		x.Add(docs)
		for name, q := range map[string]Query{"large-lane": {Lanes: []uint32{0}}, "small-scope": {Scope: 7}} {
			b.Run(name, func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					q.Text, q.Limit = queries[i%len(queries)], 10
					x.Search(q)
				}
			})
		}
	})
}
