package main

import (
	"errors"
	"testing"
	"time"

	"github.com/premise/premise"
)

func init() {
	register(func(w *workloads) []row {
		return append([]row{
			{w.memory40k, "get", reading, func(t *trial) { validatedGet(t, getTargets{sqlite: 100, memDB: 10}) }},
			{w.memory40k, "get-scoped", reading, scopedGet},
			{w.memory40k, "get-expiring", reading, expiringGet},
			{w.memory40k, "get-allocations", writing, getAllocations},
		}, onEach(w.large, "get", reading, func(t *trial) { validatedGet(t, getTargets{sqlite: 25, bolt: 5}) })...)
	})
}

const readRounds = 15

// getTargets are how many times faster than each peer Get should be.
type getTargets struct{ sqlite, bolt, memDB float64 }

func validatedGet(t *trial, want getTargets) {
	g, s, db := t.graph(), t.store(), t.sqlite()
	sides := []side{
		t.getter(ours, s.Store), t.mapReader(),
		t.peerReader("SQLite", db.content), t.peerReader("SQLite, bare driver", db.direct(t)), t.peerReader("bbolt", t.newBolt(g)),
	}
	if want.memDB != noTarget {
		sides = append(sides, t.peerReader("go-memdb", newMemDB(g)))
	}
	f := t.race(readRounds, sides...)
	for i, peer := range f[2:] {
		t.faster(f[0], peer, []float64{want.sqlite, want.sqlite, want.bolt, want.memDB}[i])
	}
	t.within(f[0], f[1], 1.5)
}

// scopedGet reads records that are all in one scope, as an agent bound to it.
func scopedGet(t *trial) {
	scoped := *t.graph()
	scoped.scope = "alice"
	s := t.newStore(&scoped, premise.Eager)
	_, err := s.As("agent").Scope("bob").Get(scoped.records[0].id)
	agree("another scope is refused", errors.Is(err, premise.ErrNotFound), true)
	f := t.race(readRounds, t.getter(ours, s.As("agent").Scope("alice")), t.mapReader(),
		t.peerReader("SQLite", t.sqlite().content), t.getter("operator's Get", s.Store))
	t.faster(f[0], f[2], 100)
	t.within(f[0], f[1], 1.5)
	t.within(f[0], f[3], noTarget)
}

func expiringGet(t *trial) {
	expiring, plain := *t.graph(), t.store().Store
	expiring.expiry = time.Now().Add(24 * time.Hour)
	floor := t.reader("Get and a clock read", t.probes(), func(ids []string) (sum int) {
		for _, id := range ids {
			view, _ := plain.Get(id)
			sum += len(view.Content) + int(time.Now().UnixNano()&1)
		}
		return sum
	})
	f := t.race(readRounds, t.getter(ours, t.newStore(&expiring, premise.Eager).Store), floor)
	t.within(f[0], f[1], 1.2)
}

func getAllocations(t *trial) {
	g, s := t.graph(), t.store()
	var stale string
	for _, r := range g.records {
		if stale = r.id; r.cites != nil && r.cites[0] == 0 {
			break
		}
	}
	hub, valid := g.records[0].id, g.records[1].id
	defer t.restore(s, hub, t.forget(s, hub))
	t.settle(s)
	for _, read := range []struct {
		name, id string
		want     error
	}{{"valid", valid, nil}, {"stale", stale, premise.ErrStale}, {"unknown", "no such id", premise.ErrNotFound}} {
		most := 0.0
		for _, handle := range []*premise.Store{s.Store, s.As("agent").Scope("alice")} {
			var err error
			most = max(most, testing.AllocsPerRun(1000, func() { _, err = handle.Get(read.id) }))
			agree("the answer for a "+read.name+" record", errors.Is(err, read.want), true)
		}
		t.atMost(figure{read.name, most, digits}, 0)
	}
}

// sameContent checks a side's answers against the graph.
func (t *trial) sameContent(name string, get func(id string) string) {
	for _, r := range t.graph().sample(2000) {
		agree(name+" reading "+r.id, get(r.id), r.content)
	}
	agree(name+" reading an unknown id", get("no such id"), "")
}

func (t *trial) getter(name string, s *premise.Store) side {
	t.sameContent(name, (&store{Store: s}).content)
	return t.reader(name, t.probes(), getAll(s))
}

func (t *trial) mapReader() side {
	contents := t.bareMap()
	t.sameContent("the map", func(id string) string { return contents[id] })
	return t.reader("bare map", t.probes(), func(ids []string) (sum int) {
		for _, id := range ids {
			sum += len(contents[id])
		}
		return sum
	})
}

// peerReader is for peers slow enough that an indirect call is nothing.
func (t *trial) peerReader(name string, get func(id string) string) side {
	t.sameContent(name, get)
	return t.reader(name, t.probes(), func(ids []string) (sum int) {
		for _, id := range ids {
			sum += len(get(id))
		}
		return sum
	})
}
