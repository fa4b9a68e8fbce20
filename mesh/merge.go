package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/meshwire"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/internal/wake"
)

// mergeReady merges the whole changes that are next in their streams, and
// reports whether there were any.
func (c *consumer) mergeReady(ctx context.Context) (progress bool, err error) {
	ready := c.inbox.ready(func(stream commit.Stream) uint64 {
		held, _ := c.engine.Holding(stream)
		return held.Events
	})
	if len(ready) == 0 {
		return false, nil
	}
	death := c.engine.LastDeath()
	err = c.merge(ctx, ready)
	if isRejection(err) {
		err = c.mergeApart(ctx, ready)
	}
	if err != nil {
		clear(c.inbox.streams)
		return false, err
	}
	if c.engine.LastDeath() != death {
		wake.Up(c.peers.beatNow) // someone may be waiting to hear of it
	}
	return true, nil
}

// mergeApart finds which frames are bad, so that all the others keep flowing.
func (c *consumer) mergeApart(ctx context.Context, runs []*run) error {
	for _, one := range runs {
		for _, piece := range one.split() {
			err := c.merge(ctx, []*run{piece})
			if err != nil && !isRejection(err) {
				return err
			}
			if err != nil && !errors.Is(err, state.ErrGap) { // a gap follows from an earlier rejection
				c.problems.report("commits from %s were not applied: %v", piece.frames[0].Origin, err)
			}
			if err != nil {
				delete(c.inbox.streams, sourceOf(piece.frames[0]))
			}
		}
	}
	return nil
}

func isRejection(err error) bool {
	_, rejected := errors.AsType[*engine.RejectedError](err)
	return rejected
}

func (c *consumer) merge(ctx context.Context, runs []*run) error {
	var all run
	for _, one := range runs {
		all.entries, all.frames = append(all.entries, one.entries...), append(all.frames, one.frames...)
	}
	_, err := c.engine.Merge(ctx, engine.System, all.entries, func(tx *state.Txn, _ engine.Merged) error {
		for _, frame := range slices.Compact(all.frames) {
			if err := c.authorised(tx, frame); err != nil {
				return &engine.RejectedError{Err: err}
			}
		}
		return nil
	})
	return err
}

// authorised checks that a frame was signed by its stream's key, or by another
// that the same engine has opened a stream with: a restored engine has a new one.
func (c *consumer) authorised(tx *state.Txn, frame *meshwire.Frame) error {
	own, _ := tx.Streams.Get(frame.Range().Stream)
	if own.Origin != frame.Origin {
		return fmt.Errorf("their stream belongs to %s", own.Origin)
	}
	opens := frame.Headers[0].Opening != nil
	if own.PublicKey.Equal(frame.Signer) && !opens {
		return nil
	}
	others, sameKey := 0, false
	for id, stream := range tx.Streams.All() {
		if stream.Origin == frame.Origin && id != frame.Range().Stream {
			others, sameKey = others+1, sameKey || stream.PublicKey.Equal(frame.Signer)
		}
	}
	if !sameKey && !own.PublicKey.Equal(frame.Signer) {
		return errors.New("they are signed by a key that is not that engine's")
	}
	if !sameKey && others > 0 {
		c.problems.report("%s has a new signing key; that is right only if it was restored from a bundle", frame.Origin)
	}
	return nil
}
