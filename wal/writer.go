package wal

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/bits"
	"time"

	tidwall "github.com/tidwall/wal"

	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/internal/tally"
)

// writer turns records into entries at the end of the log.
type writer struct {
	dir         directory
	id          logID
	segmentSize int

	file   *tidwall.Log
	path   string
	active segment
	padded int       // where the zeros after active end
	rolled []segment // sealed since the last takeRolled

	frame   []byte        // the entry being built
	staging tidwall.Batch // kept across rolls, unlike the one inside file

	syncs tally.Counter // in microseconds
}

// open attaches to the last segment. tidwall/wal is told never to roll or sync
// by itself, since it would not sync the directory.
func (w *writer) open() (err error) {
	w.path = w.dir.segmentPath(w.active.first)
	w.file, err = tidwall.Open(w.dir.path, &tidwall.Options{
		NoSync:      true,
		SegmentSize: math.MaxInt,
		AllowEmpty:  true,
		DirPerms:    durable.DirMode,
		FilePerms:   durable.FileMode,
	})
	return err
}

func (w *writer) close() error {
	file := w.file
	if w.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// roll seals the active segment, which is already synced, and starts another.
func (w *writer) roll() error {
	if err := w.unpad(); err != nil {
		return err
	}
	if err := w.close(); err != nil {
		return err
	}
	if err := w.dir.createSegment(w.active.next); err != nil {
		return err
	}
	w.rolled = append(w.rolled, w.active)
	w.active = emptySegment(w.active.next)
	return w.open()
}

func (w *writer) takeRolled() []segment {
	rolled := w.rolled
	w.rolled = nil
	return rolled
}

// write puts the batch on disk, its first record at p, in as few entries as fit.
func (w *writer) write(b batch, p Position) error {
	maxFrame := w.segmentSize - binary.MaxVarintLen32
	w.frame = append(w.frame[:0], make([]byte, headerSize)...)
	from, unwritten := p, b.parts
	for _, record := range b.records {
		parts := unwritten[:record.parts]
		unwritten = unwritten[record.parts:]
		need := sizedLen(record.size)
		if from < p && len(w.frame)+need > maxFrame {
			if err := w.emit(kindGroup, from, p-1); err != nil {
				return err
			}
			from = p
		}
		w.frame = binary.AppendUvarint(w.frame, uint64(record.size))
		if headerSize+need > maxFrame {
			if err := w.writeFragments(parts, p, maxFrame); err != nil {
				return err
			}
			from = p + 1
		} else {
			for _, part := range parts {
				w.frame = append(w.frame, part...)
			}
		}
		p++
	}
	if from == p {
		return nil
	}
	return w.emit(kindGroup, from, p-1)
}

// writeFragments streams a record that needs at least two entries. It shares
// none with other records, so recovery can drop it by cutting the log.
func (w *writer) writeFragments(parts [][]byte, p Position, maxFrame int) error {
	next := kindFirst
	for _, part := range parts {
		for len(part) > 0 {
			if len(w.frame) == maxFrame {
				if err := w.emit(next, p, p); err != nil {
					return err
				}
				next = kindMiddle
			}
			n := min(len(part), maxFrame-len(w.frame))
			w.frame, part = append(w.frame, part[:n]...), part[n:]
		}
	}
	return w.emit(kindLast, p, p)
}

// emit writes and syncs the frame as one entry, and empties its body.
func (w *writer) emit(k kind, from, upTo Position) error {
	size := sizedLen(len(w.frame))
	if w.active.size > 0 && w.active.size+size > w.segmentSize {
		if err := w.roll(); err != nil {
			return err
		}
	}
	if err := w.pad(size); err != nil {
		return err
	}
	header{id: w.id, index: w.active.next, position: from, kind: k}.seal(w.frame)
	write := w.appendFrame
	if k == kindMiddle {
		write = w.fillSegment
	}
	if err := write(); err != nil {
		return err
	}
	w.active.add(from, upTo, size)
	w.frame = w.frame[:headerSize]
	return nil
}

func (w *writer) appendFrame() error {
	w.staging.Clear()
	w.staging.Write(w.active.next, w.frame)
	if err := w.dir.Do(Step{Op: OpWrite, Path: w.path}, func() error { return w.file.WriteBatch(&w.staging) }); err != nil {
		return err
	}
	start := time.Now()
	if err := w.dir.Do(Step{Op: OpSync, Path: w.path}, w.file.Sync); err != nil {
		return err
	}
	w.syncs.Add(uint64(time.Since(start).Microseconds()))
	return nil
}

// fillSegment writes a frame that is a whole segment straight to its file, which
// tidwall/wal will never append to. It would copy each into fresh memory, and
// that took half the time of logging an import.
func (w *writer) fillSegment() error {
	length := binary.AppendUvarint(nil, uint64(len(w.frame)))
	return w.dir.WriteAt(w.path, 0, io.MultiReader(bytes.NewReader(length), bytes.NewReader(w.frame)))
}

// sizedLen is the length of size bytes behind their uvarint size.
func sizedLen(size int) int { return (bits.Len(uint(size)|1)+6)/7 + size }
