package premise

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"slices"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
)

const maxKeyName = 128

// KeyInfo describes a signing key.
type KeyInfo struct {
	Name         string    `json:"name"`
	PublicKey    []byte    `json:"public_key"`
	RegisteredAt time.Time `json:"registered_at"`
	RetiredAt    time.Time `json:"retired_at,omitzero"`
}

// KeyRegister lets a tool sign under a name. A name and a key are paired for
// good, so that revoking the name is exact. It needs the administer power.
func (s *Store) KeyRegister(ctx context.Context, name string, public ed25519.PublicKey) (Change, error) {
	return s.write(ctx, guard{}, func(c *call) error {
		if err := cmp.Or(c.require(policy.Administer), checkText("name", name, maxKeyName), requireName("name", name)); err != nil {
			return err
		}
		if len(public) != ed25519.PublicKeySize {
			return refuse(ErrInvalid, "public_key has %d bytes; give the %d of an Ed25519 public key", len(public), ed25519.PublicKeySize).field("public_key")
		}
		if held, ok := c.tx.Registry.Key(name); ok {
			if held.Retired == 0 && held.PublicKey.Equal(public) {
				return nil
			}
			return refuse(ErrConflict, "the name %q has been used; register a new key under a new name", name).field("name")
		}
		for other, held := range c.tx.Registry.Keys() {
			if held.PublicKey.Equal(public) {
				return refuse(ErrConflict, "this key is registered as %q; use that name, or make a new key", other).field("public_key")
			}
		}
		return c.emitKey(commit.RegisterKey, &policy.Key{Name: name, PublicKey: public})
	})
}

// KeyRetire refuses new signatures by a key. What it signed stays valid:
// [Store.Revoke] the key for that. It needs the administer power.
func (s *Store) KeyRetire(ctx context.Context, name string) (Change, error) {
	return s.write(ctx, guard{}, func(c *call) error {
		if err := cmp.Or(c.require(policy.Administer), requireName("name", name)); err != nil {
			return err
		}
		key, ok := c.tx.Registry.Key(name)
		if !ok {
			return refuse(ErrNotFound, "there is no key %q; list the keys for their names", name).field("name")
		}
		if key.Retired != 0 {
			return nil
		}
		return c.emitKey(commit.RetireKey, &key)
	})
}

func (c *call) emitKey(kind commit.Kind, key *policy.Key) error {
	op, err := key.Op(kind)
	if err != nil {
		return err
	}
	return c.tx.Emit(op)
}

// KeyList lists the signing keys by name, retired ones included. It needs the
// administer power.
func (s *Store) KeyList(ctx context.Context) (keys []KeyInfo, err error) {
	err = s.read(ctx, func(v sight) error {
		if err := v.require(policy.Administer); err != nil {
			return err
		}
		keys = nil
		for name, key := range v.engine.State.Registry.Keys() {
			keys = append(keys, KeyInfo{name, bytes.Clone(key.PublicKey), timeOf(key.Registered), timeOf(key.Retired)})
		}
		return nil
	})
	slices.SortFunc(keys, func(a, b KeyInfo) int { return cmp.Compare(a.Name, b.Name) })
	return keys, err
}
