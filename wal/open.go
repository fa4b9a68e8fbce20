package wal

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/premise/premise/internal/durable"
)

const (
	defaultSegmentSize = 4 << 20
	minSegmentSize     = 64
	maxSegmentSize     = 1 << 30
)

// Options tune a log. The zero value is the default.
type Options struct {
	// SegmentSize is the most bytes in one file: 4 MiB if zero, and otherwise
	// held between 64 bytes and 1 GiB.
	SegmentSize int
	// Witness is the path of a file that follows the log's end, or "". Outside the
	// log's directory, it also shows that to be an older copy.
	Witness string
	Hook    Hook
}

// Open recovers the log in dir and calls replay, in order, for every record
// after the given position, which is the last that the caller's snapshot holds.
// The record slice belongs to the callee.
//
// If there is no log and create is set, Open makes one that continues from
// after. Damage gives a *DamageError and changes no file, but the records
// before it may have been replayed.
func Open(dir string, create bool, after Position, opts Options, replay func(Position, []byte) error) (*Log, error) {
	d := directory{Disk: durable.Disk{Hook: opts.Hook}, path: dir}
	found, err := d.list()
	if err == nil && create && found.unborn() {
		found, err = d.create(found, after)
	}
	if err != nil {
		return nil, err
	}
	m, err := d.readMark()
	if err != nil {
		return nil, err
	}
	if err := d.syncTail(found); err != nil {
		return nil, err
	}
	s := scanner{dir: d, mark: m, after: after, visit: replay}
	if s.witnessed, err = readWitness(opts.Witness); err != nil {
		return nil, err
	}
	if err := s.run(found); err != nil {
		return nil, err
	}
	l := newLog(&s, min(max(cmp.Or(opts.SegmentSize, defaultSegmentSize), minSegmentSize), maxSegmentSize))
	if err := l.repair(&s, found); err != nil {
		return nil, err
	}
	if err := l.witness.open(opts.Witness, s.last); err != nil {
		return nil, err
	}
	if err := l.writer.open(); err != nil {
		return nil, errors.Join(err, l.witness.close())
	}
	return l, nil
}

// unborn reports whether the directory holds no more than a creation that was
// cut short would leave.
func (f listing) unborn() bool {
	return !f.marked && f.segmentBytes == 0 && (len(f.segments) == 0 || slices.Equal(f.segments, []uint64{1}))
}

func (d directory) create(found listing, after Position) (listing, error) {
	if err := d.MkdirAll(d.path); err != nil {
		return found, err
	}
	// An interrupted creation may have made the directory without syncing its parent.
	if err := d.SyncDir(d.join("..")); err != nil {
		return found, err
	}
	if len(found.segments) == 0 {
		if err := d.Create(d.segmentPath(1)); err != nil {
			return found, err
		}
		found.segments = []uint64{1}
	}
	if err := d.sync(); err != nil {
		return found, err
	}
	m := mark{Magic: markMagic, FirstSegment: 1, LastSegment: 1, Base: after, High: after}
	rand.Read(m.ID[:])
	return found, d.writeMark(m)
}

// syncTail makes durable what a killed process left in the page cache, before
// the caller builds on it.
func (d directory) syncTail(found listing) error {
	if n := len(found.segments); n > 0 {
		if err := d.SyncFile(d.segmentPath(found.segments[n-1])); err != nil {
			return err
		}
	}
	return d.sync()
}

// repair brings the files in line with a scan that found no damage. It can be
// interrupted at any step.
func (l *Log) repair(s *scanner, found listing) error {
	if err := l.dir.removeAll(append(s.stale, found.temp...)...); err != nil {
		return err
	}
	tail := s.end.segment
	if s.torn {
		l.tornTail = l.dir.tornPath(s.last+1, found)
		if err := l.dir.setAside(tail, s.segments[s.end.ordinal+1:], l.tornTail); err != nil {
			return err
		}
	}
	if s.torn || s.padded {
		if err := l.dir.Truncate(l.dir.segmentPath(tail.first), int64(tail.size)); err != nil {
			return err
		}
	}
	if last := s.end.lastEntry; last != nil && s.last > s.mark.High {
		// After a failed fsync, Linux may keep pages that it will never write.
		// Only writing them again puts them on the disk.
		if err := l.dir.WriteAt(l.dir.segmentPath(tail.first), int64(tail.size-len(last)), bytes.NewReader(last)); err != nil {
			return err
		}
	}
	return l.updateMark(func(m *mark) { m.LastSegment = tail.first })
}

// tornPath picks a name that no earlier recovery has used.
func (d directory) tornPath(p Position, found listing) string {
	for n := 1; ; n++ {
		if path := d.join(fmt.Sprintf("%s%d-%d", tornPrefix, p, n)); !slices.Contains(found.torn, path) {
			return path
		}
	}
}

// setAside copies everything after the end of tail into the file aside, and
// removes the later segments.
func (d directory) setAside(tail segment, later []segment, aside string) error {
	pieces := []io.Reader{&lazyFile{path: d.segmentPath(tail.first), offset: tail.size}}
	for _, seg := range later {
		pieces = append(pieces, &lazyFile{path: d.segmentPath(seg.first)})
	}
	if err := d.WriteFrom(aside, io.MultiReader(pieces...)); err != nil {
		return err
	}
	// One at a time from the back, so that a crash leaves no gap.
	for _, seg := range slices.Backward(later) {
		if err := d.removeAll(d.segmentPath(seg.first)); err != nil {
			return err
		}
	}
	return nil
}

// lazyFile reads a file from offset on. It holds no descriptor, because a torn
// record can span hundreds of segments.
type lazyFile struct {
	path   string
	offset int
}

func (f *lazyFile) Read(p []byte) (int, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	n, err := file.ReadAt(p, int64(f.offset))
	f.offset += n
	return n, err
}
