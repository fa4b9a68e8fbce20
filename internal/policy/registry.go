package policy

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/laneschema"
	"github.com/premise/premise/internal/table"
)

// Registry is the part of a store's state that says who may do what.
type Registry struct {
	stored  *table.Table[string, *Policy]
	initial *Policy
	bulk    *table.Table[string, bulkUse]
	keys    *table.Table[string, Key]
	tokens  *table.Table[string, Token]

	grants  map[string]*Grant
	schemas map[Schema]*laneschema.Schema
}

const currentKey = "current"

// NewRegistry returns the registry of a new store.
func NewRegistry(tables *table.Set) *Registry {
	r := &Registry{
		stored: table.New[string, *Policy](tables, "policy"), initial: Default(),
		bulk: table.New[string, bulkUse](tables, "bulk"),
		keys: table.New[string, Key](tables, "keys"), tokens: table.New[string, Token](tables, "tokens"),
		grants: map[string]*Grant{}, schemas: map[Schema]*laneschema.Schema{},
	}
	r.tokens.OnChange = r.trackGrant
	return r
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
	case commit.RegisterKey, commit.RetireKey:
		return r.applyKey(j, e)
	case commit.CreateToken:
		return r.applyToken(j, e)
	case commit.RevokeToken:
		if token, ok := r.tokens.Get(e.Op.ID); ok {
			r.tokens.Set(j, e.Op.ID, token.revokedBy(e))
		}
	}
	return nil
}

func (r *Registry) applyPolicy(j *table.Journal, e *commit.Event) error {
	next := new(Policy)
	if err := json.Unmarshal(e.Op.Payload, next); err != nil {
		return err
	}
	if e.Foreign {
		next = r.Current().adopting(next, e.Header.Time)
	}
	clear(r.schemas)
	r.stored.Set(j, currentKey, next)
	return nil
}

// Validate checks content against a lane's schema. Only the writer may call it.
func (r *Registry) Validate(schema Schema, content string) error {
	compiled, ok := r.schemas[schema]
	if !ok {
		var err error
		if compiled, err = laneschema.Compile(string(schema)); err != nil {
			return fmt.Errorf("the schema cannot be used, so an operator must declare the lane anew: %w", err)
		}
		r.schemas[schema] = compiled
	}
	return compiled.Validate(content)
}
