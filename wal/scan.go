package wal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
)

// Scan calls visit, in order, for each whole record that the log has not given
// up. It stops at the first damage and returns it; a torn tail is not damage.
// Appends go on meanwhile, but Trim and Purge wait.
func (l *Log) Scan(visit func(Position, []byte) error) error {
	l.trimming.Lock()
	defer l.trimming.Unlock()
	m, err := l.dir.readMark()
	if err != nil {
		return err
	}
	s := scanner{dir: l.dir, mark: m, after: m.Base, visit: visit, witnessed: &testimony{Synced: l.Durable()}}
	return s.listAndRun()
}

// scanner reads a log from its first segment and checks it against its mark.
type scanner struct {
	dir   directory
	mark  mark
	after Position
	visit func(Position, []byte) error

	witnessed *testimony

	segments []segment // those read so far
	stale    []string  // segments that an interrupted trim left
	logBytes int64

	started bool     // an entry has been read
	last    Position // the last whole record
	inside  bool     // the record after last has begun
	partial []byte   // its bytes so far, if it is to be visited

	end    boundary
	torn   bool // an unfinished write follows end
	padded bool // zeros follow the last entry
}

// boundary is a place in the log that is not inside a record.
type boundary struct {
	ordinal   int     // in scanner.segments
	segment   segment // as it was up to here
	lastEntry []byte  // the entry before it, if in the same segment
}

// listAndRun must follow the reading of the mark, since a live log only extends
// its listing.
func (s *scanner) listAndRun() error {
	found, err := s.dir.list()
	if err != nil {
		return err
	}
	return s.run(found)
}

func (s *scanner) run(found listing) error {
	if s.mark.Base > s.after {
		reason := fmt.Sprintf("the log continues from record %d, but the snapshot ends at record %d", s.mark.Base, s.after)
		return &DamageError{File: s.dir.join(markName), Reason: reason, OldSnapshot: true}
	}
	s.last, s.logBytes = s.mark.Base, found.segmentBytes
	skip, _ := slices.BinarySearch(found.segments, s.mark.FirstSegment)
	for _, index := range found.segments[:skip] {
		s.stale = append(s.stale, s.dir.segmentPath(index))
	}
	live, next := found.segments[skip:], s.mark.FirstSegment
	for i, index := range live {
		if index != next {
			return s.gap(next, index)
		}
		if err := s.readSegment(index, i == len(live)-1); err != nil {
			return err
		}
		next = s.segments[i].next
	}
	if len(live) == 0 {
		return damage(s.dir.segmentPath(next), 0, "the segment is missing")
	}
	return s.checkEnd(live[len(live)-1])
}

func (s *scanner) gap(want, got uint64) error {
	if n := len(s.segments); n > 0 {
		before := s.segments[n-1]
		return damage(s.dir.segmentPath(before.first), before.size,
			"segment %s should follow, but the next is %s", s.dir.segmentPath(want), s.dir.segmentPath(got))
	}
	return damage(s.dir.segmentPath(want), 0, "the segment is missing")
}

func (s *scanner) checkEnd(lastSegment uint64) error {
	path, offset := s.dir.segmentPath(s.end.segment.first), s.end.segment.size
	switch {
	case lastSegment < s.mark.LastSegment:
		return damage(s.dir.segmentPath(s.mark.LastSegment), 0, "the segment is missing")
	case s.last < s.mark.High:
		return damage(path, offset, "the log ends at record %d, but record %d was durable", s.last, s.mark.High)
	case s.witnessed != nil && s.last < s.witnessed.Synced:
		return damage(path, offset, "the log ends at record %d, but record %d was acknowledged", s.last, s.witnessed.Synced)
	case s.last < s.after:
		return damage(path, offset, "the log ends at record %d, before the snapshot at record %d", s.last, s.after)
	}
	s.torn = s.torn || s.inside
	return nil
}

func (s *scanner) readSegment(index uint64, final bool) error {
	path := s.dir.segmentPath(index)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	seg := emptySegment(index)
	s.noteBoundary(seg, nil)
	for seg.size < len(data) {
		rest := data[seg.size:]
		e, ok := decodeEntry(rest)
		if !ok {
			if final && (!holdsEntry(rest, s.mark.ID) || writtenSince(path, seg.size)) {
				s.padded = isPadding(rest)
				s.torn = !s.padded
				break
			}
			return damage(path, seg.size, "entry %d fails its checksum, and the log goes on after it", seg.next)
		}
		if reason := s.misfit(e, seg.next); reason != "" {
			return damage(path, seg.size, "entry %d %s", seg.next, reason)
		}
		upTo, err := s.readEntry(e)
		if err != nil {
			return err
		}
		seg.add(e.position, upTo, e.size)
		s.noteBoundary(seg, rest[:e.size])
	}
	s.segments = append(s.segments, seg)
	return nil
}

// writtenSince reports whether the entry at offset is intact on a second
// reading, as it is when a live writer overtook the first.
func writtenSince(path string, offset int) bool {
	data, _ := os.ReadFile(path) // unreadable is not intact
	_, ok := decodeEntry(data[min(offset, len(data)):])
	return ok
}

func (s *scanner) noteBoundary(seg segment, lastEntry []byte) {
	if !s.inside {
		s.end = boundary{ordinal: len(s.segments), segment: seg, lastEntry: lastEntry}
	}
}

// misfit says why an intact entry cannot come next, or returns "".
func (s *scanner) misfit(e entry, index uint64) string {
	if !s.started {
		s.start(e)
	}
	switch {
	case e.id != s.mark.ID:
		return "belongs to another log"
	case e.index != index || e.position != s.last+1 || e.continues() != s.inside:
		return "is out of order"
	case e.kind < kindGroup || e.kind > kindLast, e.kind == kindGroup && !wellFormedGroup(e.body):
		return "is malformed"
	}
	return ""
}

// start allows for a first entry that holds records, or the end of one, from
// before the base.
func (s *scanner) start(e entry) {
	s.started = true
	if e.position > 0 && e.position <= s.mark.Base {
		s.last, s.inside = e.position-1, e.continues()
	}
}

func wellFormedGroup(body []byte) bool {
	for {
		_, rest, ok := cutSized(body)
		if !ok || len(rest) == 0 {
			return ok
		}
		body = rest
	}
}

// readEntry visits the records that e completes, and returns the last it touches.
func (s *scanner) readEntry(e entry) (Position, error) {
	if e.kind != kindGroup {
		return e.position, s.readFragment(e)
	}
	for body := e.body; len(body) > 0; {
		var record []byte
		record, body, _ = cutSized(body)
		if s.last++; s.last > s.after {
			if err := s.visit(s.last, bytes.Clone(record)); err != nil {
				return 0, err
			}
		}
	}
	return s.last, nil
}

func (s *scanner) readFragment(e entry) error {
	if s.inside = e.kind != kindLast; !s.inside {
		s.last++
	}
	if e.position <= s.after {
		return nil
	}
	if e.kind == kindFirst {
		size, n := binary.Uvarint(e.body)
		s.partial, e.body = make([]byte, 0, min(size, uint64(s.logBytes))), e.body[max(n, 0):]
	}
	s.partial = append(s.partial, e.body...)
	if s.inside {
		return nil
	}
	record := s.partial
	s.partial = nil
	return s.visit(s.last, record)
}
