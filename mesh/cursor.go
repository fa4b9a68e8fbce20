package mesh

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/internal/engine"
)

// cursorName is the file, in the store's directory, that saves a restart from
// reading and publishing everything again. It may lag or be lost: repeats
// change nothing, and heartbeats reveal whatever a wrong one skips.
const cursorName = "mesh.json"

// position is how far an engine has got with one generation of the streams.
type position struct {
	Generation string `json:"generation"`
	// Published is a seq of the store's log, and Consumed one of the broker's.
	Published uint64 `json:"published"`
	Consumed  uint64 `json:"consumed"`
}

type cursorFile struct {
	engine *engine.Engine

	mu             sync.Mutex
	current, saved position
	saving         sync.Mutex
}

func loadCursor(e *engine.Engine) *cursorFile {
	c := &cursorFile{engine: e}
	data, err := os.ReadFile(filepath.Join(e.Dir(), cursorName))
	if err != nil || json.Unmarshal(data, &c.current) != nil || c.current.Published > e.State.Graph.Visible() {
		c.current = position{}
	}
	c.saved = c.current
	return c
}

// in returns the position in a generation, which is the start if that is new.
func (c *cursorFile) in(generation string) position {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current.Generation != generation {
		c.current = position{Generation: generation}
	}
	return c.current
}

func (c *cursorFile) get() position {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

// advance moves one side of the position, and reports whether the generation
// still holds.
func (c *cursorFile) advance(generation string, move func(*position)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current.Generation == generation {
		move(&c.current)
	}
	return c.current.Generation == generation
}

func (c *cursorFile) published(at position) bool {
	return c.advance(at.Generation, func(p *position) { p.Published = at.Published })
}

func (c *cursorFile) consumed(at position) bool {
	return c.advance(at.Generation, func(p *position) { p.Consumed = at.Consumed })
}

func (c *cursorFile) save() {
	c.saving.Lock()
	defer c.saving.Unlock()
	current := c.get()
	if current == c.saved {
		return
	}
	data, err := json.Marshal(current)
	if err == nil {
		err = durable.WriteFile(filepath.Join(c.engine.Dir(), cursorName), data)
	}
	if err != nil {
		c.engine.Logger().Warn("cannot save the mesh's position; a restart will repeat some work", "error", err)
	}
	c.saved = current
}
