package wal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/premise/premise/internal/durable"
)

const (
	markName     = "MARK"
	tornPrefix   = "torn-"
	segmentWidth = 20 // digits in a segment's name, as tidwall/wal has it
)

// segment describes one file of entries.
type segment struct {
	first, next uint64   // it holds the entries from first up to next
	from, upTo  Position // the records with bytes in it; zero if it is empty
	size        int
}

func emptySegment(index uint64) segment { return segment{first: index, next: index} }

// add accounts for one more entry.
func (s *segment) add(from, upTo Position, size int) {
	if s.size == 0 {
		s.from = from
	}
	s.upTo = upTo
	s.size += size
	s.next++
}

// holdsAnyThrough reports whether the segment has bytes of p or an earlier record.
func (s segment) holdsAnyThrough(p Position) bool { return s.size > 0 && s.from <= p }

// directory is where a log lives.
type directory struct {
	durable.Disk
	path string
}

func (d directory) join(name string) string { return filepath.Join(d.path, name) }

func (d directory) segmentPath(index uint64) string {
	return d.join(fmt.Sprintf("%0*d", segmentWidth, index))
}

// segmentIndex returns 0 for a name that is not a segment's.
func segmentIndex(name string) uint64 {
	index, err := strconv.ParseUint(name, 10, 64)
	if err != nil || len(name) != segmentWidth {
		return 0
	}
	return index
}

func (d directory) sync() error { return d.SyncDir(d.path) }

func (d directory) createSegment(index uint64) error {
	if err := d.Create(d.segmentPath(index)); err != nil {
		return err
	}
	return d.sync()
}

// removeAll durably unlinks paths. A crash may spare any of them.
func (d directory) removeAll(paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	for _, path := range paths {
		if err := d.Remove(path); err != nil {
			return err
		}
	}
	return d.sync()
}

// listing sorts a directory's files by their role.
type listing struct {
	segments     []uint64 // ascending
	segmentBytes int64
	torn, temp   []string
	marked       bool
}

// list treats a missing directory as empty.
func (d directory) list() (listing, error) {
	files, err := os.ReadDir(d.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return listing{}, err
	}
	var found listing
	for _, file := range files {
		name := file.Name()
		switch index := segmentIndex(name); {
		case index > 0:
			info, err := file.Info()
			if err != nil {
				return listing{}, err
			}
			found.segments = append(found.segments, index)
			found.segmentBytes += info.Size()
		case name == markName:
			found.marked = true
		case strings.HasSuffix(name, durable.TempSuffix):
			found.temp = append(found.temp, d.join(name))
		case strings.HasPrefix(name, tornPrefix):
			found.torn = append(found.torn, d.join(name))
		case strings.HasSuffix(name, ".START"), strings.HasSuffix(name, ".END"):
			// tidwall/wal would delete the segments on one side of it.
			return listing{}, damage(d.join(name), 0, "the file is not part of this log; move it away")
		}
	}
	return found, nil
}
