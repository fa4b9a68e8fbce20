package mesh

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/premise/premise/internal/meshwire"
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
			settled, err := c.take(ctx, batch)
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
func (c *consumer) take(ctx context.Context, batch []delivery) (settled bool, err error) {
	arrivals, err := c.arrivals(ctx, batch)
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
func (c *consumer) arrivals(ctx context.Context, batch []delivery) ([]*arrival, error) {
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
		if stream, waiting := c.engine.Holding(frame.Range().Stream); frame.Range().End <= stream.Events && (!waiting || !frame.HasTexts) {
			continue
		}
		a := &arrival{Frame: frame, time: time.Now()}
		if arrivals = append(arrivals, a); frame.HasTexts {
			fetching.Go(func() error {
				err := c.fetchTexts(ctx, frame)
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
