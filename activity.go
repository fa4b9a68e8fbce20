package premise

// Activity is what the whole store has done since it was opened, for a
// monitoring system.
type Activity struct {
	// CascadeSizes counts the records that each cascade made stale.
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
	return Activity{Histogram(s.engine.CascadeSizes()), Histogram(s.engine.SyncTimes())}
}
