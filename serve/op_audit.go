package serve

import (
	"context"
	"strings"
	"time"

	"github.com/premise/premise"
)

// AuditRequest is the request of [Audit].
type AuditRequest struct {
	Action string `json:"action"`
	LogID  string `json:"log_id,omitzero"`
	premise.TraceOptions
}

// AuditReply is the reply of [Audit]. Each action sets its own fields.
type AuditReply struct {
	ID     string              `json:"sr_id,omitzero"`
	Count  *int                `json:"count,omitzero"`
	Events []premise.Event     `json:"events,omitzero"`
	States []premise.PastState `json:"states,omitzero"`
	Next   string              `json:"next,omitzero"`
	Event  *premise.Event      `json:"event,omitzero"`
	Before *premise.Record     `json:"before,omitzero"`
	After  *premise.Record     `json:"after,omitzero"`
	premise.Expansion
}

// Audit reads the audit trail.
var Audit = define(Operation{
	Name: "audit",
	Description: "Find out who changed what, when and why. trace gives one record's events, oldest first; list gives any " +
		"events that match, newest first; inspect opens one event, with its record before and after; history gives every " +
		"state that a record has had, newest first.",
	fields: withEventFilters(map[string]string{
		"action":    "trace or history (with sr_id), list, or inspect (with log_id).",
		"log_id":    "The event to inspect.",
		"expand":    "With trace: also give the record, its corrections and the records linked to it by adjustment.",
		"since_seq": "Only events with a greater seq, oldest first.",
		"as_of":     "Leave out what came after this RFC 3339 time, date or seq.",
	}),
}, func(ctx context.Context, store *premise.Store, r AuditRequest) (AuditReply, error) {
	action, rest := strings.ToLower(r.Action), r
	rest.Action, rest.Expand = "", false // the other actions give all that they have anyway
	switch action {
	case "trace":
		if r.LogID == "" {
			trace, err := store.Trace(ctx, r.ID, r.TraceOptions)
			return AuditReply{ID: r.ID, Count: new(len(trace.Events)), Events: trace.Events, Next: trace.Next, Expansion: trace.Expansion}, err
		}
	case "list":
		if r.LogID == "" {
			page, err := store.Events(ctx, r.EventOptions)
			return AuditReply{Count: new(len(page.Events)), Events: page.Events, Next: page.Next}, err
		}
	case "inspect":
		if rest.LogID, rest.ID = "", ""; rest == (AuditRequest{}) {
			inspection, err := store.Inspect(ctx, r.LogID)
			if err == nil && r.ID != "" && r.ID != inspection.Event.RecordID {
				return AuditReply{}, invalid("sr_id", "that event is not about %.64q; leave sr_id out", r.ID)
			}
			return AuditReply{Event: &inspection.Event, Before: inspection.Before, After: inspection.After}, err
		}
	case "history":
		if rest.ID, rest.AsOf, rest.Limit, rest.Cursor = "", (premise.Moment{}), 0, ""; rest == (AuditRequest{}) {
			history, err := store.History(ctx, r.ID, premise.HistoryOptions{AsOf: r.AsOf, Limit: r.Limit, Cursor: r.Cursor})
			return AuditReply{ID: r.ID, Count: new(len(history.States)), States: history.States, Next: history.Next}, err
		}
	default:
		return AuditReply{}, invalid("action", "action must be trace, list, inspect or history, not %.64q", r.Action)
	}
	return AuditReply{}, invalid("action", "%s takes %s; leave the rest out, or use another action", action, auditFields[action])
})

var auditFields = map[string]string{
	"trace":   "sr_id, expand and the filters, but no log_id",
	"list":    "the filters, but no log_id",
	"inspect": "only log_id and sr_id",
	"history": "only sr_id, as_of, limit and cursor",
}

func withEventFilters(fields map[string]string) map[string]string {
	fields["sr_id"] = "The id of a record, or of a session, an effect, a key or a token."
	fields["event_type"] = "Only events of this type, such as sr_ingested, sr_updated, sr_deleted or sr_invalidated."
	fields["op_id"] = "Only the events of this change."
	fields["lane"] = "Only events in this lane."
	fields["actor_profile"] = "Only what this profile did."
	fields["source_system"] = "Only changes that stated this source."
	fields["start_date"] = "Only events at or after this RFC 3339 time; a date is midnight UTC."
	fields["end_date"] = "Only events at or before this RFC 3339 time; a date is midnight UTC."
	return fields
}

// FeedRequest is the request of [Feed].
type FeedRequest struct {
	SinceSeq uint64 `json:"since_seq,omitzero"`
	WaitMS   int64  `json:"wait_ms,omitzero"`
	Limit    int    `json:"limit,omitzero"`
	premise.EventFilter
}

// Feed follows the audit trail.
var Feed = define(Operation{
	Name: "feed",
	Description: "Give the events after a seq, oldest first and with none missed, waiting for one if asked to. " +
		"To follow the store, call it again with the reply's last_seq as since_seq.",
	fields: withEventFilters(map[string]string{
		"since_seq": "The last_seq of the previous reply, or 0 to start at the beginning.",
		"wait_ms":   "How long to wait if there is no event yet, up to five minutes. The default is not to.",
	}),
}, func(ctx context.Context, store *premise.Store, r FeedRequest) (premise.FeedPage, error) {
	wait := time.Duration(min(max(r.WaitMS, -1), premise.MaxFeedWait.Milliseconds())) * time.Millisecond
	return store.Feed(ctx, premise.FeedOptions{EventFilter: r.EventFilter, SinceSeq: r.SinceSeq, Wait: wait, Limit: r.Limit})
})
