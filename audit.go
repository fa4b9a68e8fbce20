package premise

import (
	"context"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/audit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// auditor is one caller's view of the audit trail. Writes go on meanwhile.
type auditor struct {
	*Store
	access *policy.Access
	trail  *audit.Reader
}

func (s *Store) audit(ctx context.Context, read func(auditor) error) error {
	if s.batch != nil {
		return errReadInBatch
	}
	if s.engine.Closed() {
		return errClosed
	}
	return failure(s.trail.Read(ctx, func(trail *audit.Reader) error {
		access, err := s.access()
		if err != nil {
			return err
		}
		return read(auditor{s, access, trail})
	}))
}

// recall returns a record's head and state at a moment, or nil if the caller
// would not have found it. An erasure reaches back to the record's beginning.
func (a auditor) recall(now *index.Head, at audit.Moment) (*index.Head, index.State, error) {
	if now == nil {
		return nil, index.Absent, nil
	}
	head, err := a.trail.Recall(now, at.Seq)
	switch {
	case err != nil || head == nil || !sees(a.access, head):
		return nil, index.Absent, err
	case !now.Notes().Erased(head.Realm()):
		return head, head.StateAt(at.Seq, at.Time), nil
	case state.IsErased(now) && sees(a.access, now):
		return now, index.Erased, nil
	default:
		return nil, index.Absent, nil
	}
}

// inFull describes a version with its content, whatever its state.
func (a auditor) inFull(head *index.Head, state index.State) (Record, error) {
	content, err := a.trail.Content(head)
	return a.record(a.access, head, state, content), err
}

// listed describes a version as a list does: without content if it was removed.
func (a auditor) listed(head *index.Head, state index.State) (Record, error) {
	if !showsContent(state) {
		return a.record(a.access, head, state, ""), nil
	}
	return a.inFull(head, state)
}
