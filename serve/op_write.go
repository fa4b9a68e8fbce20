package serve

import (
	"context"

	"github.com/premise/premise"
)

// needlessConfirm lets a write that makes nothing stale take confirm, so that a
// caller can send it with every change to a record.
type needlessConfirm struct {
	Confirm bool `json:"confirm,omitzero" jsonschema:"Has no effect, since this makes nothing stale."`
}

// PutRequest is the request of [Put].
type PutRequest = premise.Draft

// Put stores a new record.
var Put = define(Operation{
	Name: "put",
	Description: "Store a new record. In cites, list every record that the content relies on: if one of them is later " +
		"forgotten, changed or replaced, this record goes stale and is no longer served. Repeating a put with the same " +
		"id and content changes nothing; to change a record, use update.",
	Writes: true, Invalidates: true, Batchable: true,
	fields: map[string]string{"id": "An id of your choosing, which makes the put safe to retry. Left out, one is made."},
}, func(ctx context.Context, store *premise.Store, request PutRequest) (premise.Change, error) {
	return store.Put(ctx, request)
})

// UpdateRequest is the request of [Update]. Zero fields are kept as they are.
type UpdateRequest struct {
	ID        string             `json:"id"`
	Content   *string            `json:"content,omitzero"`
	Cites     []string           `json:"cites,omitzero"` // empty but not nil removes all
	ExpiresAt Expiry             `json:"expires_at,omitzero"`
	IfRef     string             `json:"if_ref,omitzero"`
	Source    string             `json:"source,omitzero"`
	Signature *premise.Signature `json:"signature,omitzero"`
	Latest    bool               `json:"latest,omitzero"`
	Confirm   bool               `json:"confirm,omitzero"`
	DryRun    bool               `json:"dry_run,omitzero"`
}

// Update writes a new version of a valid record.
var Update = define(Operation{
	Name: "update",
	Description: "Write a new version of a valid record. Fields that are left out are kept. Every record that cites " +
		"the old version goes stale, at any depth, and the reply counts them.",
	Writes: true, Invalidates: true, Batchable: true,
	fields: map[string]string{
		"content":    "The new text.",
		"cites":      "Ids or refs that replace the record's premises. An empty list removes them all.",
		"expires_at": "A new expiry, as an RFC 3339 time or a date. Null removes the expiry.",
	},
}, func(ctx context.Context, store *premise.Store, r UpdateRequest) (premise.Change, error) {
	return store.Update(ctx, r.ID, premise.Revision{
		Content: r.Content, Cites: r.Cites, ExpiresAt: r.ExpiresAt.At, NoExpiry: r.ExpiresAt.Never, IfRef: r.IfRef,
		Source: r.Source, Signature: r.Signature, Latest: r.Latest, Confirm: r.Confirm, DryRun: r.DryRun,
	})
})

// ForgetRequest is the request of [Forget].
type ForgetRequest struct {
	ID string `json:"id"`
	premise.ForgetOptions
}

// Forget deletes a record.
var Forget = define(Operation{
	Name: "forget",
	Description: "Delete a record. Every record that cites it, at any depth, goes stale in the same step, and the reply " +
		"counts them. Its content stays in history, so undelete and readmit can reverse a mistake.",
	Writes: true, Invalidates: true, Batchable: true,
}, func(ctx context.Context, store *premise.Store, r ForgetRequest) (premise.Change, error) {
	return store.Forget(ctx, r.ID, r.ForgetOptions)
})
