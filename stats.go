package premise

import (
	"context"
	"time"

	"github.com/premise/premise/index"
)

// Stats describes a store, as far as the caller can see it. Waiting and
// BulkRevocations are 0 for a caller from whom any lane or scope is hidden.
type Stats struct {
	Engine  string        `json:"engine"`
	Records map[State]int `json:"records"`
	Lanes   []string      `json:"lanes"`
	// Waiting counts versions from other engines that lack a premise or their text.
	Waiting int          `json:"waiting"`
	Effects EffectCounts `json:"effects"`
	// AuditSeq is the last event, visible or not. ConsumedSeq is the last that the
	// history has filed; it trails by moments, and no read waits longer than that.
	AuditSeq    uint64 `json:"audit_seq"`
	ConsumedSeq uint64 `json:"consumed_seq"`
	// Placement is what reads trust now: Resolve, too, while the index is in doubt.
	Placement          Placement       `json:"placement"`
	BulkRevocations    int             `json:"bulk_revocations"`
	LastReconciliation *Reconciliation `json:"last_reconciliation,omitzero"`
	Archive            *ArchiveStatus  `json:"archive,omitzero"`
	// Failure says why the store takes no writes until it is reopened.
	Failure string `json:"failure,omitzero"`
}

// Reconciliation is one check of the cascades against the citations.
type Reconciliation struct {
	Time         time.Time `json:"time"`
	Seq          uint64    `json:"seq"`
	MissingEdges int       `json:"missing_edges"`
	Quarantined  int       `json:"quarantined"`
}

// Stats counts the records by state, and says how the store is doing.
func (s *Store) Stats(ctx context.Context) (stats Stats, err error) {
	err = s.read(ctx, func(v sight) error {
		state := v.engine.State
		stats = Stats{
			Engine: state.Identity.Origin, Records: map[State]int{}, Lanes: v.lanes(),
			AuditSeq: state.Progress.Seq, ConsumedSeq: v.engine.Consumed(), Placement: Eager,
			Archive: v.archiveStatus(), Effects: v.countEffects(),
		}
		if v.access.SeesAll() {
			stats.Waiting, stats.BulkRevocations = state.Census.Waiting, state.Registry.BulkTotal()
		}
		for logged := range index.Absent {
			stats.Records[publicState(logged)] = v.catalog.Count(v.access, logged)
		}
		if state.Resolver() != nil {
			stats.Placement = Resolve
		}
		if last := v.engine.LastReconciliation(); last != nil {
			stats.LastReconciliation = &Reconciliation{timeOf(last.Time), last.Seq, last.MissingEdges, last.Quarantined}
		}
		if failure := v.engine.Failure(); failure != nil {
			stats.Failure = failure.Error()
		}
		return nil
	})
	return stats, err
}
