package premise

import (
	"context"
	"testing"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/state"
)

// OpenReconciling is Open with the background reconciler on another period.
func OpenReconciling(dir string, opts *Options, every time.Duration) (*Store, error) {
	config, err := opts.config(dir)
	if err != nil {
		return nil, err
	}
	config.ReconcileEvery = every
	e, err := engine.Open(config)
	if err != nil {
		return nil, err
	}
	return newStore(e, opts), nil
}

// GetAcross is a Get that loses the processor once it has read the visible seq,
// and goes on when a change has been made and filed.
func (s *Store) GetAcross(id string, change func()) (View, error) {
	seq := s.graph.Visible()
	change()
	if err := s.engine.CatchUp(); err != nil {
		return View{}, err
	}
	return s.getCarefully(id, s.graph.Find(id), seq)
}

// DropEdges removes a record's citations from the reverse index, as a bug might.
func (s *Store) DropEdges(ctx context.Context, id string) error {
	return s.engine.Write(ctx, engine.System, func(tx *state.Txn) error {
		tx.Graph.Unlink(tx.Graph.Find(id))
		return nil
	})
}

// MergeOwnCommitsOf merges what another store has written since it opened, and
// nothing that it has received.
func (s *Store) MergeOwnCommitsOf(t *testing.T, other *Store) {
	entries, err := other.engine.Entries(t.Context(), commit.EventID{Stream: other.engine.State.Identity.Stream}, MaxRequest)
	if err == nil {
		_, err = s.engine.Merge(t.Context(), engine.System, entries, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
}
