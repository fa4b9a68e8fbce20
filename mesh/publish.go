package mesh

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/meshwire"
	"github.com/premise/premise/internal/wake"
)

const (
	// linger lets writes that kill nothing gather into one frame. Each frame
	// costs the broker and every peer several fsyncs, so under a steady flow of
	// writes they are further apart.
	linger, frameSpacing = 5 * time.Millisecond, 100 * time.Millisecond
	frameBytes           = 512 << 10
	// republishPause keeps several peers, or several beats, from having the same
	// events published over and over. It doubles while that does not help.
	republishPause, longestPause = 3 * time.Second, time.Minute
)

var errRecreated = errors.New("the broker's streams were made again")

// publisher sends this engine's commits. Its one goroutine also takes erased
// text off the broker, so no text can be published after its removal.
type publisher struct {
	*Mesh
	wake chan struct{}
	sent time.Time

	mu     sync.Mutex
	wanted map[commit.EventID]republication
}

// republication is a range that a peer wants, by its first event.
type republication struct {
	end   uint64
	due   bool
	done  time.Time
	pause time.Duration
}

func (p *publisher) init(m *Mesh) {
	p.Mesh, p.wake, p.wanted = m, make(chan struct{}, 1), map[commit.EventID]republication{}
}

func (p *publisher) run(ctx context.Context) error {
	streams, err := p.broker.streams(ctx)
	if err != nil {
		return err
	}
	at := p.cursor.in(streams.generation())
	if err := p.introduce(ctx); err != nil {
		return err
	}
	for {
		for end := p.engine.State.Graph.Visible(); at.Published < end; {
			commits, next, err := p.engine.WrittenAfter(at.Published)
			if err == nil {
				err = p.send(ctx, commits)
			}
			if err != nil {
				return err
			}
			at.Published = next
			p.cursor.published(at)
		}
		if !p.cursor.published(at) {
			return errRecreated
		}
		if err := errors.Join(p.republish(ctx), p.withdrawErased(ctx, streams)); err != nil {
			return err
		}
		if err := p.idle(ctx, at.Published); err != nil {
			return err
		}
	}
}

// introduce publishes the commit that gives this engine's key, if older ones
// are under another: peers must know it before they accept those from it.
func (p *publisher) introduce(ctx context.Context) error {
	stream, needed, err := p.engine.FirstUnderNewKey(ctx)
	if err != nil || !needed {
		return err
	}
	return p.sendRange(ctx, meshwire.Range{Stream: stream, End: 1}, true)
}

// idle waits until there is something to do. A death is published at once.
func (p *publisher) idle(ctx context.Context, published uint64) error {
	var lingered <-chan time.Time
	for {
		changed := p.engine.Changed()
		if visible := p.engine.State.Graph.Visible(); visible > published {
			if death := p.engine.LastDeath(); death > published {
				return p.engine.Await(ctx, death-1)
			}
			if changed = nil; lingered == nil {
				lingered = time.After(max(linger, frameSpacing-time.Since(p.sent)))
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-p.engine.Deaths():
		case <-p.wake:
			return nil
		case <-lingered:
			return nil
		}
	}
}

// flush waits a while for all that is now durable to be published.
func (p *publisher) flush(patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	wake.Up(p.wake)
	for end := p.engine.State.Graph.Visible(); p.cursor.get().Published < end && pause(ctx, time.Millisecond); {
	}
}

// frames groups commits by stream, size and bucket.
func (p *publisher) frames(commits []engine.Outgoing) []*meshwire.Frame {
	var frames []*meshwire.Frame
	var last meshwire.Range
	size := 0
	for _, c := range commits {
		follows := c.Header.ID == commit.EventID{Stream: last.Stream, N: last.End} && bucketOf(c.Header.ID.N) == bucketOf(last.First)
		if size += c.Entry.Size(); !follows || size > frameBytes {
			frames = append(frames, &meshwire.Frame{Origin: p.engine.Identity.Origin, TokenKey: p.engine.Identity.TokenKey})
			size = c.Entry.Size()
		}
		frame := frames[len(frames)-1]
		frame.Add(c.Entry, c.Header)
		last = frame.Range()
	}
	return frames
}

// send publishes commits, each after its texts.
func (p *publisher) send(ctx context.Context, commits []engine.Outgoing) error {
	var texts, log []message
	subject := logPrefix + p.engine.Identity.Origin
	for _, frame := range p.frames(commits) {
		if frame.HasTexts {
			texts = append(texts, p.textMessages(frame)...)
		}
		for _, data := range p.keys.Seal(subject, frame.Encode(p.engine.Identity.SigningKey)) {
			log = append(log, message{subject, data})
		}
	}
	if len(log) > 0 {
		p.sent = time.Now()
	}
	if _, err := p.broker.publish(ctx, texts); err != nil {
		return err
	}
	_, err := p.broker.publish(ctx, log)
	return err
}

// sendRange publishes those of some events that this engine holds, and if asked
// the rest of the atomic change that the last is part of.
func (p *publisher) sendRange(ctx context.Context, events meshwire.Range, whole bool) error {
	for events.First < events.End {
		commits, err := p.engine.WrittenIn(ctx, events.Stream, events.First, events.End)
		if err != nil || len(commits) == 0 {
			return err
		}
		if err := p.send(ctx, commits); err != nil {
			return err
		}
		last := commits[len(commits)-1].Header
		if events.First = last.ID.N + last.Events; whole && last.More {
			events.End = max(events.End, events.First+1)
		}
	}
	return nil
}

// request notes that a peer wants some events again, if they are this engine's.
func (p *publisher) request(events meshwire.Range) {
	if held, _ := p.engine.Holding(events.Stream); held.Origin != p.engine.Identity.Origin {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	first := commit.EventID{Stream: events.Stream, N: events.First}
	if r := p.wanted[first]; time.Since(r.done) > r.pause {
		r.end, r.due = max(r.end, events.End), true
		p.wanted[first] = r
		wake.Up(p.wake)
	}
}

func (p *publisher) republish(ctx context.Context) error {
	var due []meshwire.Range
	p.mu.Lock()
	for first, r := range p.wanted {
		if r.due {
			due = append(due, meshwire.Range{Stream: first.Stream, First: first.N, End: r.end})
		} else if time.Since(r.done) > 2*r.pause {
			delete(p.wanted, first)
		}
	}
	p.mu.Unlock()
	if len(due) == 0 {
		return nil
	}
	if err := p.introduce(ctx); err != nil {
		return err
	}
	for _, events := range due {
		if err := p.sendRange(ctx, events, false); err != nil {
			return err
		}
		first := commit.EventID{Stream: events.Stream, N: events.First}
		p.mu.Lock()
		p.wanted[first] = republication{done: time.Now(), pause: min(max(2*p.wanted[first].pause, republishPause), longestPause)}
		p.mu.Unlock()
	}
	return nil
}
