package premise

// Activity is what the whole store has done since it was opened, for a
// monitoring system.
type Activity struct {
	// CascadeSizes counts the records that each cascade made stale. It is empty
	// for a caller from whom any lane or scope is hidden.
	CascadeSizes Histogram
	// SyncTimes is how long each fsync of the log took, in seconds.
	SyncTimes Histogram
}

// Histogram sums up some values.
type Histogram struct {
	Count uint64
	Sum   float64
	// AtMost has, for each bound, how many values were no greater.
	AtMost map[float64]uint64
}

// Activity reads the store's counters. It takes no lock.
func (s *Store) Activity() Activity {
	activity := Activity{SyncTimes: Histogram(s.engine.SyncTimes())}
	if access, err := s.access(); err == nil && access.SeesAll() {
		activity.CascadeSizes = Histogram(s.engine.CascadeSizes())
	}
	return activity
}
