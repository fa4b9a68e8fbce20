package premise

import (
	"context"
	"sync"

	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/state"
)

// pipeline gathers what some writes have yet to wait for.
type pipeline struct {
	mu     sync.Mutex
	ticket engine.Ticket
	over   bool
}

// Pipeline lets the writes on p share one fsync. Each is a change of its own,
// and may fail alone, but returns before it is durable: its result stands only
// once Pipeline has returned nil, and until then Get and Check do not show it.
func (s *Store) Pipeline(calls func(p *Store)) error {
	p := s.derive()
	p.pipeline = new(pipeline)
	calls(p)
	p.pipeline.mu.Lock()
	defer p.pipeline.mu.Unlock()
	p.pipeline.over = true
	return failure(s.engine.Wait(p.pipeline.ticket))
}

func (p *pipeline) submit(ctx context.Context, s *Store, plan func(*state.Txn) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.over {
		return s.engine.Write(ctx, s.actor(), plan)
	}
	ticket, err := s.engine.Submit(ctx, s.actor(), plan)
	p.ticket = p.ticket.Later(ticket)
	return err
}
