package wal

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// slowFlush is where a pause starts to pay. On a faster disk it is better
	// that one group does its work while the other syncs.
	slowFlush = time.Millisecond
	// From busyGroup writers on, it pays on any disk: fewer fsyncs leave more of
	// the processor to them.
	busyGroup = 8

	maxPause   = slowFlush / 2
	maxSilence = maxPause / 5
)

// pace decides when a group is full. Left alone, busy writers settle into two
// groups that take turns, and each record waits for two fsyncs.
type pace struct {
	arrivals atomic.Uint64 // calls to Wait that had to wait

	// The rest belongs to the leader.
	gathered  uint64 // arrivals when the last group closed
	groupSize uint64
	target    uint64 // arrivals once each writer of that group is back
}

// gather lets the writers that the last flush woke rejoin the queue. It gives
// up when they stop coming, and does not pause a lone writer.
func (p *pace) gather() {
	seen := p.arrivals.Load()
	if seen < p.target {
		start := time.Now()
		var elapsed, lastArrival time.Duration
		for seen < p.target && elapsed < maxPause && elapsed-lastArrival < maxSilence {
			runtime.Gosched()
			elapsed = time.Since(start)
			if now := p.arrivals.Load(); now > seen {
				seen, lastArrival = now, elapsed
			}
		}
	}
	p.gathered, p.groupSize = seen, seen-p.gathered
}

// flushed is called before the group is woken.
func (p *pace) flushed(took time.Duration) {
	p.target = 0
	if took >= slowFlush || p.groupSize >= busyGroup {
		p.target = p.arrivals.Load() + p.groupSize
	}
}
