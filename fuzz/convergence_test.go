package fuzz

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/internal/state"
)

// TestEnginesConverge runs a few engines that all write at once and hear of one
// another late, twice and out of order, and then lets them catch up.
func TestEnginesConverge(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(300)) // no more: pools keep closed stores for two cycles
	eachHistory(t, 200, func(t *testing.T, d dice, _ premise.Placement) {
		f := newFleet(t, d)
		for range 40 + d.IntN(100) {
			f.step(pick(d, f.members))
		}
		if f.catchUp(); d.oneIn(4) {
			f.joinLate()
		}
		f.checkAgreement()
	})
}

// fleet is one random history of several engines.
type fleet struct {
	*testing.T
	dice
	dir     string
	members []*fleetMember
	now     time.Time
	trace   []string

	// Each history has its own mix, so that some go deep into a few rules.
	ids       []string
	moves     []fleetMove
	talkative int // the percentage of steps that deliver
	meshed    bool

	streams  []fleetStream
	inFlight []parcel
	claims   map[claimedRound]ledger.Claim
	ran      map[string]bool

	calls, sessions []string
	corrections     [][2]string // a record, and a correction of it
	attempts        []premise.Begun
}

// fleetMember is one engine, across its restarts.
type fleetMember struct {
	*premise.Store
	engine  *engine.Engine
	name    string
	history vfs.FS
	skew    time.Duration
	clock   atomic.Int64

	// served has the ref that each id was last served with, and dead the refs
	// that the engine has stopped serving or has been told are dead.
	served map[string]string
	dead   map[string]bool
}

const homeLane = "diary"

func newFleet(t *testing.T, d dice) *fleet {
	f := &fleet{
		T: t, dice: d, dir: t.TempDir(), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		ids: strings.Split("abcdefghijkl"[:3+d.IntN(10)], ""), moves: drawFleetMoves(d),
		talkative: 15 + d.IntN(45), meshed: d.IntN(3) > 0,
		claims: map[claimedRound]ledger.Claim{}, ran: map[string]bool{},
	}
	t.Cleanup(func() {
		for _, m := range f.members {
			if err := m.Close(); err != nil {
				t.Error(err)
			}
		}
		if t.Failed() {
			t.Log("\n" + strings.Join(f.trace, "\n"))
		}
	})
	for _, name := range strings.Split("ABCDE"[:3+d.IntN(3)], "") {
		f.add(name)
	}
	return f
}

func (f *fleet) add(name string) *fleetMember {
	m := &fleetMember{name: name, history: vfs.NewMem(), served: map[string]string{}, dead: map[string]bool{}}
	f.skewClock(m)
	m.clock.Store(f.now.Add(m.skew).UnixNano())
	f.start(m)
	f.members = append(f.members, m)
	_, err := m.PolicySet(f.Context(), []byte("[lanes."+homeLane+"]\nhome = true\n"), premise.PolicyOptions{})
	f.require(err)
	if f.meshed {
		f.require(m.engine.Write(f.Context(), engine.System, func(tx *state.Txn) error { return tx.Emit(&commit.Op{Kind: commit.JoinMesh}) }))
	}
	return m
}

func (f *fleet) start(m *fleetMember) {
	stream := commit.Stream(f.Uint64() | 1)
	opts := &premise.Options{
		Placement: pick(f.dice, bothPlacements), Principal: m.name,
		Clock: func() time.Time { return time.Unix(0, m.clock.Load()) },
	}
	store, err := link.OpenTuned(filepath.Join(f.dir, m.name), opts, engine.Tuning{Hook: withoutSyncs, FS: m.history, SegmentSize: 32 << 10, Stream: stream})
	f.require(err)
	m.Store = store.(*premise.Store)
	m.engine, err = link.EngineOf(store)
	f.require(err)
	m.engine.State.Ledger.SetClaimer(f.claimerFor(m))
	f.streams = append(f.streams, fleetStream{stream, m})
	f.note(m, "starts stream %x, %s", uint64(stream), opts.Placement)
}

func withoutSyncs(step durable.Step) error {
	if step.Op == durable.OpSync || step.Op == durable.OpSyncDir {
		return durable.ErrSkip
	}
	return nil
}

func (f *fleet) restart(m *fleetMember) {
	f.require(m.Close())
	f.start(m)
}

// skewClock may set a clock back. Whole seconds make stamps tie.
func (f *fleet) skewClock(m *fleetMember) {
	m.skew = pick(f.dice, []time.Duration{0, 0, 1, -1, 5, -5, 60, -60}) * time.Second
}

// tick moves an engine's clock, and logs what falls due, so that its own timer
// has nothing to do at a moment that the seed did not choose.
func (f *fleet) tick(m *fleetMember) {
	m.clock.Store(f.now.Add(m.skew).UnixNano())
	f.require(m.engine.Write(f.Context(), engine.System, func(*state.Txn) error { return nil }))
}

func (f *fleet) step(m *fleetMember) {
	f.now = f.now.Add(time.Duration(f.IntN(2)) * time.Second)
	f.tick(m)
	switch roll := f.IntN(100); {
	case roll < f.talkative:
		f.hear(m)
	case roll == 98:
		f.skewClock(m)
	case roll == 99:
		f.restart(m)
	default:
		f.play(m, m.Store, pick(f.dice, f.moves))
	}
	f.checkServed(m)
}

// play makes a move, which the engine is free to refuse.
func (f *fleet) play(m *fleetMember, store *premise.Store, move fleetMove) {
	said, err := move.play(fleetTurn{f, m, store})
	outcome := "ok"
	if err != nil {
		outcome = string(premise.AsError(err).Code)
	}
	f.note(m, "%s %s: %s", move.name, said, outcome)
	if errors.Is(err, premise.ErrCorrupt) || errors.Is(err, premise.ErrUnavailable) && !errors.Is(err, errNoQuorum) {
		f.Fatal(err)
	}
}

func (f *fleet) note(m *fleetMember, format string, args ...any) {
	f.trace = append(f.trace, time.Unix(0, m.clock.Load()).UTC().Format("04:05 ")+m.name+" "+fmt.Sprintf(format, args...))
}

func (f *fleet) require(err error) {
	if err != nil {
		f.Helper()
		f.Fatal(err)
	}
}
