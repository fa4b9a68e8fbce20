package engine

import (
	"context"
	"time"
)

// Now reads the store's clock, in Unix nanoseconds. It never reads less than
// the last commit, or than an expiry that a read has already honoured.
func (e *Engine) Now() int64 {
	if e.config.Clock != nil {
		return max(e.config.Clock().UnixNano(), e.floor.Load())
	}
	return max(time.Now().UnixNano(), e.floor.Load())
}

// RaiseClock keeps the store's clock from ever reading less than floor.
func (e *Engine) RaiseClock(floor int64) {
	for old := e.floor.Load(); old < floor && !e.floor.CompareAndSwap(old, floor); old = e.floor.Load() {
	}
}

// The timer is checked at least this often, since the wall clock can jump, and
// at most this often, so that a run of expiries shares commits.
const (
	longestNap  = time.Second
	shortestNap = 5 * time.Millisecond
)

// keepTime logs expiries as they fall due, when no call does it first.
func (e *Engine) keepTime(ctx context.Context) {
	for {
		nap := min(max(time.Duration(e.deadline.Load()-e.Now()), shortestNap), longestNap)
		select {
		case <-ctx.Done():
			return
		case <-e.rearm:
		case <-time.After(nap):
			if e.Now() >= e.deadline.Load() {
				e.logDue(ctx)
			}
		}
	}
}
