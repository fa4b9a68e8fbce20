package premise

import (
	"cmp"
	"context"
	"slices"
	"strings"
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

// AllPeers in WaitFor stands for every engine in [Store.MeshStatus].
const AllPeers = "*"

// PeerWait makes a forget or an erase wait until other engines have applied it.
type PeerWait struct {
	// WaitFor names the engines.
	WaitFor []string `json:"wait_for,omitzero"`
	// WaitMS is how long to wait: by default, ten seconds. After that the call
	// fails with [ErrUnavailable], though the change stands and goes on its way.
	// Repeat the call to wait again.
	WaitMS int `json:"wait_ms,omitzero"`
}

const (
	defaultPeerWait = 10 * time.Second
	longestPeerWait = time.Hour
)

// waiter checks a request to wait for peers, before the change is made, and
// returns the function that waits afterwards.
func (s *Store) waiter(ctx context.Context, w PeerWait, dryRun bool) (wait func() error, err error) {
	if len(w.WaitFor) == 0 {
		return func() error { return nil }, nil
	}
	if s.batch != nil {
		return nil, refuse(ErrInvalid, "a batch cannot wait for peers; repeat the operation afterwards, with wait_for").field("wait_for")
	}
	if w.WaitMS < 0 || w.WaitMS > int(longestPeerWait.Milliseconds()) {
		return nil, refuse(ErrInvalid, "wait_ms must be from 1 to %d", longestPeerWait.Milliseconds()).field("wait_ms")
	}
	r := s.replicator.Load()
	if r == nil {
		return nil, refuse(ErrInvalid, "the store is not replicating, so there are no peers to wait for; leave wait_for out, or serve it with --mesh").field("wait_for")
	}
	engines, err := s.peersNamed(ctx, w.WaitFor)
	return func() error {
		if dryRun {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(w.WaitMS)*time.Millisecond, defaultPeerWait))
		defer cancel()
		if err := (*r).Await(ctx, engines); err != nil {
			return refuse(ErrUnavailable, "the change is made here and is on its way, but: %v; repeat the call to wait again", err)
		}
		return nil
	}, err
}

func (s *Store) peersNamed(ctx context.Context, names []string) ([]string, error) {
	status, err := s.MeshStatus(ctx)
	known := []string{status.Engine}
	for _, peer := range status.Peers {
		known = append(known, peer.Engine)
	}
	for _, name := range names {
		if err == nil && name != AllPeers && !slices.Contains(known, name) {
			err = refuse(ErrInvalid, "no engine %.80q is known; use %s, or any of %s", name, AllPeers, strings.Join(known, ", ")).field("wait_for")
		}
	}
	if slices.Contains(names, AllPeers) {
		return known, err
	}
	return names, err
}
