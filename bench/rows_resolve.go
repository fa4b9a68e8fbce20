package main

import (
	"slices"

	"github.com/premise/premise"
)

func init() {
	register(func(w *workloads) []row {
		i := slices.IndexFunc(w.real, func(w *workload) bool { return w.name == "metamath-set" })
		if i < 0 {
			return []row{{w.memory40k, "resolve", reading, func(t *trial) {
				resolveGet(t, noTarget)
				t.notef("The target against SQLite is for metamath-set, which is absent.")
			}}}
		}
		return []row{{w.real[i], "resolve", reading, func(t *trial) { resolveGet(t, 1000) }}}
	})
}

const (
	readsPerForget = 1000
	smallForget    = 10 // dependents at most
)

func resolveGet(t *trial, target float64) {
	g := t.graph()
	s, db := t.newStore(g, premise.Resolve), t.newSQLite(g)
	getAll(s.Store)(t.probes()) // fills the memo
	quiet := t.race(readRounds, t.getter("nothing died", s.Store), t.getter("eager", t.store().Store))

	const rounds, forgetsPerRound = 9, 10
	victims := g.smallRoots(rounds*forgetsPerRound, smallForget)
	nextVictim, nextReads, nextProbe := cycle(victims), cycle(slices.Collect(slices.Chunk(t.probes(), readsPerForget))), cycle(t.probes())
	f := t.race(rounds, side{ours, func() (took float64) {
		for range forgetsPerRound {
			victim, ids := nextVictim(), nextReads()
			t.forget(s, victim)
			db.forget(victim)
			took += timed(func() { sink += getAll(s.Store)(ids) }) / float64(len(ids))
		}
		return took / forgetsPerRound
	}}, side{"SQLite", func() float64 {
		return mean(t.scaled(30, 5), func(int) { sink += len(db.text(sqlResolve, nextProbe())) })
	}})
	for _, r := range g.records {
		agree("resolving "+r.id, s.content(r.id), db.content(r.id))
	}
	for _, id := range slices.Concat(victims[:min(len(victims), 20)], t.probes()[:20]) {
		agree("SQLite resolving "+id, db.text(sqlResolve, id), s.content(id))
	}
	t.faster(f[0], f[1], target)
	t.within(quiet[0], quiet[1], 2)
}
