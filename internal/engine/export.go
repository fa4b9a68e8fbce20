package engine

import (
	"context"
	"io"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/checkpoint"
	"github.com/premise/premise/internal/commit"
)

// Checkpoint describes the log as far as it has been written. It returns once
// all of that is durable.
func (e *Engine) Checkpoint(ctx context.Context) (head checkpoint.Checkpoint, err error) {
	err = e.Read(ctx, func(int64) error {
		s := e.State
		head = checkpoint.Checkpoint{
			Origin: e.Identity.Origin, Seq: s.Progress.Seq, LogHash: s.Progress.LogHash, Heads: checkpoint.Heads(s.Streams.All()),
		}
		return nil
	})
	return head, err
}

// Export writes the log as a bundle, and returns its end and its size. It holds
// no lock and no file while it waits for out.
func (e *Engine) Export(ctx context.Context, out io.Writer, text bool, progress func(seq, end uint64)) (checkpoint.Checkpoint, uint64, error) {
	w, err := bundle.NewWriter(out, bundle.Header{Origin: e.Identity.Origin, TokenKey: e.Identity.TokenKey, HasText: text})
	if err != nil {
		return checkpoint.Checkpoint{}, 0, err
	}
	log := e.logAfter(0)
	if text {
		log.wants = func(*commit.Op) bool { return true }
	}
	err = log.each(ctx, func(items []bundle.Item) error {
		for i := range items {
			if err := w.Add(&items[i]); err != nil {
				return err
			}
		}
		progress(log.seq, log.end)
		return nil
	})
	if err != nil {
		return checkpoint.Checkpoint{}, 0, err
	}
	end, err := w.Finish(e.Identity.SigningKey)
	return end, w.Size(), err
}
