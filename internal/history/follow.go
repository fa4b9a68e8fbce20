package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/wal"
)

// sink takes the rows of one section in ascending order of key. A nil value
// deletes the key. It keeps neither slice.
type sink func(key, value []byte) error

// A section writes the rows that some units add to one key space.
type section func(sink) error

// Past either size, units skip the memtable and are written as tables.
const (
	ingestEvents = 32 << 10
	ingestBytes  = memTableSize / 2
)

// Append adds durable units to the history, atomically. position is that of
// the last in the log. Once [DB.Err] is set they stay in memory, so that reads
// can go on.
func (d *DB) Append(g *index.Graph, units []*state.Unit, position wal.Position) error {
	b := &batch{graph: g, units: units, before: d.applied, after: Applied{position, units[len(units)-1].Progress}}
	sections := []section{ // the slowest first
		b.recordFilings, b.heads, b.commits, b.deadEdges, b.retired, b.pages, b.namedFilings,
		func(put sink) error { return b.postings(d, put) },
		b.streams, b.times, b.claims, b.arrivals, b.tables, b.scrubs, b.meta, d.signature(b.after),
	}
	d.extent.raise(b.after.Progress)
	defer d.DropReaders()
	large := b.after.Seq-b.before.Seq > ingestEvents || b.size() > cmp.Or(d.IngestBytes, ingestBytes)
	if !large || d.Err() != nil || d.raise(d.ingest(sections)) != nil {
		if err := d.raise(d.apply(sections)); err != nil {
			return err
		}
	}
	d.applied = b.after
	return nil
}

// maxBatchBytes is met only by what could not be ingested. Pebble panics at 4 GiB.
const maxBatchBytes = 1 << 30

func (d *DB) apply(sections []section) error {
	batch := d.pebble.NewBatch()
	defer batch.Close()
	put := func(key, value []byte) error {
		if batch.Len() > maxBatchBytes {
			return errors.Join(d.Err(), pebble.ErrBatchTooLarge)
		}
		if value == nil {
			return batch.Delete(key, nil)
		}
		return batch.Set(key, value, nil)
	}
	for _, write := range sections {
		if err := write(put); err != nil {
			return err
		}
	}
	d.unflushed += batch.Len()
	return batch.Commit(pebble.NoSync)
}

// stagingDir holds tables until Pebble takes them. It is cleared on each use
// and at each start, since a crash can leave text there.
const stagingDir = "staging"

// clearStaging removes what an interrupted write left behind.
func (d *DB) clearStaging() error {
	return d.options.FS.RemoveAll(d.options.FS.PathJoin(d.dir, stagingDir))
}

func (d *DB) ingest(sections []section) (err error) {
	staging := d.options.FS.PathJoin(d.dir, stagingDir)
	if err := d.options.FS.MkdirAll(staging, os.ModePerm); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.clearStaging()) }()
	writers := make([]tableWriter, len(sections))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, write := range sections {
		writers[i] = tableWriter{db: d, prefix: d.options.FS.PathJoin(staging, fmt.Sprint(i))}
		group.Go(func() error { return errors.Join(write(writers[i].put), writers[i].finish()) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var paths []string
	for _, w := range writers {
		paths = slices.Concat(paths, w.paths)
	}
	d.ingesting.Lock()
	defer d.ingesting.Unlock()
	// Ingested tables are durable at once, so all before them must be too.
	if err := d.Flush(); err != nil {
		return err
	}
	return d.pebble.Ingest(context.Background(), paths)
}

// tableWriter writes one section as tables of about tableSize.
type tableWriter struct {
	db     *DB
	prefix string
	paths  []string
	open   *sstable.Writer
	size   int
}

func (w *tableWriter) put(key, value []byte) error {
	if w.open == nil {
		path := fmt.Sprintf("%s-%d.sst", w.prefix, len(w.paths))
		file, err := w.db.options.FS.Create(path, vfs.WriteCategoryUnspecified)
		if err != nil {
			return err
		}
		options := w.db.options.MakeWriterOptions(0, w.db.pebble.TableFormat())
		w.open, w.size = sstable.NewWriter(objstorageprovider.NewFileWritable(file), options), 0
		w.paths = append(w.paths, path)
	}
	if value == nil {
		return w.open.Delete(key)
	}
	if err := w.open.Set(key, value); err != nil {
		return err
	}
	if w.size += len(key) + len(value); w.size < tableSize {
		return nil
	}
	return w.finish()
}

func (w *tableWriter) finish() error {
	open := w.open
	if w.open = nil; open == nil {
		return nil
	}
	return open.Close()
}
