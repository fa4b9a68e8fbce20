package mesh

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/meshwire"
	"github.com/premise/premise/internal/wake"
)

// replicator is the mesh as its store calls it.
type replicator struct{ *Mesh }

func (r replicator) Status(ctx context.Context) (premise.MeshStatus, error) {
	own, origins, err := r.holdings(ctx)
	if err != nil {
		return premise.MeshStatus{}, err
	}
	status := premise.MeshStatus{Connected: r.broker.conn.IsConnected(), Peers: []premise.Peer{}, Problems: r.problems.list()}
	published := r.cursor.get().Published // first, since both only grow
	status.Unpublished = r.engine.State.Graph.Visible() - published
	r.peers.mu.Lock()
	defer r.peers.mu.Unlock()
	for origin := range r.peers.heard {
		origins[origin] = true
	}
	delete(origins, r.engine.Identity.Origin)
	for _, origin := range slices.Sorted(maps.Keys(origins)) {
		entry := premise.Peer{Engine: origin}
		if peer := r.peers.heard[origin]; peer != nil {
			entry.LastHeard, entry.Lag, entry.Ahead = peer.time.UTC(), new(peer.beat.Lacks(own)), new(own.Lacks(peer.beat))
		}
		status.Peers = append(status.Peers, entry)
	}
	return status, nil
}

func (r replicator) Await(ctx context.Context, names []string) error {
	own, _, err := r.holdings(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	wake.Up(r.publisher.wake)
	for {
		offered := r.peers.offered()
		r.peers.mu.Lock()
		behind := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			peer := r.peers.heard[name]
			return name == r.engine.Identity.Origin || peer != nil && hasApplied(peer.beat, own, offered)
		})
		news := r.peers.news
		r.peers.mu.Unlock()
		if len(behind) == 0 {
			return nil
		}
		select {
		case <-news:
		case <-ctx.Done():
			return fmt.Errorf("no word yet from %s", strings.Join(behind, ", "))
		}
	}
}

// hasApplied reports whether a peer holds all that this engine does, and not
// only what it wrote: a forget that was a repeat here is another engine's event.
// Streams that came in a bundle from outside the mesh never travel, and do not count.
func hasApplied(peer, own *meshwire.Beat, offered map[commit.Stream]uint64) bool {
	for stream, holding := range own.Holds {
		held := peer.Holds[stream].Events
		if held < holding.Events && (holding.Own || held > 0 || offered[stream] > 0) {
			return false
		}
	}
	return true
}

// problems keeps the latest things that went wrong, for the operator.
type problems struct {
	logger *slog.Logger

	mu     sync.Mutex
	latest []premise.MeshProblem
}

const keptProblems = 20

// report logs a problem, unless it only repeats one that is still listed.
func (p *problems) report(format string, args ...any) {
	problem := premise.MeshProblem{Message: strings.ToValidUTF8(fmt.Sprintf(format, args...), "?"), Time: time.Now().UTC(), Count: 1}
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.latest, func(old premise.MeshProblem) bool { return old.Message == problem.Message }); i >= 0 {
		problem.Count += p.latest[i].Count
		p.latest = slices.Delete(p.latest, i, i+1)
	} else {
		p.logger.Warn("mesh: " + problem.Message)
	}
	p.latest = append(p.latest[max(len(p.latest)-keptProblems+1, 0):], problem)
}

func (p *problems) list() []premise.MeshProblem {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.latest)
}
