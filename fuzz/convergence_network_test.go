package fuzz

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/internal/state"
)

type fleetStream struct {
	id     commit.Stream
	origin *fleetMember
}

// parcel is a run of one stream's commits, as some engine once had them.
type parcel struct {
	from    commit.EventID
	entries []commit.Entry
}

func (m *fleetMember) holds(stream commit.Stream) uint64 {
	held, _ := m.engine.Holding(stream)
	return held.Events
}

func (f *fleet) fetch(source *fleetMember, from commit.EventID) parcel {
	entries, err := source.engine.Entries(f.Context(), from, math.MaxInt)
	f.require(err)
	for _, entry := range entries {
		if slices.ContainsFunc(entry.Texts, func(text []byte) bool { return bytes.Contains(text, []byte(homeLane+"|")) }) {
			f.Fatalf("%s sends the text of a home lane", source.name)
		}
	}
	return parcel{from, entries}
}

// hear gives an engine an old parcel, or a new one from a stream's origin or
// from any other engine. A new one may repeat commits, stop short and lack texts.
func (f *fleet) hear(m *fleetMember) {
	if len(f.inFlight) > 0 && f.IntN(5) == 0 {
		f.deliver(m, pick(f.dice, f.inFlight))
		return
	}
	for range 1 + f.IntN(3) {
		stream := pick(f.dice, f.streams)
		source, from := stream.origin, commit.EventID{Stream: stream.id, N: m.holds(stream.id)}
		if f.IntN(4) == 0 {
			source = pick(f.dice, f.members)
		}
		if f.IntN(5) == 0 {
			from.N = f.Uint64N(from.N + 1)
		}
		p := f.fetch(source, from)
		if len(p.entries) == 0 {
			continue
		}
		f.inFlight = append(f.inFlight, p)
		if f.IntN(3) == 0 {
			p.entries = p.entries[:1+f.IntN(len(p.entries))]
		}
		if f.IntN(5) == 0 {
			p.entries = f.withoutSomeTexts(p.entries)
		}
		f.deliver(m, p)
	}
}

func (f *fleet) withoutSomeTexts(entries []commit.Entry) []commit.Entry {
	entries = slices.Clone(entries)
	for i := range entries {
		if f.IntN(2) == 0 {
			entries[i].Texts = nil
		}
	}
	return entries
}

func (f *fleet) deliver(m *fleetMember, p parcel) {
	held := m.holds(p.from.Stream)
	merged, err := m.engine.Merge(f.Context(), engine.System, p.entries, nil)
	if p.from.N > held && errors.Is(err, state.ErrGap) {
		return
	}
	f.note(m, "merges %x from %d, and has %d: %+v", uint64(p.from.Stream), p.from.N, m.holds(p.from.Stream), merged)
	f.require(err)
	for _, entry := range p.entries {
		_, ops, err := entry.Open()
		f.require(err)
		for _, op := range ops {
			if !op.Home && slices.Contains(fatalKinds, op.Kind) {
				m.dead[op.Ref.String()] = true
			}
		}
	}
}

// fatalKinds kill at least the version that their writer had in view.
var fatalKinds = []commit.Kind{commit.Forget, commit.Erase, commit.Expire, commit.Correct, commit.Adjust}

// catchUp repeats every stream whole, for the texts that went missing.
func (f *fleet) catchUp() {
	f.now = f.now.Add(pick(f.dice, []time.Duration{time.Minute, time.Hour}))
	f.exchange(true)
}

// joinLate adds an engine that hears of everything from one other, and so finds
// each text only where that one got it.
func (f *fleet) joinLate() {
	source, m := pick(f.dice, f.members), f.add("Z")
	for range 2 {
		for _, i := range f.Perm(len(f.streams)) {
			if p := f.fetch(source, commit.EventID{Stream: f.streams[i].id}); len(p.entries) > 0 {
				f.deliver(m, p)
				f.checkServed(m)
			}
		}
	}
	f.exchange(false)
}

// exchange sets all clocks right, and delivers until no engine has anything new.
func (f *fleet) exchange(fromStart bool) {
	for _, m := range f.members {
		m.skew = 0
		f.tick(m)
	}
	const enough = 10
	for round, busy := 0, true; busy; round++ {
		if busy = round == 0; round == enough {
			f.Fatal("the engines never stop answering one another")
		}
		for _, stream := range f.streams {
			from := commit.EventID{Stream: stream.id, N: math.MaxUint64}
			for _, m := range f.members {
				from.N = min(from.N, m.holds(stream.id))
			}
			if round == 0 && fromStart {
				from.N = 0
			}
			p := f.fetch(stream.origin, from)
			for _, m := range f.members {
				if m != stream.origin && len(p.entries) > 0 {
					busy = true
					f.deliver(m, p)
					f.checkServed(m)
				}
			}
		}
	}
}

type claimedRound struct {
	key   commit.Token
	round int
}

var (
	errNoQuorum = errors.New("no quorum")
	fleetTokens = commit.NewTokenizer(commit.TokenKey{})
)

// claimerFor stands in for the broker. A claim may fail, and may land though it fails.
func (f *fleet) claimerFor(m *fleetMember) ledger.Claimer {
	return func(_ context.Context, key commit.Token, round int, claim ledger.Claim) (ledger.Claim, error) {
		slot, roll := claimedRound{fleetTokens.Adopt(m.engine.State.Tokens, key), round}, f.IntN(12)
		if _, taken := f.claims[slot]; !taken && roll != 0 {
			f.claims[slot] = claim
		}
		if roll <= 1 {
			return ledger.Claim{}, errNoQuorum
		}
		return f.claims[slot], nil
	}
}
