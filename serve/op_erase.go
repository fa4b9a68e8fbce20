package serve

import (
	"context"

	"github.com/premise/premise"
)

// EraseRequest is the request of [Erase].
type EraseRequest struct {
	ID string `json:"id"`
	premise.EraseOptions
}

// Erase destroys a record's text.
var Erase = define(Operation{
	Name: "erase",
	Description: "Forget a record and destroy the text of all its versions, in every file of the store. It cannot be undone. " +
		"Its id, its events and stated reasons stay.",
	Writes: true, Invalidates: true, Privileged: true,
	fields: map[string]string{"cascade": "Whether to erase the records derived from it too. Required if there are any."},
}, func(ctx context.Context, store *premise.Store, r EraseRequest) (premise.ErasureChange, error) {
	return store.Erase(ctx, r.ID, r.EraseOptions)
})

// EraseScopeRequest is the request of [EraseScope], besides the scope.
type EraseScopeRequest = premise.EraseOptions

// EraseScope destroys the text of a whole scope.
var EraseScope = define(Operation{
	Name:        "erase_scope",
	Description: "Erase every record and effect in the scope that the request names, and revoke its tokens. It cannot be undone.",
	Writes:      true, Invalidates: true, Privileged: true,
	fields: map[string]string{
		"scope":   "The scope to erase. Only a caller who is bound to it may leave it out.",
		"cascade": "Whether to erase what was derived from it in other scopes too. Required if there is any.",
	},
}, func(ctx context.Context, store *premise.Store, r EraseScopeRequest) (premise.ErasureChange, error) {
	if store.Err() == nil && store.Caller().Scope == "" {
		return premise.ErasureChange{}, invalid("scope", "scope is missing; name the scope to erase")
	}
	return store.EraseScope(ctx, store.Caller().Scope, r)
})
