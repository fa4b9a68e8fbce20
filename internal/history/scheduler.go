package history

import (
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

// scheduler runs no compaction until it is started. One that met damage while
// the history was opening would have the open refused after it had changed files.
type scheduler struct {
	*pebble.ConcurrencyLimitScheduler
	pebble.DBForCompaction
	started atomic.Bool
}

func newScheduler() *scheduler {
	// This is the default scheduler, less a timer that it does not need, and the
	// only way to have one that compact can stop.
	return &scheduler{ConcurrencyLimitScheduler: pebble.NewConcurrencyLimitSchedulerWithNoPeriodicGrantingForTest()}
}

// Register puts s between Pebble's scheduler and the database that it asks.
func (s *scheduler) Register(goroutines int, db pebble.DBForCompaction) {
	s.DBForCompaction = db
	s.ConcurrencyLimitScheduler.Register(goroutines, s)
}

// GetAllowedWithoutPermission returns how many compactions may run at once.
func (s *scheduler) GetAllowedWithoutPermission() int {
	if !s.started.Load() {
		return 0
	}
	return s.DBForCompaction.GetAllowedWithoutPermission()
}

func (s *scheduler) start() {
	s.started.Store(true)
	// What is waiting is run only when a grant comes back.
	if granted, grant := s.TrySchedule(); granted {
		grant.Done()
	}
}
