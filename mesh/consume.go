package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/meshwire"
	"github.com/premise/premise/internal/state"
)

const (
	// Up to groupMessages that are already waiting are merged under one fsync.
	groupMessages = 256
	textFetchers  = 16
)

// consumer applies what other engines publish.
type consumer struct {
	*Mesh
	// mu is held from a merge to the end of its scrub, so that no heartbeat
	// claims an erasure that is not finished.
	mu      sync.Mutex
	inbox   inbox
	joiners map[string]*meshwire.Joiner // by subject, while a frame is incomplete
	// read is the last message taken in. The saved cursor stays before anything
	// that is still held back, since its origin may not be there to repeat it.
	read position
	// drained is when the broker last had nothing more for this engine.
	drained time.Time
	idle    bool
}

func (c *consumer) init(m *Mesh) {
	c.Mesh, c.joiners = m, map[string]*meshwire.Joiner{}
	c.inbox.streams = map[source]*queue{}
}

func (c *consumer) run(ctx context.Context) error {
	streams, err := c.broker.streams(ctx)
	if err != nil {
		return err
	}
	at := c.cursor.in(streams.generation())
	if c.read.Generation != at.Generation {
		c.read = at
	}
	if c.read.Consumed > streams.log.CachedInfo().State.LastSeq { // the broker was put back to an earlier state
		at.Consumed, c.read.Consumed = 0, 0
	}
	after, deliveries := c.read.Consumed, make(chan delivery, groupMessages)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.broker.fetch(ctx, streams, after, deliveries) })
	group.Go(func() error {
		tick := time.NewTicker(beatEvery)
		defer tick.Stop()
		for c.cursor.consumed(at) {
			var batch []delivery
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-tick.C: // a frame may have waited long enough for its texts
			case first := <-deliveries:
				for batch = append(batch, first); len(deliveries) > 0 && len(batch) < groupMessages; {
					batch = append(batch, <-deliveries)
				}
			}
			settled, err := c.take(ctx, streams, batch)
			if err != nil {
				c.read = at
				return err
			}
			if len(batch) > 0 {
				c.read.Consumed = batch[len(batch)-1].seq
			}
			if settled {
				at = c.read
			}
		}
		return errRecreated
	})
	err = group.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = false
	return err
}

// take applies all it can of some deliveries, and reports whether it holds
// nothing back that a restart would need to read again.
func (c *consumer) take(ctx context.Context, streams *streams, batch []delivery) (settled bool, err error) {
	arrivals, err := c.arrivals(ctx, streams, batch)
	if err != nil {
		return false, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range arrivals {
		c.inbox.add(a)
	}
	for progress := len(c.inbox.streams) > 0; progress; {
		if progress, err = c.mergeReady(ctx); err != nil {
			return false, err
		}
	}
	if len(batch) > 0 {
		c.idle = batch[len(batch)-1].last
	}
	if c.idle {
		c.drained = time.Now()
	}
	return len(c.inbox.streams)+len(c.joiners) == 0, nil
}

// caughtUp reports whether the broker has nothing more for this engine.
func (c *consumer) caughtUp() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.idle
}

// arrivals opens the deliveries, drops what is bad or known, and fetches texts.
func (c *consumer) arrivals(ctx context.Context, streams *streams, batch []delivery) ([]*arrival, error) {
	var arrivals []*arrival
	fetching, ctx := errgroup.WithContext(ctx)
	fetching.SetLimit(textFetchers)
	for _, d := range batch {
		frame, err := c.open(d.message)
		if err != nil {
			c.problems.report("message %d on %.100q was not applied: %v", d.seq, d.subject, err)
		}
		if frame == nil {
			continue
		}
		// A known frame may still bring the text that a version is waiting for.
		if stream, waiting := c.engine.Holding(frame.Range().Stream); frame.Range().End <= stream.Events && !(waiting && frame.HasTexts) {
			continue
		}
		a := &arrival{Frame: frame, time: time.Now()}
		if arrivals = append(arrivals, a); frame.HasTexts {
			fetching.Go(func() error {
				err := c.fetchTexts(ctx, streams, frame)
				if a.textless = errors.Is(err, errNoTexts); a.textless {
					c.problems.report("message %d from %s: %v; asking for them again", d.seq, frame.Origin, err)
					return nil
				}
				return err
			})
		}
	}
	return arrivals, fetching.Wait()
}

// open returns the frame that a message completes, or nil.
func (c *consumer) open(m message) (*meshwire.Frame, error) {
	if m.subject == "" {
		return nil, nil
	}
	part, err := c.keys.Open(m.subject, m.data)
	if err != nil {
		return nil, err
	}
	if c.joiners[m.subject] == nil {
		c.joiners[m.subject] = new(meshwire.Joiner)
	}
	body := c.joiners[m.subject].Add(part)
	if body == nil {
		return nil, nil
	}
	delete(c.joiners, m.subject)
	frame, err := meshwire.DecodeFrame(body)
	if err == nil && frame.Origin != strings.TrimPrefix(m.subject, logPrefix) {
		return nil, fmt.Errorf("it claims to be from %.100q", frame.Origin)
	}
	return frame, err
}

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
	if isRejection(err) { // find which is bad, so that the others keep flowing
		for _, one := range ready {
			if err = c.merge(ctx, []*run{one}); isRejection(err) {
				c.problems.report("commits from %s were not applied: %v", one.frames[0].Origin, err)
				delete(c.inbox.streams, sourceOf(one.frames[0]))
				err = nil
			} else if err != nil {
				break
			}
		}
	}
	if err != nil {
		clear(c.inbox.streams)
		return false, err
	}
	if c.engine.LastDeath() != death {
		signal(c.peers.beatNow) // someone may be waiting to hear of it
	}
	return true, nil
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
