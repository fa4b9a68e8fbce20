package main

import (
	"encoding/binary"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2"
)

// syncedAppend is the floor for durable work: one record's bytes, added to a
// file and synced.
func (t *trial) syncedAppend() side { return t.syncedWrites("one synced append", 0) }

// syncedOverwrite is lower still on most file systems, since the file's size
// stays the same. Premise's log and SQLite's both mostly write this way.
func (t *trial) syncedOverwrite() side { return t.syncedWrites("one synced overwrite", 4<<20) }

func (t *trial) syncedWrites(name string, zeroed int) side {
	file := must(os.Create(filepath.Join(t.tempDir(), "floor")))
	t.cleanup(file.Close)
	page, entry := make([]byte, 4096), []byte(newProse("floor").content())
	for range zeroed / len(page) {
		must(file.Write(page))
	}
	check(file.Sync())
	must(file.Seek(0, 0))
	return side{name, func() float64 {
		return latency(t.scaled(100, 10), func(int) {
			must(file.Write(entry))
			check(file.Sync())
		})
	}}
}

// pebbleScan is the floor for a start: it opens a Pebble store that holds only
// the live records, and reads them once without decoding.
func (t *trial) pebbleScan(g *graph) side {
	dir := t.tempDir()
	open := func(readOnly bool) *pebble.DB {
		options := &pebble.Options{DisableWAL: true, ReadOnly: readOnly, Logger: quietLogger{pebble.DefaultLogger}, MemTableSize: 64 << 20}
		options.FormatMajorVersion = pebble.FormatValueSeparation
		options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
		return must(pebble.Open(dir, options))
	}
	db, written := open(false), 0
	var key, value []byte
	for i, r := range g.records {
		key, value = binary.BigEndian.AppendUint32(key[:0], uint32(i)), append(append(append(value[:0], r.id...), r.lane...), r.content...)
		value = must(binary.Append(value, binary.BigEndian, r.cites))
		check(db.Set(key, value, pebble.NoSync))
		written += len(value)
	}
	check(db.Flush())
	check(db.Close())
	return side{"raw Pebble scan", func() float64 {
		read := 0
		took := timed(func() {
			db = open(true)
			iter := must(db.NewIter(nil))
			for iter.First(); iter.Valid(); iter.Next() {
				read += len(iter.Value())
			}
			check(iter.Close())
		})
		check(db.Close())
		agree("bytes scanned", read, written)
		return took
	}}
}

type quietLogger struct{ pebble.Logger }

func (quietLogger) Infof(string, ...any) {}
