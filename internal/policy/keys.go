package policy

import (
	"cmp"
	"crypto/ed25519"
	"iter"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/table"
)

// Key is a tool's signing key.
type Key struct {
	Name      string            `json:"name"`
	PublicKey ed25519.PublicKey `json:"public_key"`
	// These come from the events, and are left out of their payloads.
	Registered int64 `json:"registered,omitzero,string"`
	Retired    int64 `json:"retired,omitzero,string"`
}

// Op returns the operation that registers or retires the key.
func (k *Key) Op(kind commit.Kind) (*commit.Op, error) {
	payload, err := json.Marshal(Key{Name: k.Name, PublicKey: k.PublicKey})
	return &commit.Op{Kind: kind, ID: "key:" + k.Name, Payload: payload}, err
}

// Key returns a key by its name, even if it is retired.
func (r *Registry) Key(name string) (Key, bool) { return r.keys.Get(name) }

// Keys yields every key, in no order.
func (r *Registry) Keys() iter.Seq2[string, Key] { return r.keys.All() }

func (r *Registry) applyKey(j *table.Journal, e *commit.Event) error {
	var key Key
	if err := json.Unmarshal(e.Op.Payload, &key); err != nil {
		return err
	}
	if key.Registered = e.Header.Time; e.Op.Kind == commit.RetireKey {
		// A restored engine may have given the name to another key since, or not know it.
		held, known := r.keys.Get(key.Name)
		if known && !held.PublicKey.Equal(key.PublicKey) {
			return nil
		}
		key.Registered, key.Retired = cmp.Or(held.Registered, e.Header.Time), e.Header.Time
	}
	r.keys.Set(j, key.Name, key)
	return nil
}
