package main

import (
	"os"
	"runtime"
	"slices"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/importfile"
)

func init() {
	register(func(w *workloads) []row {
		return slices.Concat(
			onEach(w.large, "import", loading, importAll),
			onEach(w.large, "heap", reopening, heapPerRecord),
			onEach(w.large, "reopen", reopening, reopen),
			[]row{{w.memory100k, "dead-versions", reopening, deadVersions}},
		)
	})
}

// importAll reports the loads that made the workload's fixtures.
func importAll(t *trial) {
	const bytesAtPeak = 2000 // for each record, with the log's pages in the cache
	wakeMemory(min(bytesAtPeak*len(t.graph().records), memoryLimit/2))
	s, db, n := t.store(), t.sqlite(), float64(len(t.graph().records))
	t.sameContent(ours, s.content)
	t.sameContent("SQLite", db.content)
	f := asRates(figure{name: ours, cost: s.imported / n}, figure{name: "SQLite", cost: (t.readForSQLite() + db.loaded) / n},
		figure{cost: s.filed / n}, figure{name: "SQLite, given parsed rows", cost: db.loaded / n})
	t.faster(f[0], f[1], 3)
	t.faster(f[0], f[3], noTarget)
	t.notef("Counting the wait for the history to catch up: %s.", f[2])
}

// readForSQLite times what SQLite's load leaves out: reading the same file, with
// Premise's own parser, and turning the cited ids into row numbers.
func (t *trial) readForSQLite() float64 {
	g := t.graph()
	file := must(os.Open(t.linesFile(g, g.records)))
	defer os.Remove(file.Name())
	defer file.Close()
	return timed(func() {
		lines := must(importfile.Read(file, importfile.Options{}))
		rows := make(map[string]int, lines.Len())
		for put := range lines.Puts() {
			for _, id := range put.Cites {
				sink += rows[id]
			}
			rows[put.ID] = len(rows)
		}
		agree("lines read for SQLite", len(rows), len(g.records))
	})
}

// heapHeld closes a store, and returns how much heap that freed.
func heapHeld(s *store) float64 {
	open := liveHeap()
	check(s.close())
	return open - liveHeap()
}

func heapPerRecord(t *trial) {
	g, s := t.graph(), t.store()
	allowed := 0
	for _, r := range g.records {
		allowed += len(r.id) + len(r.content) + 12*len(r.cites)
	}
	for _, when := range []string{"imported", "reopened"} {
		t.atMost(figure{when, (heapHeld(s) - float64(allowed)) / float64(len(g.records)), byteCount}, 150)
		s.open()
	}
	t.notef("Bytes a record, beyond its id, its content and 12 for each citation.")
}

// reopener times a closed store from Open to its first answer.
func reopener(name string, s *store, id string) side {
	return side{name, func() float64 {
		runtime.GC()
		took := timed(func() {
			s.open()
			must(s.Get(id))
		})
		check(s.close())
		return took
	}}
}

func reopen(t *trial) {
	g, s := t.graph(), t.store()
	check(s.close())
	f := t.race(5, reopener(ours, s, g.records[len(g.records)-1].id), t.pebbleScan(g))
	s.open()
	t.sameContent(ours, s.content)
	t.within(f[0], f[1], 3)
}

func deadVersions(t *trial) {
	const deadPerLive = 10
	g := t.graph()
	fresh, aged := t.newStore(g, premise.Eager), t.newStore(g, premise.Eager)
	for left := deadPerLive - 1; left >= 0; left-- {
		rewriteAll(t, aged, g, left)
	}
	t.sameContent(ours, aged.content)
	last := g.records[len(g.records)-1].id
	agree("versions", must(aged.Get(last)).Version(), deadPerLive+1)

	perDead := func(when string) figure {
		return figure{"a dead version, " + when, (heapHeld(aged) - heapHeld(fresh)) / float64(deadPerLive*len(g.records)), byteCount}
	}
	running := perDead("running")
	f := t.race(7, reopener("reopen", aged, last), reopener("with no dead versions", fresh, last))
	fresh.open()
	aged.open()
	t.within(f[0], f[1], 1.5)
	t.atMost(running, 16)
	t.atMost(perDead("reopened"), 16)
}

// rewriteAll gives every record of a memory graph one new version. Edition 0
// has the graph's own content.
func rewriteAll(t *trial, s *store, g *graph, edition int) {
	rewrite := func(tx *premise.Store, r record) (err error) {
		if edition != 0 {
			r.content = r.contentIn(edition)
		}
		if r.cites == nil {
			_, err = tx.Update(t.ctx, r.id, premise.Revision{Content: &r.content})
		} else { // stale by now, since its hub came first
			_, err = tx.Readmit(t.ctx, r.id, premise.ReadmitOptions{Content: &r.content, Cites: g.draft(r).Cites, Latest: true})
		}
		return err
	}
	for part := range slices.Chunk(g.records, 1000) {
		t.batch(s, part, rewrite)
	}
	t.settle(s)
}
