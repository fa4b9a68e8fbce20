package serve

import (
	"context"

	"github.com/premise/premise"
)

const keyName = "The name that signatures give for the key."

// KeyRegisterRequest is the request of [KeyRegister].
type KeyRegisterRequest struct {
	Name      string `json:"name"`
	PublicKey []byte `json:"public_key"`
}

// KeyRegister registers a signing key.
var KeyRegister = define(Operation{
	Name:        "key_register",
	Description: "Register a tool's Ed25519 public key under a name, so that it can sign what it writes. A name is never reused.",
	Writes:      true, Privileged: true,
	fields: map[string]string{"name": keyName, "public_key": "The key's 32 bytes, in base64."},
}, func(ctx context.Context, store *premise.Store, r KeyRegisterRequest) (premise.Change, error) {
	return store.KeyRegister(ctx, r.Name, r.PublicKey)
})

// KeyListRequest is the request of [KeyList].
type KeyListRequest struct{}

// KeyListReply is the reply of [KeyList].
type KeyListReply struct {
	Keys []premise.KeyInfo `json:"keys"`
}

// KeyList lists the signing keys.
var KeyList = define(Operation{
	Name:        "key_list",
	Description: "List the signing keys, retired ones included.",
	Privileged:  true,
}, func(ctx context.Context, store *premise.Store, _ KeyListRequest) (KeyListReply, error) {
	keys, err := store.KeyList(ctx)
	return KeyListReply{keys}, err
})

// KeyRetireRequest is the request of [KeyRetire].
type KeyRetireRequest struct {
	Name string `json:"name"`
}

// KeyRetire retires a signing key.
var KeyRetire = define(Operation{
	Name:        "key_retire",
	Description: "Refuse new signatures by a key. What it signed stays valid; to take that back, revoke the key.",
	Writes:      true, Privileged: true,
	fields: map[string]string{"name": keyName},
}, func(ctx context.Context, store *premise.Store, r KeyRetireRequest) (premise.Change, error) {
	return store.KeyRetire(ctx, r.Name)
})

// RevokeRequest is the request of [Revoke].
type RevokeRequest = premise.Revocation

// Revoke revokes all that an authority wrote.
var Revoke = define(Operation{
	Name: "revoke",
	Description: "Revoke every record that one key, principal, profile or source wrote; all that cites them goes stale. " +
		"It cannot be undone, and without until that authority can never write again (for yourself or operator, until defaults to now). Try dry_run first.",
	Writes: true, Invalidates: true, Batchable: true, Privileged: true,
	fields: map[string]string{
		"key":       "Revoke what this key signed.",
		"principal": "Revoke what this principal wrote, as a record's provenance names it.",
		"profile":   "Revoke what was written as this profile.",
		"source":    "Revoke what stated this source.",
		"since":     "Only what was written at or after this time.",
		"until":     "Only what was written at or before this time.",
	},
}, func(ctx context.Context, store *premise.Store, r RevokeRequest) (premise.RevocationChange, error) {
	return store.Revoke(ctx, r)
})
