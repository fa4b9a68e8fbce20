package mesh

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/meshwire"
	"github.com/premise/premise/internal/wake"
)

const (
	beatEvery = 500 * time.Millisecond
	// shortestBeat bounds the extra heartbeats that follow deaths.
	shortestBeat = 5 * time.Millisecond
	// stallAfter is how long a stream may stand still, short of what its origin
	// holds and with nothing left on the broker, before it is asked for again.
	stallAfter = 2 * time.Second
	// checkEvery is how often the streams are looked up, in case they were made again.
	checkEvery = 5 * time.Second
	maxWants   = 64
)

// peers exchanges heartbeats. They show each peer's lag, and reveal whatever
// the broker lost.
type peers struct {
	*Mesh
	beatNow chan struct{}
	stalls  map[commit.Stream]stall

	mu      sync.Mutex
	heard   map[string]*peer
	joiners map[string]*meshwire.Joiner
	news    chan struct{} // closed and replaced at each heartbeat heard
}

type peer struct {
	beat *meshwire.Beat
	time time.Time
}

// stall says since when a stream has stood at an event.
type stall struct {
	at    uint64
	since time.Time
}

func (p *peers) init(m *Mesh) {
	p.Mesh, p.beatNow, p.heard, p.news = m, make(chan struct{}, 1), map[string]*peer{}, make(chan struct{})
	p.joiners = map[string]*meshwire.Joiner{}
}

func (p *peers) run(ctx context.Context) error {
	subscription, err := p.broker.conn.Subscribe(beatPrefix+"*", p.hear)
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }() // fails only on a closed connection
	beats, checks := time.NewTicker(beatEvery), time.NewTicker(checkEvery)
	defer beats.Stop()
	defer checks.Stop()
	for {
		if err := p.beat(ctx); err != nil || !pause(ctx, shortestBeat) {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-p.beatNow:
		case <-beats.C:
			wake.Up(p.publisher.wake) // for erasures, and for streams made again
		case <-checks.C:
			p.cursor.save()
			if streams, err := p.broker.streams(ctx); err == nil {
				p.cursor.in(streams.generation())
			}
		}
	}
}

func (p *peers) beat(ctx context.Context) error {
	if !p.broker.conn.IsConnected() {
		return nil
	}
	beat, err := p.nextBeat(ctx)
	if err != nil {
		return err
	}
	subject := beatPrefix + p.engine.Identity.Origin
	for _, data := range p.keys.Seal(subject, beat.Encode()) {
		if err := p.broker.conn.Publish(subject, data); err != nil {
			return err
		}
	}
	return nil
}

// holdings returns a beat that says what the store holds now, and the names of
// all engines that it has commits from.
func (m *Mesh) holdings(ctx context.Context) (beat *meshwire.Beat, origins map[string]bool, err error) {
	err = m.engine.Read(ctx, func(int64) error {
		beat, origins = &meshwire.Beat{Holds: map[commit.Stream]meshwire.Holding{}}, map[string]bool{}
		for id, stream := range m.engine.State.Streams.All() {
			beat.Holds[id] = meshwire.Holding{Events: stream.Events, Own: stream.Origin == m.engine.Identity.Origin}
			origins[stream.Origin] = true
		}
		for _, span := range m.engine.State.Textless(maxWants) {
			beat.Wants = append(beat.Wants, meshwire.Range{Stream: span.First.Stream, First: span.First.N, End: span.End})
		}
		return nil
	})
	return beat, origins, err
}

func (p *peers) nextBeat(ctx context.Context) (*meshwire.Beat, error) {
	c := &p.consumer
	c.mu.Lock()
	defer c.mu.Unlock()
	beat, _, err := p.holdings(ctx)
	if err != nil {
		return nil, err
	}
	stalls := map[commit.Stream]stall{}
	var wants []meshwire.Range
	for stream, end := range p.offered() {
		at, gap := c.inbox.reached(stream, beat.Holds[stream].Events)
		if at >= end {
			continue
		}
		stalls[stream] = stall{at, time.Now()}
		if old, ok := p.stalls[stream]; ok && old.at == at {
			if stalls[stream] = old; c.drained.Sub(old.since) > stallAfter && !gap {
				wants = append(wants, meshwire.Range{Stream: stream, First: at, End: end})
			}
		}
	}
	p.stalls = stalls
	// While it is catching up, what is missing may be further down the stream.
	if beat.Wants = slices.Concat(c.inbox.gaps(), wants, beat.Wants); time.Since(c.drained) > stallAfter {
		beat.Wants = nil
	}
	beat.Wants = beat.Wants[:min(len(beat.Wants), maxWants)]
	return beat, nil
}

// offered returns how many events the origins say that they hold of their streams.
func (p *peers) offered() map[commit.Stream]uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	offered := map[commit.Stream]uint64{}
	for _, peer := range p.heard {
		for stream, holding := range peer.beat.Holds {
			if holding.Own {
				offered[stream] = holding.Events
			}
		}
	}
	return offered
}

func (p *peers) hear(message *nats.Msg) {
	origin := strings.TrimPrefix(message.Subject, beatPrefix)
	if origin == p.engine.Identity.Origin {
		return
	}
	var wants []meshwire.Range
	part, err := p.keys.Open(message.Subject, message.Data)
	if err == nil {
		wants, err = p.note(origin, part)
	}
	for _, want := range wants {
		p.publisher.request(want)
	}
	if err != nil {
		p.problems.report("a heartbeat on %.100q was ignored: %v", message.Subject, err)
	}
}

// note keeps the heartbeat that a part completes, and returns what it asks for.
func (p *peers) note(origin string, part meshwire.Part) ([]meshwire.Range, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.joiners[origin] == nil {
		p.joiners[origin] = new(meshwire.Joiner)
	}
	body := p.joiners[origin].Add(part)
	if body == nil {
		return nil, nil
	}
	beat, err := meshwire.DecodeBeat(body)
	if err != nil {
		return nil, err
	}
	p.heard[origin] = &peer{beat, time.Now()}
	close(p.news)
	p.news = make(chan struct{})
	return beat.Wants, nil
}
