package wal

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/premise/premise/internal/tally"
)

// Position numbers records from 1.
type Position uint64

// Log is an open log. Its methods are safe for concurrent use.
type Log struct {
	dir      directory
	tornTail string
	durable  atomic.Uint64
	failure  atomic.Pointer[error]
	pace     pace

	// The locks are taken in the order in which they are declared.

	trimming sync.Mutex // held through Trim, Purge and Close

	writing sync.Mutex // held by whoever writes to the last segment
	writer  writer
	witness witness
	spare   batch

	marking sync.Mutex
	mark    mark
	sealed  []segment // every segment but the last

	queueing sync.Mutex
	appended atomic.Uint64 // changed only under queueing
	queue    batch
	forming  chan struct{} // closed once the queue is settled; nil until it has a leader
	flying   chan struct{} // the same for the records through taken
	taken    Position
}

func newLog(s *scanner, segmentSize int) *Log {
	l := &Log{dir: s.dir, mark: s.mark, sealed: s.segments[:s.end.ordinal:s.end.ordinal], taken: s.last}
	l.writer = writer{dir: s.dir, id: s.mark.ID, segmentSize: segmentSize, active: s.end.segment}
	l.witness.disk = s.dir.Disk
	l.durable.Store(uint64(s.last))
	l.appended.Store(uint64(s.last))
	return l
}

// Durable returns the last position that is known to be on disk.
func (l *Log) Durable() Position { return Position(l.durable.Load()) }

// SyncTimes returns how long each fsync of records has taken, in seconds.
func (l *Log) SyncTimes() tally.Histogram { return l.writer.syncs.Histogram(1e6) }

// Err returns the first I/O failure, or ErrClosed. From then on the log takes
// no writes and Durable is final. Later records may or may not be there when it
// reopens.
func (l *Log) Err() error {
	if err := l.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// fail makes err, unless it is nil, the log's lasting failure. It needs writing:
// a group in flight would be acknowledged after the caller had taken it back.
func (l *Log) fail(err error) error {
	if err == nil {
		return nil
	}
	failure := fmt.Errorf("the log takes no more writes until it is reopened: %w", err)
	l.failure.CompareAndSwap(nil, &failure)
	return l.Err()
}

// TornTail returns the file in which Open set aside an unfinished write.
func (l *Log) TornTail() (path string, ok bool) { return l.tornTail, l.tornTail != "" }

// Close makes every appended record durable and records the high-water mark.
// It returns the log's failure, if there was one. Closing twice is harmless.
func (l *Log) Close() error {
	l.trimming.Lock()
	defer l.trimming.Unlock()
	_ = l.Wait(Position(l.appended.Load())) // Err has any failure
	l.writing.Lock()
	defer l.writing.Unlock()
	err := l.Err()
	if errors.Is(err, ErrClosed) {
		return nil
	}
	if err == nil {
		err = l.writer.unpad()
	}
	if err == nil {
		err = l.updateMark(func(*mark) {})
	}
	if err == nil {
		err = l.witness.write(testimony{Synced: l.Durable(), Closed: true})
	}
	closed := ErrClosed
	l.failure.CompareAndSwap(nil, &closed)
	return errors.Join(err, l.writer.close(), l.witness.close())
}
