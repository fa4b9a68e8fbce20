package ledger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/table"
)

// engine is a ledger that has applied a prefix of each stream.
type engine struct {
	*Ledger
	t       *testing.T
	applied [streams]int
}

const streams = 3

type logs [streams][]*commit.Event

func newEngine(t *testing.T) *engine { return &engine{Ledger: New(new(table.Set)), t: t} }

func (e *engine) receive(all *logs, stream int) {
	if e.applied[stream] == len(all[stream]) {
		return
	}
	if _, err := e.Apply(new(table.Journal), all[stream][e.applied[stream]], func(commit.Token, commit.Seen) bool { return false }); err != nil {
		e.t.Fatal(err)
	}
	e.applied[stream]++
}

// act logs a random fact about one key, as far as this engine knows it.
func (e *engine) act(all *logs, stream int, dice *rand.Rand) {
	id := commit.EventID{Stream: commit.Stream(stream + 1), N: uint64(len(all[stream]))}
	topic := &Topic{ID: id.Name(commit.CallPrefix), Lane: "effects", Key: commit.Token{1}}
	fact := &Fact{Kind: commit.BeginEffect, Text: &Text{Note: fmt.Sprint(id)}, Detail: Detail{Attempt: 1, Until: 1 + dice.Int64N(5)}}
	if held := e.Holder(topic.Key); held != nil {
		attempt := held.Attempts[dice.IntN(len(held.Attempts))]
		topic, fact.Intent = held.Topic, attempt.Event
		fact.Kind = []commit.Kind{commit.BeginEffect, commit.FinishEffect, commit.ResolveEffect, commit.RenewEffect, commit.LapseEffect, commit.ClaimEffect}[dice.IntN(6)]
		switch fact.Kind {
		case commit.BeginEffect:
			fact.Attempt, fact.Seen, fact.Claims = held.Begin.Attempt+1, e.Seen(topic), dice.IntN(2) == 0
		case commit.FinishEffect:
			fact.State = []State{Committed, RolledBack, Indeterminate}[dice.IntN(3)]
		case commit.ResolveEffect:
			fact.State, fact.Seen = []State{Committed, RolledBack}[dice.IntN(2)], e.Seen(topic)
		case commit.ClaimEffect:
			fact.Verdict = []Verdict{Won, Lost, Withdrawn}[dice.IntN(3)]
		}
	}
	op, err := topic.Op(fact)
	if err != nil {
		e.t.Fatal(err)
	}
	all[stream] = append(all[stream], &commit.Event{Header: &commit.Header{Time: dice.Int64N(10)}, Op: op, ID: id, Foreign: true})
	e.receive(all, stream)
}

// describe gives every row, status and index.
func (e *engine) describe() string {
	var lines []string
	for id := range e.Topics() {
		row, err := json.Marshal(e.Effect(id))
		if err != nil {
			e.t.Fatal(err)
		}
		lines = append(lines, string(row))
	}
	slices.Sort(lines)
	return fmt.Sprint(lines, e.byKey, e.contested, e.bySession, e.open, e.NextDeadline(), e.leases.Len())
}

func TestStateDependsOnlyOnTheSetOfFacts(t *testing.T) {
	for seed := range uint64(500) {
		dice := rand.New(rand.NewPCG(seed, 0))
		var all logs
		engines := []*engine{newEngine(t), newEngine(t), newEngine(t), newEngine(t)} // the last only listens
		for range 60 {
			if own := dice.IntN(streams); dice.IntN(3) == 0 {
				engines[own].act(&all, own, dice)
			} else {
				engines[own].receive(&all, dice.IntN(streams))
			}
		}
		for _, e := range engines {
			for _, stream := range dice.Perm(streams) {
				for range all[stream] {
					e.receive(&all, stream)
				}
			}
			if got, want := e.describe(), engines[0].describe(); got != want {
				t.Fatalf("seed %d:\n%s\n%s", seed, got, want)
			}
		}
	}
}
