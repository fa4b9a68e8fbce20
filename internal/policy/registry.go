package policy

import (
	"github.com/go-json-experiment/json"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/table"
)

// Registry is the part of a store's state that says who may do what.
type Registry struct {
	stored  *table.Table[string, *Policy]
	initial *Policy
	bulk    *table.Table[string, bulkUse]
}

const currentKey = "current"

// NewRegistry returns the registry of a new store.
func NewRegistry(tables *table.Set) *Registry {
	return &Registry{
		stored: table.New[string, *Policy](tables, "policy"), initial: Default(),
		bulk: table.New[string, bulkUse](tables, "bulk"),
	}
}

// Current returns the policy in force for the writer.
func (r *Registry) Current() *Policy {
	if stored, ok := r.stored.Get(currentKey); ok {
		return stored
	}
	return r.initial
}

// Op returns the operation that puts the policy in force.
func (p *Policy) Op(reason string) (*commit.Op, error) {
	payload, err := json.Marshal(p, json.Deterministic(true))
	return &commit.Op{Kind: commit.SetPolicy, Reason: reason, Payload: payload}, err
}

// Apply applies an operation if it is the registry's.
func (r *Registry) Apply(j *table.Journal, e *commit.Event) error {
	switch e.Op.Kind {
	case commit.SetPolicy:
		return r.applyPolicy(j, e)
	case commit.BulkRevocation:
		r.applyBulk(j, e)
	}
	return nil
}

func (r *Registry) applyPolicy(j *table.Journal, e *commit.Event) error {
	next := new(Policy)
	if err := json.Unmarshal(e.Op.Payload, next); err != nil {
		return err
	}
	if e.Foreign {
		next = r.Current().adopting(next)
	}
	r.stored.Set(j, currentKey, next)
	return nil
}

// adopting returns the policy with the lanes that only another engine has.
func (p *Policy) adopting(other *Policy) *Policy {
	for name, lane := range other.Lanes {
		if _, ok := p.Lanes[name]; !ok {
			p = p.WithLane(name, lane)
		}
	}
	return p
}
