package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// workload names a graph, which is made only if a row needs it.
type workload struct {
	name  string
	build func() *graph
}

type workloads struct {
	memory40k, memory100k, memory1m, chain, star *workload
	// large is memory-1m and, if asked for, memory-10m.
	large []*workload
	real  []*workload
}

func newWorkloads(c config) (*workloads, error) {
	memory := func(name string, full, quick int) *workload {
		return &workload{name, func() *graph { return memoryGraph(c.scaled(full, quick)) }}
	}
	million := c.scaled(1_000_000, 5000)
	w := &workloads{
		memory40k:  memory("memory-40k", 40_000, 4000),
		memory100k: memory("memory-100k", 100_000, 4000),
		memory1m:   memory("memory-1m", 1_000_000, 8000),
		chain:      &workload{"chain", func() *graph { return chainGraph(million) }},
		star:       &workload{"star", func() *graph { return starGraph(million) }},
	}
	if w.large = append(w.large, w.memory1m); c.tenMillion {
		w.large = append(w.large, memory("memory-10m", 10_000_000, 16_000))
	}
	for _, path := range c.graphs {
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".jsonl")
		for slices.ContainsFunc(w.all(), func(other *workload) bool { return other.name == name }) {
			name += "'"
		}
		w.real = append(w.real, &workload{name, func() *graph {
			g, err := readGraph(path, c.scaled(-1, 2000))
			if err != nil {
				check(fmt.Errorf("%s: %w", path, err))
			}
			return g
		}})
	}
	return w, nil
}

func (w *workloads) all() []*workload {
	return slices.Concat([]*workload{w.memory40k, w.memory100k}, w.real, w.large, []*workload{w.chain, w.star})
}

func (t *trial) graphOf(w *workload) *graph {
	return shared(t, w.name+" graph", func(*trial) *graph { return w.build() })
}

func (t *trial) graph() *graph { return t.graphOf(t.on) }
