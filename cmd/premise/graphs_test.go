package main

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
)

// TestRealGraphs takes public citation graphs through a forget and its repair.
// NAME.expected.json has counts of dependents found by breadth-first search.
// Every command is a new process, so each step also follows a reopen.
func TestRealGraphs(t *testing.T) {
	for _, name := range []string{"metamath-iset", "metamath-set", "cit-hepph", "git-commits"} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "metamath-iset" {
				t.Skip("a large graph")
			}
			base := filepath.Join(checkout, "../shared/data", name)
			data, err := os.ReadFile(base + ".expected.json")
			if os.IsNotExist(err) {
				t.Skip("the graph is not there")
			}
			var dependents map[string]int
			if err := cmp.Or(err, json.Unmarshal(data, &dependents)); err != nil {
				t.Fatal(err)
			}
			t.Parallel()
			forgetAndRepair(newShell(t), base+".jsonl.gz", dependents)
		})
	}
}

func forgetAndRepair(sh shell, file string, dependents map[string]int) {
	var imported premise.ImportSummary
	sh.decode(&imported, "import", file)
	wantImpact := func(id string) {
		var impact premise.Impact
		if sh.decode(&impact, "impact", id); impact.Count != dependents[id] {
			sh.Errorf("impact of %s is %d, want %d", id, impact.Count, dependents[id])
		}
	}
	wantStates := func(stale, deleted int) {
		var stats premise.Stats
		sh.decode(&stats, "stats")
		if got := stats.Records; got[premise.Stale] != stale || got[premise.Deleted] != deleted || got[premise.Valid] != imported.Imported-stale-deleted {
			sh.Fatalf("records are %v, want %d stale and %d deleted of %d", got, stale, deleted, imported.Imported)
		}
	}
	ids := slices.SortedFunc(maps.Keys(dependents), func(a, b string) int { return dependents[b] - dependents[a] })
	for _, id := range ids {
		wantImpact(id)
	}

	hub := ids[0]
	var forgotten premise.Change
	if sh.decode(&forgotten, "forget", hub, "--reason", "test", "--confirm"); forgotten.Invalidated != dependents[hub] {
		sh.Fatalf("forgetting %s invalidated %d, want %d", hub, forgotten.Invalidated, dependents[hub])
	}
	wantStates(dependents[hub], 1)

	sh.run("undelete", hub)
	var repair struct {
		Readmitted int `json:"readmitted"`
		Remaining  int `json:"remaining"`
	}
	if sh.decode(&repair, "readmit", "--op", forgotten.OpID); repair.Readmitted != dependents[hub] || repair.Remaining != 0 {
		sh.Fatalf("readmit gave %+v, want all %d back", repair, dependents[hub])
	}
	wantStates(0, 0)
	wantImpact(hub)
	sh.run("verify")
}
