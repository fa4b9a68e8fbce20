package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/invalidation"
)

const (
	reconcileEvery = time.Minute
	// edgeSlice is how many records' edges are checked under one hold of the lock.
	edgeSlice = 512
)

// Reconciliation is the outcome of one pass of the reconciler.
type Reconciliation struct {
	Time int64
	Seq  uint64
	// MissingEdges were absent from the reverse index, and Quarantined records
	// had been missed by a cascade.
	MissingEdges, Quarantined int
}

type reconciler struct {
	mu   sync.Mutex
	last atomic.Pointer[Reconciliation]
}

// LastReconciliation returns the latest pass since the start, or nil.
func (e *Engine) LastReconciliation() *Reconciliation { return e.reconciler.last.Load() }

func (e *Engine) reconcileOften(ctx context.Context) {
	ticker := time.NewTicker(cmp.Or(e.config.ReconcileEvery, reconcileEvery))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if last := e.LastReconciliation(); last != nil && last.Seq == e.State.Graph.Visible() {
			continue
		}
		if _, err := e.Reconcile(ctx); err != nil && ctx.Err() == nil {
			e.Logger().Error("reconciling failed", "error", err)
		}
	}
}

// Reconcile checks the marks and the reverse index against the forward
// citations, and repairs and logs what is wrong.
func (e *Engine) Reconcile(ctx context.Context) (Reconciliation, error) {
	e.reconciler.mu.Lock()
	defer e.reconciler.mu.Unlock()
	g := e.State.Graph
	pass := Reconciliation{Time: e.Now(), Seq: g.Visible()}
	missed := invalidation.Missed(g)
	for first := uint32(1); first <= g.Records(); first += edgeSlice {
		_, err := e.readLocked(ctx, func(int64) error {
			pass.MissingEdges += invalidation.MissingEdges(g, first, first+edgeSlice-1)
			return nil
		})
		if err != nil {
			return pass, err
		}
	}
	if len(missed)+pass.MissingEdges > 0 {
		if err := e.repair(ctx, &pass); err != nil {
			return pass, err
		}
	}
	e.reconciler.last.Store(&pass)
	return pass, nil
}

// repair rebuilds the index and quarantines what cascades missed. Reads go
// through the resolver until that is durable, and for good if it cannot be.
func (e *Engine) repair(ctx context.Context, pass *Reconciliation) error {
	e.mu.Lock()
	e.useResolver(true)
	e.State.Graph.Relink()
	latest := e.latest
	e.mu.Unlock()
	if err := e.Wait(latest); err != nil {
		return err
	}
	missed := invalidation.Missed(e.State.Graph)
	slices.Sort(missed)
	err := e.Write(ctx, System, func(tx *state.Txn) error {
		for _, num := range missed {
			if err := tx.Quarantine(num); err != nil {
				return err
			}
		}
		pass.Quarantined = tx.Invalidated
		reason := fmt.Sprintf("the reverse index lacked %d edges; %d records were quarantined", pass.MissingEdges, pass.Quarantined)
		return tx.Emit(&commit.Op{Kind: commit.Reconcile, Reason: reason})
	})
	if err != nil {
		return err
	}
	e.Logger().Warn("repaired the reverse index", "missing_edges", pass.MissingEdges, "quarantined", pass.Quarantined)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.useResolver(e.config.Resolve)
	return nil
}
