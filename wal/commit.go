package wal

import (
	"fmt"
	"time"
)

// batch holds queued records without copying their bytes.
type batch struct {
	parts   [][]byte
	records []queued
}

type queued struct{ parts, size int }

// emptied keeps the batch's capacity, but not the callers' memory.
func (b batch) emptied() batch {
	clear(b.parts)
	return batch{parts: b.parts[:0], records: b.records[:0]}
}

// Append queues one atomic record, the concatenation of parts, and does no
// I/O. The caller must not change the parts afterwards.
func (l *Log) Append(parts ...[]byte) Position {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	l.queueing.Lock()
	defer l.queueing.Unlock()
	if l.Err() == nil {
		l.queue.parts = append(l.queue.parts, parts...)
		l.queue.records = append(l.queue.records, queued{parts: len(parts), size: size})
	}
	return Position(l.appended.Add(1))
}

// Wait returns nil once p is on disk. The first caller to wait for a queued
// record leads its group: it writes and syncs the whole queue on its own
// goroutine, and the others sleep until it is done.
func (l *Log) Wait(p Position) error {
	if p <= l.Durable() {
		return nil
	}
	if last := Position(l.appended.Load()); p > last {
		return fmt.Errorf("record %d has not been appended: the log ends at %d", p, last)
	}
	l.pace.arrivals.Add(1)
	if settled, leader := l.join(p); leader {
		l.lead()
		close(settled)
	} else {
		<-settled
	}
	if p <= l.Durable() {
		return nil
	}
	return l.Err()
}

// join finds the group of p, and reports whether the caller must lead it.
func (l *Log) join(p Position) (settled chan struct{}, leader bool) {
	l.queueing.Lock()
	defer l.queueing.Unlock()
	if p <= l.taken {
		return l.flying, false
	}
	if leader = l.forming == nil; leader {
		l.forming = make(chan struct{})
	}
	return l.forming, leader
}

// lead waits for the group in flight, then writes whatever is queued.
func (l *Log) lead() {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.pace.gather()

	l.queueing.Lock()
	group, last := l.queue, Position(l.appended.Load())
	l.queue, l.flying, l.forming, l.taken = l.spare, l.forming, nil, last
	l.queueing.Unlock()

	if l.Err() == nil {
		start := time.Now()
		if l.fail(l.flush(group, last)) == nil {
			l.pace.flushed(time.Since(start))
			l.durable.Store(uint64(last))
		}
	}
	l.spare = group.emptied()
}

func (l *Log) flush(group batch, last Position) error {
	if err := l.writer.write(group, l.Durable()+1); err != nil {
		return err
	}
	if err := l.recordRolls(last); err != nil {
		return err
	}
	return l.witness.write(testimony{Synced: last})
}

// recordRolls puts new segments in the mark before any record in them is
// acknowledged, so that their loss would be noticed. It must be called between
// records: recovery removes the segments of an unfinished one.
func (l *Log) recordRolls(synced Position) error {
	rolled := l.writer.takeRolled()
	if len(rolled) == 0 {
		return nil
	}
	return l.updateMark(func(m *mark) {
		l.sealed = append(l.sealed, rolled...)
		m.LastSegment, m.High = l.writer.active.first, synced
	})
}
