package premise

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/audit"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
)

// replayed describes a record in a past standing, or is nil if it had no
// version that the caller can read.
func (a auditor) replayed(replay *audit.Replay, standing audit.Standing) (*Record, error) {
	head, err := replay.To(standing)
	if err != nil || head == nil || !sees(a.access, head) {
		return nil, err
	}
	record, err := a.inFull(head, standing.State)
	return &record, err
}

// HistoryOptions ask for a page of a record's history.
type HistoryOptions struct {
	// AsOf leaves out the states that came later.
	AsOf Moment `json:"as_of,omitzero"`
	// Limit is 100 by default. Cursor is the Next of the page before.
	Limit  int    `json:"limit,omitzero"`
	Cursor string `json:"cursor,omitzero"`
}

// History is part of the states that a record has had. Next is set while more remain.
type History struct {
	States []PastState `json:"states"`
	Next   string      `json:"next,omitzero"`
}

// PastState is a record as one event left it.
type PastState struct {
	Seq       uint64    `json:"seq"`
	LogID     string    `json:"log_id"`
	OpID      string    `json:"op_id"`
	Timestamp time.Time `json:"timestamp"`
	EventType string    `json:"event_type"`
	Record
}

// History returns the states that a record has had, newest first. They have
// their content unless the record has been erased.
func (s *Store) History(ctx context.Context, id string, opts HistoryOptions) (history History, err error) {
	limit, err := pageSize(opts.Limit, defaultPage)
	cursor, cursorErr := parseCursor(opts.Cursor)
	if err = cmp.Or(err, cursorErr, requireName("sr_id", id)); err != nil {
		return history, err
	}
	err = s.audit(ctx, func(a auditor) error {
		now, _ := a.graph.Read(id)
		if now == nil || now.Num == 0 || !sees(a.access, now) {
			return notFound(id)
		}
		from, err := a.historyEnd(now, opts.AsOf)
		if cursor != 0 {
			from = min(from, cursor-1)
		}
		if err == nil {
			history, err = a.history(now, from, limit)
		}
		return err
	})
	return history, err
}

// historyEnd returns the seq at which a record's history ended at a moment. An
// expiry that had passed by then counts, though it was logged later.
func (a auditor) historyEnd(now *index.Head, asOf Moment) (uint64, error) {
	at, err := a.resolve(asOf)
	if err != nil {
		return 0, err
	}
	head, err := a.trail.Recall(now, at.Seq)
	if err != nil || head == nil {
		return at.Seq, err
	}
	end, due := at.Seq, head.StateAt(at.Seq, at.Time)
	if due != head.State(at.Seq) {
		err = a.trail.Filings(state.Topic{Record: now.Record}, at.Seq+1, func(filed history.Filed) bool {
			if !filed.Passive {
				end = filed.Seq
			}
			return filed.Passive || filed.State > due
		})
	}
	return end, err
}

func (a auditor) history(now *index.Head, from uint64, limit int) (History, error) {
	history := History{States: []PastState{}}
	standings, more, err := a.trail.Standings(now.Record, from, limit, pageBytes)
	if more {
		history.Next = formatCursor(standings[len(standings)-1].Seq)
	}
	replay := a.trail.Replay(now)
	for i := len(standings) - 1; i >= 0 && err == nil; i-- {
		var record *Record
		var e *audit.Event
		if record, err = a.replayed(replay, standings[i]); record != nil && err == nil {
			e, err = a.trail.Event(standings[i].Seq)
		}
		if e != nil && err == nil && audit.Visible(a.access, e) && e.Op.Kind != commit.Conflict {
			history.States = append(history.States, PastState{
				e.Seq, e.ID.Name(commit.EventPrefix), e.Header.CallID().Name(commit.CallPrefix), timeOf(e.Header.Time), e.Op.Kind.EventType(), *record,
			})
		}
	}
	slices.Reverse(history.States)
	return history, err
}
