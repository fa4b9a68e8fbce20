package premise

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/premise/premise/internal/audit"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// EventFilter selects events. Each field that is set narrows the selection.
type EventFilter struct {
	// ID is that of a record, or else of a session, an effect, a key or a token.
	ID           string `json:"sr_id,omitzero"`
	Type         string `json:"event_type,omitzero"`
	OpID         string `json:"op_id,omitzero"`
	Lane         string `json:"lane,omitzero"`
	ActorProfile string `json:"actor_profile,omitzero"`
	Source       string `json:"source_system,omitzero"`
	// Start and End bound the timestamp, both included.
	Start time.Time `json:"start_date,omitzero"`
	End   time.Time `json:"end_date,omitzero"`
}

// EventOptions ask for a page of events.
type EventOptions struct {
	EventFilter
	// SinceSeq, if set, asks for the events after it, oldest first.
	SinceSeq *uint64 `json:"since_seq,omitzero"`
	// AsOf leaves out the events that came later.
	AsOf Moment `json:"as_of,omitzero"`
	// Limit is 100 by default. Cursor is the Next of the page before.
	Limit  int    `json:"limit,omitzero"`
	Cursor string `json:"cursor,omitzero"`
}

// EventPage is part of a list of events. Next is set while more remain.
type EventPage struct {
	Events []Event `json:"events"`
	Next   string  `json:"next,omitzero"`
}

// Events lists the events that the caller may see, newest first.
func (s *Store) Events(ctx context.Context, opts EventOptions) (page EventPage, err error) {
	err = s.audit(ctx, func(a auditor) (err error) {
		page, err = a.events(&opts, opts.SinceSeq == nil)
		return err
	})
	return page, err
}

// filter checks a filter. It reports whether any event could match.
func (a auditor) filter(f *EventFilter) (filter audit.Filter, possible bool, err error) {
	filter = audit.Filter{Access: a.access, Profile: f.ActorProfile, Source: f.Source, Start: nanos(f.Start), End: nanos(f.End)}
	if err := cmp.Or(checkName("sr_id", f.ID), checkName("actor_profile", f.ActorProfile), checkName("source_system", f.Source)); err != nil {
		return filter, false, err
	}
	if f.Type != "" {
		if filter.Kinds = kindsByType[strings.ToLower(f.Type)]; filter.Kinds == nil {
			return filter, false, refuse(ErrInvalid, "event_type %.80q is unknown; use one of %s", f.Type, strings.Join(EventTypes(), ", ")).field("event_type")
		}
	}
	if filter.End != 0 && filter.End < filter.Start {
		return filter, false, refuse(ErrInvalid, "end_date is before start_date; swap them").field("end_date")
	}
	if filter.Lane, err = a.laneOfEvents(f.Lane); err != nil {
		return filter, false, err
	}
	if f.ID != "" {
		filter.Topic = a.topic(f.ID)
	}
	if f.OpID == "" {
		return filter, true, nil
	}
	if filter.Call, possible = commit.ParseEventID(commit.CallPrefix, f.OpID); !possible {
		return filter, false, refuse(ErrInvalid, "%.80q is not an op_id; give one from a change or an event", f.OpID).field("op_id")
	}
	return filter, filter.Call.Stream != 0, nil
}

// laneOfEvents also accepts a lane that only another engine has.
func (a auditor) laneOfEvents(name string) (string, error) {
	lane, err := sight{Store: a.Store, access: a.access}.laneFilter(name)
	if err != nil && a.access.Sees(policy.LaneName(name), commit.Token{}) && a.trail.HasLane(policy.LaneName(name)) {
		return policy.LaneName(name), nil
	}
	return lane, err
}

func (a auditor) topic(id string) state.Topic {
	if head, _ := a.graph.Read(id); head != nil && sees(a.access, head) {
		return state.Topic{Record: head.Record}
	}
	return state.Topic{Name: id}
}

// span returns where a page starts, and how far it may go.
func (a auditor) span(opts *EventOptions, newestFirst bool) (audit.Span, error) {
	span := audit.Span{First: 1, Last: a.trail.Last(), Back: newestFirst}
	if opts.SinceSeq != nil {
		span.First = min(*opts.SinceSeq, math.MaxInt64) + 1
	}
	if !opts.AsOf.IsZero() {
		at, err := a.resolve(opts.AsOf)
		if err != nil {
			return span, err
		}
		span.Last = at.Seq
	}
	cursor, err := parseCursor(opts.Cursor)
	if cursor != 0 {
		span = span.Past(cursor)
	}
	return span, err
}

func (a auditor) events(opts *EventOptions, newestFirst bool) (EventPage, error) {
	limit, limitErr := pageSize(opts.Limit, defaultPage)
	span, spanErr := a.span(opts, newestFirst)
	filter, possible, err := a.filter(&opts.EventFilter)
	if err = cmp.Or(limitErr, spanErr, err); err != nil || !possible {
		return EventPage{Events: []Event{}}, err
	}
	selection, err := a.trail.Select(&filter, span)
	if err != nil {
		return EventPage{}, err
	}
	page := EventPage{Events: []Event{}}
	for size := 0; selection.More() && page.Next == ""; {
		start := len(page.Events)
		// Once the page is full, one more event is sought only to learn if there is one.
		full := start == limit || size > pageBytes
		wanted := limit - start
		if full {
			wanted = 1
		}
		err := selection.Take(wanted, func(e *audit.Event, atMost int) error {
			if full {
				page.Next = formatCursor(page.Events[start-1].Seq)
				return nil
			}
			size += len(e.Op.Payload) + len(e.Op.Reason)
			page.Events = slices.Grow(page.Events, atMost)[:len(page.Events)+1]
			return a.show(e, &page.Events[len(page.Events)-1])
		})
		if err != nil {
			return EventPage{}, err
		}
		if newestFirst {
			slices.Reverse(page.Events[start:])
		}
	}
	return page, nil
}
