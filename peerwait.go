package premise

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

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
