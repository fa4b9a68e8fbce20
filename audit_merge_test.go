package premise_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/premise/premise"
)

func TestTheAuditOfMergedStores(t *testing.T) {
	for seed := range uint64(5) {
		clock, random := new(dial), rand.New(rand.NewPCG(seed, 9))
		stores := [2]*memory{openMemory(t, &premise.Options{Clock: clock.now}), openMemory(t, &premise.Options{Clock: clock.now})}
		send := func(from int) {
			var file bytes.Buffer
			must(stores[from].Export(t.Context(), &file, premise.ExportOptions{}))
			must(stores[1-from].Import(t.Context(), &file, premise.ImportOptions{}))
		}
		past := map[premise.Moment][]string{}
		for step := range 120 {
			if changeAtRandom(t, stores[step%2].Store, random, clock.tick()); random.IntN(12) == 0 {
				send(random.IntN(2))
			}
			must(stores[0].Stats(t.Context())) // logs what has expired, which a plain get does not
			past[premise.AtTime(clock.now())] = everyAnswer(t, stores[0].Store, premise.Moment{})
		}
		clock.tick()
		send(0)
		send(1)

		for at, want := range past {
			for i, got := range everyAnswer(t, stores[0].Store, at) {
				if got != want[i] {
					t.Fatalf("seed %d, as of %s:\n got %s\nwant %s", seed, at, got, want[i])
				}
			}
		}
		log := allEvents(t, stores[0].Store, premise.EventOptions{SinceSeq: new(uint64)})
		for range 30 {
			e := log[random.IntN(len(log))]
			checkFilter(t, stores[0].Store, log, premise.EventFilter{Start: e.Timestamp, End: e.Timestamp.Add(5e9)}, 7)
			checkFilter(t, stores[0].Store, log, premise.EventFilter{OpID: e.OpID}, 7)
			checkFilter(t, stores[0].Store, log, premise.EventFilter{ID: e.RecordID, Lane: e.Lane}, 50)
		}
		for _, scope := range []func(*memory) *premise.Store{
			func(m *memory) *premise.Store { return m.Store }, func(m *memory) *premise.Store { return m.Scope("ann") },
		} {
			here := allEvents(t, scope(stores[0]), premise.EventOptions{})
			for _, there := range allEvents(t, scope(stores[1]), premise.EventOptions{}) {
				i := slices.IndexFunc(here, func(e premise.Event) bool { return e.LogID == there.LogID })
				if i < 0 {
					t.Fatalf("seed %d: only one store shows %s", seed, asJSON(there, nil))
				}
				if there.Seq = here[i].Seq; asJSON(there, nil) != asJSON(here[i], nil) {
					t.Fatalf("seed %d: one event reads two ways:\n%s\n%s", seed, asJSON(there, nil), asJSON(here[i], nil))
				}
			}
		}
	}
}
