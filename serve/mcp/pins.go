package mcp

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/wire"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// maxPins is more records than any model's context holds.
const maxPins = 50_000

// A sighting is a version whose text was in a reply.
type sighting struct {
	id, ref string
	partial bool // its text was cut short
}

// pins remembers the version of each record that the client was last shown.
//
// An id without a pin goes to the store bare, and the store binds that only
// while the record has had one content. So losing a pin can cause a refusal,
// but never a citation of text that the client did not read.
type pins struct {
	mu      sync.Mutex
	refs    *simplelru.LRU[string, string]
	evicted bool
}

func newPins(limit int) *pins {
	p := &pins{}
	p.refs, _ = simplelru.NewLRU(limit, func(string, string) { p.evicted = true }) // fails only for a limit below 1
	return p
}

// note pins what a reply shows. The start of a text does not displace a version
// read earlier, since the change may lie in the rest, unless the client wrote it.
func (p *pins) note(shown []sighting, authored bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range shown {
		if authored || !s.partial || !p.evicted && !p.refs.Contains(s.id) {
			p.refs.Add(s.id, s.ref)
		}
	}
}

// find returns an id's pin. If it has none, lost says whether it may have had one.
func (p *pins) find(id string) (ref string, lost bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ref, ok := p.refs.Get(id)
	return ref, !ok && p.evicted
}

// bindCites replaces each id in cites with the version that the client was shown.
func (a *adapter) bindCites(args arguments) {
	var cites wire.IDs
	if !args.has("cites") || json.Unmarshal(args["cites"], &cites) != nil {
		return
	}
	for i, id := range cites {
		switch ref, lost := a.pins.find(id); {
		case ref != "":
			cites[i] = ref
		case lost:
			delete(args, "latest") // the pin would have overruled it
		}
	}
	args["cites"], _ = json.Marshal(cites) // they came from JSON
}

// updateAsRead is an update that overwrites no version later than the one that the client read.
func updateAsRead(ctx context.Context, a *adapter, args arguments) ([]byte, error) {
	if !args.has("if_ref") {
		if err := a.fillIfRef(ctx, args); err != nil {
			return nil, err
		}
	}
	return a.send(ctx, serve.Update.Operation, args)
}

func (a *adapter) fillIfRef(ctx context.Context, args arguments) error {
	id := args.string("id")
	ref, lost := a.pins.find(id)
	if lost && id != "" {
		current, err := client.Do(ctx, a.store, serve.Get, serve.GetRequest{ID: id})
		if err != nil {
			return err
		}
		if ref = current.Record.Ref; current.Record.Version > 1 {
			return &premise.Error{
				Code: premise.ErrConflict, ID: id, Ref: ref, Field: "if_ref",
				Message: fmt.Sprintf("%q may have changed since you read it; get it, then update it", id),
			}
		}
	}
	if ref != "" {
		args.setString("if_ref", ref)
	}
	return nil
}
