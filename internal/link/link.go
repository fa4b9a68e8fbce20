// Package link lets this module's other packages reach behind a store's handle,
// which its users cannot. Package premise fills in the variables.
package link

import (
	"context"

	"github.com/premise/premise/internal/engine"
)

// Store is a *premise.Store, which this package cannot name.
type Store interface{ Dir() string }

// EngineOf returns a store's engine, if the handle may administer all of it.
var EngineOf func(Store) (*engine.Engine, error)

// OpenTuned is premise.Open with what only tests change. opts is a
// *premise.Options, which may be nil.
var OpenTuned func(dir string, opts any, tuning engine.Tuning) (Store, error)

// SetReplicator gives a store its mesh, which has the methods Status and Await,
// and records for good that it is part of one. nil says that replication has stopped.
var SetReplicator func(ctx context.Context, store Store, replicator any) error
