package history

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// ErrClosed is the error of every call after Close.
var ErrClosed = errors.New("the store is closed")

// DamageError reports a history that cannot be trusted.
type DamageError struct {
	Path string
	Err  error
}

func (e *DamageError) Error() string { return fmt.Sprintf("%s is damaged: %v", e.Path, e.Err) }
func (e *DamageError) Unwrap() error { return e.Err }

// Mode is how a history is opened.
type Mode int

const (
	// ReadOnly changes no file. A damaged manifest can open as an older store and
	// have its tables deleted, so a history is first opened this way and checked.
	ReadOnly Mode = iota
	ReadWrite
	Create
)

// DB is an open history. One goroutine at a time may write to it.
type DB struct {
	// IngestBytes, unless zero, replaces the size past which Append writes tables.
	IngestBytes int

	dir        string
	options    *pebble.Options
	fault      *fault
	applied    Applied
	extent     extent
	signingKey ed25519.PrivateKey
	bounds     atomic.Pointer[[]key] // where tables must end, during a scrub

	unflushed      int // bytes written since the last Flush
	flushingLittle atomic.Bool

	// ingesting keeps edits out of the memtable. An ingestion would wait for their
	// flush, and for ever if that failed.
	ingesting sync.Mutex

	mu     sync.RWMutex // held for reading while Pebble is in use
	pebble *pebble.DB
	idle   idleReaders
}

const (
	tableSize     = 4 << 20 // small, so that an erasure rewrites little
	memTableSize  = 8 << 20
	cacheSize     = 64 << 20 // filled only by reads of the past
	loadCacheSize = 4 << 20  // a start reads each block once
)

// Open opens the history in dir. fs is nil for the real disk.
func Open(dir string, mode Mode, fs vfs.FS) (*DB, error) {
	if fs == nil {
		fs = vfs.Default
	}
	d := &DB{dir: dir, fault: &fault{raised: make(chan struct{})}}
	files := disk{errorfs.Wrap(fs, d.fault), d.fault}
	d.options = &pebble.Options{
		FS:                    files,
		Logger:                d.fault,
		EventListener:         d.fault.listener(),
		DisableWAL:            true,
		ReadOnly:              mode == ReadOnly,
		ErrorIfNotExists:      mode != Create,
		FormatMajorVersion:    pebble.FormatValueSeparation,
		CacheSize:             cacheSize,
		MemTableSize:          memTableSize,
		L0StopWritesThreshold: 1 << 20,       // the engine holds writers back itself, and can give up
		LBaseMaxBytes:         4 * tableSize, // each flush spans the key space, and so is merged with all of this level
		MaxManifestFileSize:   tableSize,     // a start reads and rewrites it
		DisableTableStats:     true,
	}
	if mode == ReadOnly {
		d.options.CacheSize = loadCacheSize
	}
	d.options.MemTableStopWritesThreshold = 1 << 10
	d.options.Experimental.SpanPolicyFunc = d.nextBound
	compactions := newScheduler()
	d.options.Experimental.CompactionScheduler = compactions
	d.options.Experimental.ReadSamplingMultiplier = -1
	d.options.Experimental.DisableIngestAsFlushable = func() bool { return true }
	// Compression saved a third of the disk, and took half the time of every compaction.
	d.options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	for level := range d.options.TargetFileSizes {
		d.options.TargetFileSizes[level] = tableSize
		d.options.Levels[level].IndexBlockSize = tableSize // one level of index, and so a block less for each seek
	}
	d.options.EnsureDefaults()

	var torn bool
	var err error
	if mode == ReadWrite {
		if torn, err = files.settle(dir); err != nil {
			return nil, err
		}
	}
	if d.pebble, err = pebble.Open(dir, d.options); err != nil {
		return nil, d.explain(err)
	}
	if mode != Create {
		err = d.Read(func(r *Reader) (err error) {
			d.applied, err = r.Applied()
			d.extent.raise(d.applied.Progress)
			return err
		})
	}
	// Pebble keeps a torn manifest until its next flush, and verify would take that for damage.
	if mode == Create || torn && err == nil {
		err = d.flushHead()
	}
	if mode == ReadWrite && err == nil {
		err = d.clearStaging()
	}
	if err = cmp.Or(err, d.Err()); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	compactions.start()
	return d, nil
}

func (d *DB) flushHead() error {
	if err := d.pebble.Set([]byte{spaceMeta}, d.applied.encode(), pebble.NoSync); err != nil {
		return err
	}
	return d.Flush()
}

// Applied returns how much of the log the history holds, flushed or not. Only
// the goroutine that writes may call it.
func (d *DB) Applied() Applied { return d.applied }

// Err returns the failure that has stopped the history from being written to disk.
func (d *DB) Err() error { return d.fault.err() }

// raise makes err, unless it is nil, a lasting failure.
func (d *DB) raise(err error) error {
	if err = d.explain(err); err != nil {
		d.fault.raise(err)
	}
	return err
}

// Flush makes all that was written durable.
func (d *DB) Flush() error {
	if err := d.Err(); err != nil {
		return err
	}
	defer d.DropReaders()
	d.flushingLittle.Store(d.unflushed < smallFlush)
	defer d.flushingLittle.Store(false)
	d.unflushed = 0
	flushed, err := d.pebble.AsyncFlush()
	if err != nil {
		return err
	}
	select { // Pebble retries a failed flush for ever
	case <-flushed:
	case <-d.fault.raised:
	}
	return d.Err()
}

// using keeps Pebble open while use runs.
func (d *DB) using(use func(*pebble.DB) error) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.pebble == nil {
		return ErrClosed
	}
	return use(d.pebble)
}

// Close drops what has not been flushed.
func (d *DB) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.DropReaders()
	db := d.pebble
	if d.pebble = nil; db == nil {
		return nil
	}
	return db.Close()
}

// explain tells damage from a failure of the disk.
func (d *DB) explain(err error) error {
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return &DamageError{info.Path, info.Details}
	}
	if pebble.IsCorruptionError(err) || errors.Is(err, pebble.ErrDBDoesNotExist) {
		return d.damaged(err)
	}
	return err
}

func (d *DB) damaged(err error) error { return &DamageError{d.dir, err} }
