package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

const (
	contentSize   = 200
	hubDependents = 1200
	// recordsPerHub holds hubDependents procedures.
	recordsPerHub = 4000
)

// memoryGraph is 60% facts, 10% preferences and 30% procedures. The first facts
// are hubs. Each procedure cites one hub and 2 to 4 other records, among which
// may be an earlier procedure of the same hub, so that exactly hubDependents
// rest on each.
func memoryGraph(n int) *graph {
	g, random, text := &graph{records: make([]record, 0, n)}, seeded("memory"), newProse("memory")
	procedures := make([][]int32, n/recordsPerHub)
	for hub := range procedures {
		g.hubs = append(g.hubs, hub)
	}
	var plain []int32
	written := 0
	for i := range n {
		r := record{id: randomID(random), lane: laneAt(i, len(g.hubs)), content: text.content()}
		switch {
		case r.lane == "procedures":
			hub := written % len(g.hubs)
			r.cites = []int32{int32(hub)}
			if earlier := procedures[hub]; earlier != nil && random.IntN(4) == 0 {
				r.cites = append(r.cites, earlier[random.IntN(len(earlier))])
			}
			r.cites = citeMore(random, r.cites, plain)
			procedures[hub], written = append(procedures[hub], int32(i)), written+1
		case i >= len(g.hubs):
			plain = append(plain, int32(i))
		}
		g.records = append(g.records, r)
	}
	return g
}

// laneAt mixes the lanes in every ten records, but first lays down the facts of
// as many tens as there are hubs.
func laneAt(i, hubs int) string {
	tens, place := max(hubs, 1), i%10
	if i < 10*tens {
		place = i / tens
	}
	switch {
	case place < 6:
		return "facts"
	case place < 7:
		return "preferences"
	}
	return "procedures"
}

// citeMore brings cites up to 3, 4 or 5 distinct records.
func citeMore(random *rand.Rand, cites, from []int32) []int32 {
	for want := 3 + random.IntN(3); len(cites) < want; {
		if cited := from[random.IntN(len(from))]; !slices.Contains(cites, cited) {
			cites = append(cites, cited)
		}
	}
	return cites
}

// arrivals returns new records in the mix of a memory graph, citing its facts.
func (g *graph) arrivals(n int) []record {
	random, text := seeded("arrivals"), newProse("arrivals")
	var facts []int32
	for i, r := range g.records {
		if r.cites == nil {
			facts = append(facts, int32(i))
		}
	}
	records := make([]record, n)
	for i := range records {
		if records[i] = (record{id: randomID(random), lane: laneAt(i, 0), content: text.content()}); records[i].lane == "procedures" {
			records[i].cites = citeMore(random, nil, facts)
		}
	}
	return records
}

func chainGraph(depth int) *graph { return rootedGraph(depth, func(i int) int { return i - 1 }) }
func starGraph(rays int) *graph   { return rootedGraph(rays, func(int) int { return 0 }) }

// rootedGraph is one fact, and n short procedures that each cite one record.
func rootedGraph(n int, cited func(i int) int) *graph {
	random := seeded("rooted")
	g := &graph{records: []record{{id: randomID(random), lane: "facts", content: "the root"}}, hubs: []int{0}}
	for i := 1; i <= n; i++ {
		g.records = append(g.records, record{randomID(random), "procedures", fmt.Sprint("step ", i), []int32{int32(cited(i))}})
	}
	return g
}

func randomID(random *rand.Rand) string { return fmt.Sprintf("m-%016x", random.Uint64()) }

// prose makes text from made-up words, as unevenly used as those of a language.
type prose struct{ ranks *rand.Zipf }

func newProse(purpose string) prose {
	return prose{rand.NewZipf(seeded(purpose+" prose"), 1.07, 2.7, 50_000)}
}

func (p prose) content() string {
	const consonants, vowels = "bdfgkmnprtvz", "aiou"
	text := make([]byte, 0, contentSize+16)
	for len(text) < contentSize-3 {
		for rank := p.ranks.Uint64() + 1; rank > 0; rank /= uint64(len(consonants) * len(vowels)) {
			text = append(text, consonants[rank%uint64(len(consonants))], vowels[rank/uint64(len(consonants))%uint64(len(vowels))])
		}
		text = append(text, 'k', ' ') // an ending that no stemmer removes
	}
	return string(text[:len(text)-1])
}
