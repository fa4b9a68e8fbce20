package premise

import (
	"context"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// MeshStatus says how a store stands with the other engines of its mesh.
type MeshStatus struct {
	Engine string `json:"engine"`
	// Joined says that the store has ever joined a mesh, Running that it is
	// replicating now, and Connected that it has the broker.
	Joined    bool `json:"joined"`
	Running   bool `json:"running"`
	Connected bool `json:"connected"`
	// Unpublished counts the events of the log that have yet to be looked at for
	// publishing.
	Unpublished uint64 `json:"unpublished"`
	Peers       []Peer `json:"peers"`
	// Problems are the latest, oldest first. Some may have passed.
	Problems []MeshProblem `json:"problems,omitempty"`
}

// Peer is another engine, as of its last heartbeat. If there has been none
// since the start, it has only a name.
type Peer struct {
	Engine    string    `json:"engine"`
	LastHeard time.Time `json:"last_heard,omitzero"`
	// Lag counts the events here that it lacks, and Ahead those the other way.
	Lag   *uint64 `json:"lag,omitzero"`
	Ahead *uint64 `json:"ahead,omitzero"`
}

// MeshProblem is something that went wrong, such as a forged message.
type MeshProblem struct {
	Message string    `json:"message"`
	Time    time.Time `json:"time"` // when it last happened
	Count   int       `json:"count"`
}

// replicator is what package mesh gives a store.
type replicator interface {
	Status(context.Context) (MeshStatus, error)
	// Await returns once some engines have applied all that this one has.
	Await(ctx context.Context, engines []string) error
}

func init() {
	link.EngineOf = func(handle link.Store) (*engine.Engine, error) {
		s := handle.(*Store)
		return s.engine, s.read(context.Background(), func(v sight) error { return v.require(policy.Administer) })
	}
	link.SetReplicator = func(ctx context.Context, handle link.Store, given any) error {
		r, _ := given.(replicator)
		return handle.(*Store).setReplicator(ctx, r)
	}
}

func (s *Store) setReplicator(ctx context.Context, r replicator) error {
	_, err := s.write(ctx, guard{}, func(c *call) error {
		if err := c.require(policy.Administer); err != nil {
			return err
		}
		if r == nil {
			s.replicator.Store(nil)
			return nil
		}
		if !s.replicator.CompareAndSwap(nil, &r) {
			return refuse(ErrConflict, "the store is replicating already; close that mesh first")
		}
		return joinMesh(c.tx)
	})
	return err
}

func joinMesh(tx *state.Txn) error {
	if tx.Ledger.InMesh() {
		return nil
	}
	return tx.Emit(&commit.Op{Kind: commit.JoinMesh})
}

// MeshStatus reports each peer's lag, and what has gone wrong lately.
func (s *Store) MeshStatus(ctx context.Context) (MeshStatus, error) {
	status, joined := MeshStatus{Peers: []Peer{}}, false
	err := s.read(ctx, func(v sight) error {
		joined = v.engine.State.Ledger.InMesh()
		return nil
	})
	r := s.replicator.Load()
	if err == nil && r != nil {
		status, err = (*r).Status(ctx)
	}
	if err != nil {
		return MeshStatus{}, AsError(err)
	}
	if !s.cachedAccess().SeesAll() {
		status.Problems = nil // they may name any record
	}
	status.Engine, status.Joined, status.Running = s.engine.Identity.Origin, joined, r != nil
	return status, nil
}
