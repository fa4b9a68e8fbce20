package wal

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const smallSegment = 256

// recordAt is the record that tests put at p. Every seventh spans segments.
func recordAt(p Position) []byte {
	repeats := 3
	if p%7 == 0 {
		repeats = 70
	}
	return bytes.Repeat(stamp(p), repeats)
}

// scanDir reads a log without opening it, and so changes no file.
func scanDir(path string, after Position, visit func(Position, []byte) error) (err error) {
	s := scanner{dir: directory{path: path}, after: after, visit: visit}
	if s.mark, err = s.dir.readMark(); err != nil {
		return err
	}
	return s.listAndRun()
}

func stamp(p Position) []byte { return fmt.Appendf(nil, "<rec %04d>", p) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inOrder accepts recordAt(*last+1), recordAt(*last+2) and so on.
func inOrder(last *Position) func(Position, []byte) error {
	return func(p Position, record []byte) error {
		if p != *last+1 || !bytes.Equal(record, recordAt(p)) {
			return fmt.Errorf("after record %d came record %d: %q", *last, p, record)
		}
		*last = p
		return nil
	}
}

func ignore(Position, []byte) error { return nil }

func openSmall(t *testing.T, dir string, after Position) *Log {
	t.Helper()
	last := after
	l, err := Open(dir, true, after, Options{SegmentSize: smallSegment}, inOrder(&last))
	check(t, err)
	t.Cleanup(func() { l.Close() })
	if l.Durable() != last {
		t.Fatalf("replayed through %d, but Durable is %d", last, l.Durable())
	}
	return l
}

// fill appends the records through last, waiting for each.
func fill(t *testing.T, l *Log, last Position) {
	t.Helper()
	for p := l.Durable() + 1; p <= last; p++ {
		check(t, l.Wait(l.Append(recordAt(p))))
	}
}

// image is the content of a directory by file name.
type image map[string][]byte

func readImage(t testing.TB, dir string) image {
	t.Helper()
	files, err := os.ReadDir(dir)
	check(t, err)
	img := image{}
	for _, file := range files {
		img[file.Name()], err = os.ReadFile(filepath.Join(dir, file.Name()))
		check(t, err)
	}
	return img
}

func (img image) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, data := range img {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

// segment returns the name of the i-th segment; -1 is the last.
func (img image) segment(i int) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(img)), func(name string) bool { return len(name) != segmentWidth })
	return names[(i+len(names))%len(names)]
}

// unpadded relies on the last record not ending in a zero.
func (img image) unpadded() image {
	img[img.segment(-1)] = bytes.TrimRight(img[img.segment(-1)], "\x00")
	return img
}

func (img image) holds(text []byte) bool {
	for _, data := range img {
		if bytes.Contains(data, text) {
			return true
		}
	}
	return false
}

// noSync keeps tests that open thousands of logs quick.
func noSync(step Step) error {
	if step.Op == OpSync || step.Op == OpSyncDir {
		return ErrSkip
	}
	return nil
}
