package fuzz

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/internal/simdisk"
)

// opRead is a step that only Pebble reports.
const opRead durable.Op = "read"

// machine holds a store and its archive on one simulated disk.
type machine struct {
	root      string
	placement premise.Placement
	syncTime  time.Duration // how long a sync takes, while other steps go on

	mu   sync.Mutex
	disk *simdisk.Disk
	// before sees each step, with mu held, and answers as a durable.Hook does.
	before durable.Hook
	broken error // of the simulation itself
}

// withMachine runs use on a copy of an image, which it then removes.
func withMachine(img simdisk.Image, placement premise.Placement, use func(*machine) error) (err error) {
	m := &machine{placement: placement}
	if m.root, err = os.MkdirTemp("", "premise-disk"); err != nil {
		return err
	}
	defer os.RemoveAll(m.root)
	if m.disk, err = img.Mount(m.root); err != nil {
		return err
	}
	err = use(m)
	m.mu.Lock()
	defer m.mu.Unlock()
	return errors.Join(err, m.broken, m.disk.Close())
}

func (m *machine) storeDir() string   { return filepath.Join(m.root, "store") }
func (m *machine) archiveDir() string { return filepath.Join(m.root, "archive") }

// open makes every size small, so that a short workload rolls segments, takes
// snapshots and ingests tables. Time stands still.
func (m *machine) open() (*premise.Store, error) {
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	opts := &premise.Options{Placement: m.placement, Archive: m.archiveDir(), Clock: func() time.Time { return noon }}
	store, err := link.OpenTuned(m.storeDir(), opts, engine.Tuning{
		Hook: m.step, FS: errorfs.Wrap(watchedFS{vfs.Default, m}, errorfs.InjectorFunc(m.pebbleStep)),
		SegmentSize: 4 << 10, SnapshotBytes: 8 << 10, IngestBytes: 12 << 10,
	})
	if err != nil {
		return nil, err
	}
	return store.(*premise.Store), nil
}

func (m *machine) watch(before durable.Hook) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.before = before
}

// freeze needs mu, unless the store is closed.
func (m *machine) freeze() simdisk.Image {
	img, err := m.disk.Freeze()
	m.broken = errors.Join(m.broken, err)
	return img
}

// step is the hook of all the store's I/O. No sync reaches the real disk.
func (m *machine) step(step durable.Step) (err error) {
	if step.Op == durable.OpSync {
		time.Sleep(m.syncTime)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.before != nil {
		err = m.before(step)
	}
	switch {
	case err == nil:
		m.broken = errors.Join(m.broken, m.disk.Follow(step))
		return withoutSyncs(step)
	case !errors.Is(err, durable.ErrSkip):
		m.broken = errors.Join(m.broken, m.disk.Fail(step))
	}
	return err
}

// describe names a step the same way on any machine.
func (m *machine) describe(step durable.Step) string {
	return string(step.Op) + " " + strings.TrimPrefix(step.Path, m.root)
}

// pebbleOps leaves out writes and syncs, which watchedFile reports.
var pebbleOps = map[errorfs.OpKind]durable.Op{
	errorfs.OpCreate: durable.OpCreate, errorfs.OpLink: durable.OpCreate, errorfs.OpMkdirAll: durable.OpCreate, errorfs.OpLock: durable.OpCreate,
	errorfs.OpRemove: durable.OpRemove, errorfs.OpRemoveAll: durable.OpRemove, errorfs.OpRename: durable.OpRename,
	errorfs.OpOpen: opRead, errorfs.OpOpenDir: opRead, errorfs.OpList: opRead, errorfs.OpStat: opRead,
	errorfs.OpFileRead: opRead, errorfs.OpFileReadAt: opRead, errorfs.OpFileStat: opRead,
}

func (m *machine) pebbleStep(op errorfs.Op) error {
	if pebbleOps[op.Kind] == "" {
		return nil
	}
	if _, err := os.Stat(op.Path); err == nil && (op.Kind == errorfs.OpLock || op.Kind == errorfs.OpMkdirAll) {
		return m.do(opRead, op.Path) // it needs no space
	}
	return m.do(pebbleOps[op.Kind], op.Path)
}

func (m *machine) do(op durable.Op, path string) error {
	return durable.Disk{Hook: m.step}.Do(durable.Step{Op: op, Path: path}, func() error { return nil })
}

// watchedFS gives Pebble files whose writes and syncs are the machine's steps.
type watchedFS struct {
	vfs.FS
	m *machine
}

func (w watchedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := w.FS.Create(name, category)
	return watchedFile{file, w.m, name, durable.OpSync}, err
}

func (w watchedFS) OpenReadWrite(name string, category vfs.DiskWriteCategory, opts ...vfs.OpenOption) (vfs.File, error) {
	file, err := w.FS.OpenReadWrite(name, category, opts...)
	return watchedFile{file, w.m, name, durable.OpSync}, err
}

func (w watchedFS) OpenDir(name string) (vfs.File, error) {
	file, err := w.FS.OpenDir(name)
	return watchedFile{file, w.m, name, durable.OpSyncDir}, err
}

type watchedFile struct {
	vfs.File
	m    *machine
	path string
	sync durable.Op
}

// Write leaves half of a write that fails, as a disk that fills up does.
func (f watchedFile) Write(p []byte) (int, error) {
	if err := f.m.do(durable.OpWrite, f.path); err != nil {
		n, _ := f.File.Write(p[:len(p)/2])
		return n, err
	}
	return f.File.Write(p)
}

func (f watchedFile) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.m.do(durable.OpWrite, f.path); err != nil {
		return 0, err
	}
	return f.File.WriteAt(p, offset)
}

func (f watchedFile) Sync() error     { return f.m.do(f.sync, f.path) }
func (f watchedFile) SyncData() error { return f.Sync() }

// SyncTo promises nothing.
func (f watchedFile) SyncTo(int64) (bool, error) { return false, nil }
