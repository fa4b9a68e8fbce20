package engine

import (
	"context"

	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/internal/wake"
)

// fewRewrites cost a start too little to be worth a compaction.
const fewRewrites = 16 << 10

// noteRewrites calls for a compaction of the heads once there have been half as
// many changes to old records as there are records. It needs the follower's lock.
func (f *follower) noteRewrites(before, after state.Progress) {
	f.rewrites += after.Seq - before.Seq - uint64(after.Records-before.Records)
	if f.rewrites < max(uint64(after.Records/2), fewRewrites) {
		return
	}
	wake.Up(f.rewritten)
	f.rewrites = 0
}

func (e *Engine) compactOften(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.follower.rewritten:
			if err := e.History.CompactHeads(ctx); err != nil && ctx.Err() == nil {
				e.Logger().Error("a compaction failed", "error", err)
			}
		}
	}
}
