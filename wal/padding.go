package wal

import (
	"bytes"
	"io"
)

// Syncing an overwrite is much cheaper than syncing an append, which must also
// commit the file's new size and blocks. So the writer keeps zeros ahead of it.
const (
	minPadding = 32 << 10
	maxPadding = 1 << 20

	// maxPaddedEntry is about where writing the bytes twice stops paying.
	maxPaddedEntry = 64 << 10
)

// pad makes room for an entry of the given size, and for some after it.
func (w *writer) pad(size int) error {
	if w.active.size+size <= w.padded || size > maxPaddedEntry {
		return nil
	}
	from := max(w.padded, w.active.size)
	w.padded = min(w.active.size+size+min(max(w.active.size, minPadding), maxPadding), w.segmentSize)
	return w.dir.WriteAt(w.path, int64(from), io.LimitReader(zeros{}, int64(w.padded-from)))
}

// unpad cuts the unused zeros off, as tidwall/wal would take them for entries.
func (w *writer) unpad() error {
	padded := w.padded
	if w.padded = 0; padded <= w.active.size {
		return nil
	}
	return w.dir.Truncate(w.path, int64(w.active.size))
}

func isPadding(data []byte) bool { return bytes.Count(data, []byte{0}) == len(data) }

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
