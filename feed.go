package premise

import (
	"context"
	"iter"
	"time"
)

// MaxFeedWait is the longest that one call of [Store.Feed] waits.
const MaxFeedWait = 5 * time.Minute

// FeedOptions say where a follower stands and what it follows.
type FeedOptions struct {
	EventFilter
	// SinceSeq is the LastSeq of the page before, or 0 to start at the beginning.
	// A seq that the log has not reached is refused: waiting for it would skip events.
	SinceSeq uint64
	// Wait is how long to wait if there is no event yet.
	Wait time.Duration
	// Limit is 100 by default.
	Limit int
}

// FeedPage is the next events of the feed, oldest first.
type FeedPage struct {
	Events []Event `json:"events"`
	// LastSeq is how far the feed has got, past any events that were left out.
	LastSeq uint64 `json:"last_seq"`
}

// Feed returns the events after a seq, with none missed. It reads the stored
// trail, so a follower may be as slow as it likes and holds nothing up.
func (s *Store) Feed(ctx context.Context, opts FeedOptions) (FeedPage, error) {
	if opts.Wait < 0 {
		return FeedPage{}, refuse(ErrInvalid, "wait_ms is negative; give 0 or more").field("wait_ms")
	}
	waiting, stop := context.WithTimeout(ctx, min(opts.Wait, MaxFeedWait))
	defer stop()
	page := FeedPage{LastSeq: opts.SinceSeq}
	for {
		err := s.audit(ctx, func(a auditor) error {
			if last := a.trail.Last(); opts.SinceSeq > last {
				return refuse(ErrInvalid, "the feed is asked for what follows seq %d, but the last event is %d: this is another store, or a restored one; "+
					"discard what you kept from the feed, and start again", opts.SinceSeq, last).field("since_seq")
			}
			found, err := a.events(&EventOptions{EventFilter: opts.EventFilter, SinceSeq: &page.LastSeq, Limit: opts.Limit}, false)
			if page.Events, page.LastSeq = found.Events, a.trail.Last(); found.Next != "" {
				page.LastSeq = found.Events[len(found.Events)-1].Seq
			}
			return err
		})
		if err != nil {
			return FeedPage{}, err
		}
		if len(page.Events) > 0 || waiting.Err() != nil {
			return page, nil
		}
		// However the wait ends, the next look reports it: as events, none, or an error.
		_ = s.engine.Await(waiting, page.LastSeq)
	}
}

// Follow yields every matching event after a seq, as they happen, until ctx
// ends or the store closes. Its last pair is that error.
func (s *Store) Follow(ctx context.Context, sinceSeq uint64, filter EventFilter) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for opts := (FeedOptions{EventFilter: filter, SinceSeq: sinceSeq, Wait: MaxFeedWait}); ; {
			page, err := s.Feed(ctx, opts)
			if err != nil {
				yield(Event{}, err)
				return
			}
			for _, event := range page.Events {
				if !yield(event, nil) {
					return
				}
			}
			opts.SinceSeq = page.LastSeq
		}
	}
}
