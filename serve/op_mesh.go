package serve

import (
	"context"

	"github.com/premise/premise"
)

// MeshStatusRequest is the request of [MeshStatus].
type MeshStatusRequest struct{}

// MeshStatus describes the store's peers.
var MeshStatus = define(Operation{
	Name:        "mesh_status",
	Description: "Say whether the store is replicating, how far each other engine lags, and what has gone wrong lately.",
}, func(ctx context.Context, store *premise.Store, _ MeshStatusRequest) (premise.MeshStatus, error) {
	return store.MeshStatus(ctx)
})
