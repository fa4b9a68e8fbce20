package state

import (
	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// LoadHeads adds records from a snapshot. They come in order, and after all
// versions have been numbered.
func (s *State) LoadHeads(heads []*index.Head) {
	s.Graph.AddRecords(heads...)
	for _, head := range heads {
		s.loadHead(head)
	}
}

func (s *State) loadHead(head *index.Head) {
	if notes := head.Details().Notes; notes != nil && head.Num != 0 {
		s.judge(head, notes)
	}
	s.Census.count(head, +1)
	if head.Extra == nil {
		return
	}
	s.loadClaim(head, head.Extra.Claim)
	if awaitsExpiry(head) {
		s.queueExpiry(head)
	}
	if notes := head.Extra.Notes; notes != nil {
		for _, rival := range notes.Rivals {
			s.loadClaim(head, rival.Claim)
		}
		for i := range notes.Waiting {
			waiting := &notes.Waiting[i]
			s.loadClaim(head, index.Claim{Subject: waiting.Op.Key, Stamp: waiting.Op.Version.Claim})
			s.await(head.Record, waiting)
		}
	}
}

func (s *State) loadClaim(head *index.Head, claim index.Claim) {
	if claim.Subject != (commit.Token{}) {
		s.subjects[claim.Subject] = s.withBid(s.subjects[claim.Subject], bid{claim.Stamp, head.Record})
	}
}

// Loaded finishes the loading of a snapshot.
func (s *State) Loaded(progress Progress) {
	s.Progress = progress
	s.Graph.Relink()
	s.Graph.Publish(progress.Seq)
}
