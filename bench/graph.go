package main

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/premise/premise"
)

// record cites others by their places in the graph, which are before its own.
type record struct {
	id, lane, content string
	cites             []int32
}

// contentIn returns other content of the same length for each of ten editions.
func (r record) contentIn(edition int) string { return strconv.Itoa(edition) + r.content[1:] }

// graph is the records that every side is given, and the judge of their answers.
type graph struct {
	records []record
	// hubs are the records made to have many dependents, if any.
	hubs []int
	// expiry and scope, if set, apply to all the records.
	expiry time.Time
	scope  string
}

func (g *graph) draft(r record) premise.Draft {
	d := premise.Draft{ID: r.id, Lane: r.lane, Content: r.content, ExpiresAt: g.expiry, Scope: g.scope}
	for _, cited := range r.cites {
		d.Cites = append(d.Cites, g.records[cited].id)
	}
	return d
}

// dependents counts what rests on a record, at any depth.
func (g *graph) dependents(root int) (count int) {
	rests := make([]bool, len(g.records))
	rests[root] = true
	for i := root + 1; i < len(rests); i++ {
		if rests[i] = slices.ContainsFunc(g.records[i].cites, func(cited int32) bool { return rests[cited] }); rests[i] {
			count++
		}
	}
	return count
}

// smallRoots picks records at random, of any age, with at most so many dependents.
func (g *graph) smallRoots(n, dependents int) (ids []string) {
	for _, i := range seeded("victims").Perm(len(g.records)) {
		if g.dependents(i) <= dependents {
			if ids = append(ids, g.records[i].id); len(ids) == n {
				break
			}
		}
	}
	return ids
}

// largestHub returns the record that is cited most often.
func (g *graph) largestHub() int {
	fanout := make([]int, len(g.records))
	for _, r := range g.records {
		for _, cited := range r.cites {
			fanout[cited]++
		}
	}
	return slices.Index(fanout, slices.Max(fanout))
}

// probes picks ids at random. They are copies, as a caller's would be: strings
// that share their bytes compare equal without being read.
func (g *graph) probes(n int) []string {
	random := seeded("probes")
	ids := make([]string, n)
	for i := range ids {
		ids[i] = strings.Clone(g.records[random.IntN(len(g.records))].id)
	}
	return ids
}

func (t *trial) probes() []string {
	return shared(t, t.on.name+" probes", func(t *trial) []string { return t.graph().probes(t.scaled(1<<20, 1<<13)) })
}

// sample returns some records, evenly spread.
func (g *graph) sample(n int) (records []record) {
	for i := 0; i < len(g.records); i += max(1, len(g.records)/n) {
		records = append(records, g.records[i])
	}
	return records
}

// seeded returns the same numbers for the same purpose in every run.
func seeded(purpose string) *rand.Rand {
	var seed [32]byte
	copy(seed[:], purpose)
	return rand.New(rand.NewChaCha8(seed))
}
