package main

import (
	"golang.org/x/sync/errgroup"

	"github.com/premise/premise"
)

func init() {
	register(func(w *workloads) []row {
		return []row{{w.memory40k, "put", writing, putAlone}, {w.memory40k, "put-64", writing, putTogether}}
	})
}

// putBench gives Premise and SQLite the same new records, each at its own pace.
type putBench struct {
	*trial
	g                 *graph
	s                 *store
	db                *sqlite
	arrivals          []record
	inStore, inSQLite int
}

func newPutBench(t *trial, arrivals int) *putBench {
	g := t.graph()
	return &putBench{trial: t, g: g, s: t.newStore(g, premise.Eager), db: t.newSQLite(g), arrivals: g.arrivals(arrivals)}
}

func (b *putBench) nextDrafts(n int) (drafts []premise.Draft) {
	for _, r := range b.arrivals[b.inStore:][:n] {
		drafts = append(drafts, b.g.draft(r))
	}
	b.inStore += n
	return drafts
}

// commitSQLite puts n records in one transaction.
func (b *putBench) commitSQLite(n int) {
	b.db.transact(func() {
		for _, r := range b.arrivals[b.inSQLite:][:n] {
			b.db.put(b.g, r)
		}
	})
	b.inSQLite += n
}

func (b *putBench) checkStored() {
	for _, r := range b.arrivals[:b.inStore] {
		agree("a record that was put", b.s.content(r.id), r.content)
	}
	for _, r := range b.arrivals[:b.inSQLite] {
		agree("a record put in SQLite", b.db.content(r.id), r.content)
	}
}

func putAlone(t *trial) {
	const rounds = 15
	n := t.scaled(200, 10)
	b := newPutBench(t, rounds*n)
	f := t.race(rounds, side{ours, func() float64 {
		defer t.settle(b.s)
		drafts := b.nextDrafts(n)
		return latency(n, func(i int) { must(b.s.Put(t.ctx, drafts[i])) })
	}}, side{"SQLite", func() float64 {
		return latency(n, func(int) { b.commitSQLite(1) })
	}}, t.syncedAppend(), t.syncedOverwrite())
	b.checkStored()
	t.within(f[0], f[2], 1.25)
	t.within(f[0], f[3], noTarget)
	t.faster(f[0], f[1], noTarget)
	t.above(f[2], f[0], f[1])
}

// putTogether runs SQLite's writers one after another, which is the best that
// its one write lock allows.
func putTogether(t *trial) {
	const rounds, writers = 7, 64
	each := t.scaled(400, 10)
	b := newPutBench(t, rounds*writers*each)
	var filed []float64
	f := t.race(rounds, side{ours, func() float64 {
		drafts := b.nextDrafts(writers * each)
		took := timed(func() { check(putConcurrently(t, b.s, drafts, writers)) })
		filed = append(filed, (took+timed(func() { t.settle(b.s) }))/float64(len(drafts)))
		return took / float64(len(drafts))
	}}, side{"SQLite", func() float64 {
		return mean(each, func(int) { b.commitSQLite(1) })
	}}, side{"SQLite, 64 a transaction", func() float64 {
		return mean(each/8, func(int) { b.commitSQLite(writers) }) / writers
	}}, t.syncedAppend())
	b.checkStored()
	asRates(f[:3]...)
	t.faster(f[0], f[1], 20)
	t.faster(f[0], f[2], 2)
	t.above(f[3], figure{"each writer's put", f[0].cost * writers, duration})
	t.notef("Counting the wait for the history to catch up: %s.", asRates(figure{cost: median(filed)})[0])
}

func putConcurrently(t *trial, s *store, drafts []premise.Draft, writers int) error {
	var group errgroup.Group
	for first := range writers {
		group.Go(func() (err error) {
			for i := first; i < len(drafts) && err == nil; i += writers {
				_, err = s.Put(t.ctx, drafts[i])
			}
			return err
		})
	}
	return group.Wait()
}
