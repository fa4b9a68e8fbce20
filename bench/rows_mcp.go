package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/go-json-experiment/json"
)

func init() {
	register(func(w *workloads) []row { return []row{{w.memory40k, "mcp", reading, mcpGetAndPut}} })
}

// memoryServer is what both servers can do. Each call returns the content that
// came back, and the nanoseconds that it took.
type memoryServer struct {
	get func(id string) (string, float64)
	put func(r record) (string, float64)
}

func mcpGetAndPut(t *trial) {
	const rounds = 7
	g, many, few := t.graph(), t.scaled(100, 10), 3
	reference, here := t.referenceMemory(g), t.premiseMemory(g)
	// repeat makes a side that checks every answer.
	repeat := func(name string, n int, records []record, call func(record) (string, float64)) side {
		next := cycle(records)
		return side{name, func() float64 {
			times := make([]float64, n)
			for i := range times {
				r := next()
				var content string
				content, times[i] = call(r)
				agree(name+", "+r.id, content, r.content)
			}
			return median(times)
		}}
	}
	stored, arrivals := g.sample(rounds*many), g.arrivals(rounds*many)
	f := t.race(rounds,
		repeat("get", many, stored, func(r record) (string, float64) { return here.get(r.id) }),
		repeat("server-memory", few, stored, func(r record) (string, float64) { return reference.get(r.id) }),
		repeat("put", many, arrivals, here.put),
		repeat("server-memory", few, arrivals, reference.put),
		t.syncedAppend())
	t.faster(f[0], f[1], 100)
	t.faster(f[2], f[3], 100)
	t.above(f[4], f[2])
	t.notef("server-memory does not sync.")
}

func (t *trial) premiseMemory(g *graph) memoryServer {
	dir, _ := t.served(g) // or premise mcp would start a server that outlives the row
	c := t.newMCPClient(exec.Command(t.binary(), "--dir", dir, "mcp"))
	type reply struct {
		Record struct {
			Content string `json:"content"`
		} `json:"record"`
	}
	return memoryServer{
		get: func(id string) (string, float64) {
			got, took := callTool[reply](c, "get", map[string]string{"id": id})
			return got.Record.Content, took
		},
		put: func(r record) (string, float64) {
			got, took := callTool[reply](c, "put", g.draft(r))
			return got.Record.Content, took
		},
	}
}

// entity is a record to the reference server. Citations are left out, which
// makes its file smaller and so its calls quicker.
type entity struct {
	Type         string   `json:"type,omitzero"`
	Name         string   `json:"name"`
	EntityType   string   `json:"entityType"`
	Observations []string `json:"observations"`
}

const referenceScript = "node/node_modules/@modelcontextprotocol/server-memory/dist/index.js"

func (t *trial) referenceMemory(g *graph) memoryServer {
	require("node", "nodejs")
	if _, err := os.Stat(referenceScript); err != nil {
		require("npm", "npm")
		t.execute("node", nil, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	}
	var lines []byte
	for _, r := range g.records {
		lines = fmt.Appendf(lines, "%s\n", must(json.Marshal(entity{"entity", r.id, r.lane, []string{r.content}})))
	}
	path := filepath.Join(t.tempDir(), "memory.jsonl")
	check(os.WriteFile(path, lines, 0o600))
	cmd := exec.Command("node", referenceScript)
	cmd.Env = append(os.Environ(), "MEMORY_FILE_PATH="+path)
	c := t.newMCPClient(cmd)

	type entities struct {
		Entities []entity `json:"entities"`
	}
	only := func(got entities, took float64) (string, float64) {
		agree("entities from server-memory", len(got.Entities), 1)
		return got.Entities[0].Observations[0], took
	}
	return memoryServer{
		get: func(id string) (string, float64) {
			return only(callTool[entities](c, "open_nodes", map[string][]string{"names": {id}}))
		},
		put: func(r record) (string, float64) {
			return only(callTool[entities](c, "create_entities", entities{[]entity{{"", r.id, r.lane, []string{r.content}}}}))
		},
	}
}
