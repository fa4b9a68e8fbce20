package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/dirlock"
	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/wal"
)

// What a store's directory holds.
const (
	IdentityFile = "identity"
	LogDir       = "wal"
	HistoryDir   = "history"
	// WitnessFile says how far the log must reach.
	WitnessFile = "acknowledged"
	// draftIdentity becomes IdentityFile once the rest of a new store exists.
	draftIdentity = "identity.new"
)

// storeParts are made under a draft identity, and removed with one.
var storeParts = []string{LogDir, HistoryDir, WitnessFile}

// Open opens the store in a directory, and creates one if there is none.
func Open(config Config) (*Engine, error) {
	e, err := lock(config)
	if err != nil {
		return nil, err
	}
	var remembered string
	if err = e.identify(); err == nil {
		remembered, err = e.rememberedArchive()
	}
	if err == nil {
		err = e.recover()
	}
	if err != nil {
		return nil, errors.Join(err, e.dirLock.Release())
	}
	e.useResolver(config.Resolve)
	// Only now, since a restore from the archive of a refused store wants its seal.
	if err = e.chooseArchive(remembered); err == nil {
		err = e.finishErasures()
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.Go(e.follow)
	e.Go(e.scrubOften)
	e.Go(e.compactOften)
	e.Go(e.keepTime)
	e.Go(e.reconcileOften)
	e.Go(e.keepArchive)
	return e, nil
}

// lock returns an engine that owns its directory, and has read nothing in it.
func lock(config Config) (_ *Engine, err error) {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	e := &Engine{config: config, rearm: make(chan struct{}, 1), scrubbing: make(chan struct{}, 1)}
	e.deaths = make(chan struct{}, 1)
	e.follower.wake, e.follower.erased, e.follower.rewritten = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	if err := e.disk().MkdirAll(config.Dir); err != nil {
		return nil, err
	}
	if e.dirLock, err = dirlock.Acquire(config.Dir, config.Wait); err != nil {
		return nil, err
	}
	e.background, e.stop = context.WithCancel(context.Background())
	return e, nil
}

func (e *Engine) path(name string) string { return filepath.Join(e.config.Dir, name) }

func (e *Engine) disk() durable.Disk { return durable.Disk{Hook: e.config.Hook} }

func (e *Engine) logOptions() wal.Options {
	return wal.Options{SegmentSize: e.config.SegmentSize, Witness: e.path(WitnessFile), Hook: e.config.Hook}
}

func (e *Engine) identify() (err error) {
	if e.Identity, err = readIdentity(e.path(IdentityFile)); !errors.Is(err, history.ErrMissing) {
		return err
	}
	if err := e.draft(NewIdentity()); err != nil {
		return err
	}
	return e.adoptDraft()
}

// draft makes an empty store under a draft identity. If a crash leaves that, it
// shows that whatever is beside it never held an acknowledged write.
func (e *Engine) draft(identity Identity) error {
	_, err := os.Stat(e.path(draftIdentity))
	interrupted := err == nil
	for _, part := range storeParts {
		if interrupted {
			err = os.RemoveAll(e.path(part))
		} else if _, err = os.Lstat(e.path(part)); err == nil {
			return &history.DamageError{Path: e.path(IdentityFile), Err: fmt.Errorf("it is missing, though %s exists", part)}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// A directory that holds only our lock was made for this store.
	if entries, err := os.ReadDir(e.config.Dir); err == nil && len(entries) <= len([]string{dirlock.LockFile, dirlock.OwnerFile}) {
		_ = os.Chmod(e.config.Dir, durable.DirMode) // all inside is private even if this fails
	}
	if err := e.disk().WriteFile(e.path(draftIdentity), identity.encode()); err != nil {
		return err
	}
	if err := e.disk().MkdirAll(e.path(HistoryDir)); err != nil {
		return err
	}
	db, err := history.Open(e.path(HistoryDir), history.Create, e.config.FS)
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	log, err := wal.Open(e.path(LogDir), true, 0, e.logOptions(), func(wal.Position, []byte) error { return nil })
	if err != nil {
		return err
	}
	e.Identity = identity
	return log.Close()
}

// adoptDraft turns a draft into a store.
func (e *Engine) adoptDraft() error {
	rename := durable.Step{Op: durable.OpRename, Path: e.path(draftIdentity), NewPath: e.path(IdentityFile)}
	if err := e.disk().Do(rename, func() error { return os.Rename(rename.Path, rename.NewPath) }); err != nil {
		return err
	}
	return e.disk().SyncDir(e.config.Dir)
}

// recover loads the snapshot and replays the log after it. The history stays
// read-only until the log has shown that the two belong together.
func (e *Engine) recover() error {
	e.State = state.New(e.Identity.incarnate(e.config.Stream))
	e.State.Retired, e.sealer = e.retired, newSealer(e.Identity.SigningKey)
	db, err := history.Inspect(e.path(HistoryDir), e.config.FS)
	if err != nil {
		return err
	}
	snapshot := db.Applied()
	if err := errors.Join(e.load(db), db.Close()); err != nil {
		if e.log != nil {
			err = errors.Join(err, e.log.Close())
		}
		return err
	}
	if path, torn := e.log.TornTail(); torn {
		e.Logger().Warn("set aside a write that was cut short and never acknowledged", "file", path)
	}
	if e.History, err = history.Open(e.path(HistoryDir), history.ReadWrite, e.config.FS); err != nil {
		return errors.Join(err, e.log.Close())
	}
	e.History.SignWith(e.Identity.SigningKey)
	e.History.IngestBytes = e.config.IngestBytes
	e.follower.snapshot = snapshot.Position
	e.follower.consumed.Store(snapshot.Seq)
	e.policy.Store(&published{Policy: e.latest.policy})
	e.publish(e.latest)
	e.RaiseClock(e.State.Progress.Clock)
	e.deadline.Store(e.State.NextDeadline())
	return nil
}

// load fills the state, and opens the log unless it finds damage.
func (e *Engine) load(db *history.DB) error {
	if err := db.Read(func(r *history.Reader) error { return r.CheckSignature(e.State.Identity.PublicKey) }); err != nil {
		return err
	}
	if err := db.Load(e.State); err != nil {
		return err
	}
	// Finishing an erasure may rewrite any table, and by then files have changed.
	checkFiles := sync.OnceValue(func() error { return db.CheckFiles(e.background) })
	unfinished, err := db.Unscrubbed()
	if unfinished != nil {
		err = checkFiles()
	}
	if err != nil {
		return err
	}
	snapshot := db.Applied()
	e.latest = Ticket{snapshot.Position, snapshot.Seq, e.State.Registry.Current()}
	e.log, err = wal.Open(e.path(LogDir), false, snapshot.Position, e.logOptions(), func(position wal.Position, record []byte) error {
		unit, err := e.sealer.replay(e.State, record)
		if err != nil {
			return &history.DamageError{Path: e.path(LogDir), Err: fmt.Errorf("record %d: %w", position, err)}
		}
		if e.enqueue(unit, position); len(unit.Erased) > 0 {
			return checkFiles()
		}
		return nil
	})
	if damage, ok := errors.AsType[*wal.DamageError](err); ok && damage.OldSnapshot {
		return db.Behind(damage.Reason)
	}
	return err
}

func (e *Engine) retired(num uint32) (head *index.Head, err error) {
	err = e.History.Read(func(r *history.Reader) error {
		head, err = r.Retired(e.State.Graph, num)
		return err
	})
	return head, err
}
