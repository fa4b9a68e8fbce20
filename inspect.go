package premise

import (
	"context"

	"github.com/premise/premise/internal/audit"
	"github.com/premise/premise/internal/commit"
)

// Inspection is one event, with its record just before and just after it. They
// have their content unless the record has been erased.
type Inspection struct {
	Event  Event   `json:"event"`
	Before *Record `json:"before,omitzero"`
	After  *Record `json:"after,omitzero"`
}

// Inspect opens one event by its log id.
func (s *Store) Inspect(ctx context.Context, logID string) (inspection Inspection, err error) {
	if err := requireName("log_id", logID); err != nil {
		return inspection, err
	}
	err = s.audit(ctx, func(a auditor) error {
		e, err := a.eventNamed(logID)
		if err != nil {
			return err
		}
		event := &inspection.Event
		if err := a.show(e, event); err != nil || event.RecordID == "" {
			return err
		}
		now, err := a.trail.HeadNamed(event.RecordID)
		if err != nil {
			return err
		}
		replay := a.trail.Replay(now)
		around := func(seq uint64) (*Record, error) {
			standing, err := a.trail.StandingAt(now.Record, seq)
			if err != nil {
				return nil, err
			}
			return a.replayed(replay, standing)
		}
		if inspection.Before, err = around(event.Seq - 1); err == nil {
			inspection.After, err = around(event.Seq)
		}
		return err
	})
	return inspection, err
}

func (a auditor) eventNamed(logID string) (e *audit.Event, err error) {
	var seq uint64
	if id, ok := commit.ParseEventID(commit.EventPrefix, logID); ok {
		seq, err = a.trail.Find(id)
	}
	if seq != 0 && err == nil {
		e, err = a.trail.Event(seq)
	}
	if err == nil && (e == nil || !audit.Visible(a.access, e)) {
		err = refuse(ErrNotFound, "there is no event %.80q; give a log_id from a trace or a list of events", logID).field("log_id")
	}
	return e, err
}
