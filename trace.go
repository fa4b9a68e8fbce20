package premise

import (
	"context"
	"slices"
	"time"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
)

// TraceOptions narrow a trace, whose own id replaces the filter's.
type TraceOptions struct {
	EventOptions
	// Expand adds the record as it is now, its corrections and its adjustments.
	Expand bool `json:"expand,omitzero"`
}

// Trace is what happened to one record.
type Trace struct {
	EventPage
	Expansion
}

// Expansion is a record with what its events point to.
type Expansion struct {
	Record      *Record            `json:"record,omitzero"`
	Corrections []PinnedCorrection `json:"corrections,omitempty"`
	// Adjusts are the records that it adjusts, and AdjustedBy those that adjust
	// it, as far as the caller can read them.
	Adjusts    []Record `json:"adjusts,omitempty"`
	AdjustedBy []Record `json:"adjusted_by,omitempty"`
}

// PinnedCorrection is a correction that a record has, or has had.
type PinnedCorrection struct {
	Correction
	ActorProfile string    `json:"actor_profile"`
	Timestamp    time.Time `json:"timestamp"`
	Retracted    bool      `json:"retracted"`
}

// Trace returns the events of a record in any state, oldest first. It also
// takes the id of a session, an effect, a key or a token.
func (s *Store) Trace(ctx context.Context, id string, opts TraceOptions) (trace Trace, err error) {
	if opts.ID = id; id == "" {
		return trace, requireName("sr_id", id)
	}
	err = s.audit(ctx, func(a auditor) (err error) {
		if trace.EventPage, err = a.events(&opts.EventOptions, false); err != nil || len(trace.Events) > 0 && !opts.Expand {
			return err
		}
		if topic := a.topic(id); topic.Record != 0 {
			if opts.Expand {
				trace.Expansion, err = a.expand(a.trail.Head(topic.Record))
			}
			return err
		}
		first, err := a.events(&EventOptions{EventFilter: EventFilter{ID: id}, Limit: 1}, false)
		if err == nil && len(first.Events) == 0 {
			return notFound(id)
		}
		return err
	})
	return trace, err
}

func (a auditor) expand(head *index.Head) (x Expansion, err error) {
	if head.Num == 0 {
		return x, nil
	}
	record, err := a.current(head)
	if x.Record = &record; err != nil {
		return x, err
	}
	var adjusters []string
	for _, mark := range head.Notes().Marks {
		switch {
		case mark.Home != head.Traits.Home: // against the record that had the id at home
		case mark.State == index.Corrected && a.access.Sees(mark.Cause.Lane, mark.Cause.Scope):
			correction := Correction{mark.ID.Name(commit.CorrectionPrefix), mark.Text}
			x.Corrections = append(x.Corrections, PinnedCorrection{correction, mark.Cause.Profile, timeOf(mark.Cause.Time), mark.Lifted})
		case isAdjustment(mark):
			adjusters = append(adjusters, mark.Link)
		}
	}
	adjusted, err := a.adjustedBy(head)
	if err == nil {
		x.Adjusts, err = a.readable(adjusted)
	}
	if err == nil {
		x.AdjustedBy, err = a.readable(adjusters)
	}
	return x, err
}

func isAdjustment(mark index.Mark) bool {
	return mark.State == index.Superseded && mark.Cause.Kind == commit.Adjust && !mark.Lifted
}

// adjustedBy lists the records that one adjusts. Their events follow its put.
func (a auditor) adjustedBy(head *index.Head) (ids []string, err error) {
	var seq uint64
	err = a.trail.Filings(state.Topic{Record: head.Record}, 0, func(filed history.Filed) bool {
		if !filed.Passive {
			seq = filed.Seq
		}
		return filed.Passive
	})
	for seq++; err == nil && seq <= a.trail.Last(); seq++ {
		e, err := a.trail.Event(seq)
		if err != nil || e.Op.Kind != commit.Adjust || e.Op.Link != head.ID() {
			return ids, err
		}
		other, err := a.trail.HeadNamed(e.Name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(other.Notes().Marks, func(mark index.Mark) bool { return mark.ID == e.ID && isAdjustment(mark) }) {
			ids = append(ids, e.Name)
		}
	}
	return ids, err
}

// readable describes those of some records that the caller can read. Once they
// fill a page, the rest come without content.
func (a auditor) readable(ids []string) (records []Record, _ error) {
	size := 0
	for _, id := range ids {
		head, _ := a.graph.Read(id)
		if head == nil || head.Num == 0 || !sees(a.access, head) {
			continue
		}
		record, err := a.current(head)
		if err != nil {
			return nil, err
		}
		if size += len(record.Content); size > pageBytes {
			record.Content = ""
		}
		records = append(records, record)
	}
	return records, nil
}

// current describes a record as a list would.
func (a auditor) current(head *index.Head) (Record, error) {
	return a.listed(head, head.StateAt(a.graph.Visible(), a.engine.Now()))
}
