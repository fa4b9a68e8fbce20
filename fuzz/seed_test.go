package fuzz

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/premise/premise"
)

var bothPlacements = []premise.Placement{premise.Eager, premise.Resolve}

// setting reads a number from the environment.
func setting(name string, byDefault int) int {
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil {
		return byDefault
	}
	return n
}

func diceOf(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

// eachHistory runs a test once for each seed, in the placements by turns.
func eachHistory(t *testing.T, byDefault int, test func(*testing.T, dice, premise.Placement)) {
	first := setting("PREMISE_SEED", 1)
	for n := range setting("PREMISE_HISTORIES", byDefault) {
		seed := first + n
		if !t.Run(strconv.Itoa(seed), func(t *testing.T) { test(t, diceOf(uint64(seed)), bothPlacements[seed%2]) }) {
			t.Fatalf("to replay: PREMISE_SEED=%d PREMISE_HISTORIES=1 go test ./fuzz -run '^%s$'", seed, t.Name())
		}
	}
}

// seededDice is for a test that is one long history, run with some settings.
func seededDice(t *testing.T, settings string) dice {
	seed := setting("PREMISE_SEED", 1)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("to replay: PREMISE_SEED=%d %s go test ./fuzz -timeout 0 -run '^%s$'", seed, settings, t.Name())
		}
	})
	return diceOf(uint64(seed))
}
