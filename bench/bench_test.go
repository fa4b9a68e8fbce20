package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The sides of each row check their answers, so this tests the peers too.
func TestEveryRowRuns(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(t.TempDir(), "tiny.jsonl")
	lines := `{"id": "a", "content": "A"}` + "\n" + `{"id": "b", "content": "B", "cites": ["a"]}` + "\n"
	if err := os.WriteFile(file, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	c := parseFlags([]string{"-quick", "-markdown", "-dir", dir, file})
	if _, err := os.Stat(referenceScript); err != nil {
		t.Setenv("PATH", "") // a test installs nothing, so let the servers be absent
	}
	var table strings.Builder
	if err := run(t.Context(), c, &table, io.Discard); err != nil {
		t.Fatalf("%v\n%s", err, &table)
	}
	for _, r := range allRows(must(newWorkloads(c))) {
		if !strings.Contains(table.String(), "| `"+r.title()+"` |") {
			t.Errorf("the table lacks %s", r.title())
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 || !strings.Contains(table.String(), `Dependents of "a": 1.`) {
		t.Errorf("left %v behind, or miscounted:\n%s", left, &table)
	}
}

func TestARowStopsWhenSidesDisagreeOrAPeerIsAbsent(t *testing.T) {
	l := must(newLab(t.Context(), config{dir: t.TempDir()}))
	defer l.close()
	on, cleaned := &workload{name: "none"}, errors.New("cleaned up")
	failed := l.run(row{on, "wrong", reading, func(t *trial) {
		t.cleanup(func() error { return cleaned })
		agree("the sum", 1, 2)
	}})
	if !errors.Is(failed.failure, cleaned) || !strings.Contains(failed.summary(), "the sum: got 1, want 2") {
		t.Errorf("got %q", failed.summary())
	}
	absent := l.run(row{on, "absent", reading, func(*trial) { require("no-such-peer", "peer") }})
	if absent.failure != nil || !strings.Contains(absent.summary(), "no-such-peer is absent") {
		t.Errorf("got %q", absent.summary())
	}
}

func TestVerdicts(t *testing.T) {
	var r report
	quick, slow := figure{ours, 1500, duration}, figure{"peer", 3e6, duration}
	r.faster(quick, slow, 2000)
	r.faster(quick, slow, 3000)
	r.within(quick, figure{"floor", 1000, duration}, 1.2)
	r.within(quick, slow, noTarget)
	for i, want := range []line{
		{"1.5 µs", "peer 3 ms", "2,000× speed", "≥2,000×", met},
		{"1.5 µs", "peer 3 ms", "2,000× speed", "≥3,000×", missed},
		{"1.5 µs", "floor 1 µs", "1.5× cost", "≤1.2×", missed},
		{"1.5 µs", "peer 3 ms", "0.0005× cost", "", ""},
	} {
		if r.lines[i] != want {
			t.Errorf("got %v, want %v", r.lines[i], want)
		}
	}
}

func TestMemoryGraphShape(t *testing.T) {
	g, lanes := memoryGraph(40_000), map[string]int{}
	for _, r := range g.records {
		if lanes[r.lane]++; (r.lane == "procedures") != (len(r.cites) >= 3 && len(r.cites) <= 5) {
			t.Fatalf("%s, in %s, cites %d", r.id, r.lane, len(r.cites))
		}
	}
	if lanes["facts"] != 24_000 || lanes["preferences"] != 4000 || lanes["procedures"] != 12_000 || len(g.hubs) != 10 {
		t.Errorf("lanes %v, hubs %v", lanes, g.hubs)
	}
	for _, hub := range g.hubs {
		if got := g.dependents(hub); got != hubDependents {
			t.Errorf("hub %d has %d dependents", hub, got)
		}
	}
}
