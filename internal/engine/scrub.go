package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/wake"
)

// Scrub returns once the text of every durable erasure is in no file of the
// store. Reads and writes go on meanwhile. If ctx ends first, the work is
// finished in the background, or else at the next start.
func (e *Engine) Scrub(ctx context.Context) error {
	select {
	case e.scrubbing <- struct{}{}:
		defer func() { <-e.scrubbing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.background, cancel)()
	err := e.scrub(ctx)
	if err != nil && ctx.Err() != nil {
		wake.Up(e.follower.erased)
	}
	return err
}

func (e *Engine) scrub(ctx context.Context) error {
	// Marks are looked for before the flush, so that its tables are isolated too.
	if err := e.following(never); err != nil {
		return err
	}
	scrubbing, err := e.History.Unscrubbed()
	if scrubbing == nil {
		return err
	}
	defer scrubbing.Isolate()()
	if err := scrubbing.Strip(e.State); err != nil {
		return err
	}
	cut, err := e.log.Cut()
	if err != nil {
		return e.fail(err)
	}
	if err := e.Snapshot(); err != nil {
		return err
	}
	if err := e.log.Purge(cut); err != nil {
		return e.fail(err)
	}
	if err := scrubbing.Rewrite(ctx); err != nil {
		return err
	}
	e.follower.mu.Lock()
	defer e.follower.mu.Unlock()
	return scrubbing.Unmark()
}

// scrubOften finishes the erasures that no call waits for, such as a peer's.
func (e *Engine) scrubOften(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.follower.erased:
		}
		if err := e.Scrub(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, history.ErrClosed) {
			e.Logger().Error("an erasure is not finished; it will be at the next start", "error", err)
		}
	}
}

// finishErasures scrubs, at a start, what a crash or a close interrupted.
func (e *Engine) finishErasures() error {
	scrubbing, err := e.History.Unscrubbed()
	if scrubbing == nil && !slices.ContainsFunc(e.pending, func(q queued) bool { return len(q.unit.Erased) > 0 }) {
		return err
	}
	return e.Scrub(e.background)
}
