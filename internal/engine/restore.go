package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/premise/premise/internal/archive"
	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/checkpoint"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/dirlock"
	"github.com/premise/premise/internal/state"
)

// ErrNotEmpty refuses a restore that would replace something.
var ErrNotEmpty = errors.New("the directory is not empty")

// Restoration says what to restore from.
type Restoration struct {
	Bundle *bundle.Reader
	// Archive is the folder that has the later commits, or "".
	Archive  string
	Actor    commit.Actor
	Progress func(seq uint64)
}

// Restored is what a restore did.
type Restored struct {
	// BundleSeq and ArchiveSeq are the last events from each source.
	BundleSeq, ArchiveSeq uint64
	// Gap says that the engine may have done more than the sources tell.
	Gap bool
	// Lost counts the records that are stale for want of a text.
	Lost int
}

// restoreBacklog is how much is replayed between pauses for the history.
const restoreBacklog = maxBacklog / 4

// Restore makes an empty directory the engine that wrote a bundle, and leaves
// it closed.
func Restore(ctx context.Context, config Config, from Restoration) (restored Restored, err error) {
	err = rebuild(ctx, config, from.Bundle.Origin, from.Bundle.TokenKey, func(e *Engine) (err error) {
		restored, err = (&restorer{Engine: e, from: from}).run(ctx)
		return err
	})
	return restored, err
}

// rebuild makes a store for an engine that had another, under a new signing key,
// and has fill replay its log. Until the last step the directory has only a
// draft identity, and so counts as empty.
func rebuild(ctx context.Context, config Config, origin string, tokenKey commit.TokenKey, fill func(*Engine) error) (err error) {
	e, err := lock(config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.dirLock.Release()) }()
	defer e.stop()
	if err := e.requireEmpty(); err != nil {
		return err
	}
	identity := NewIdentity()
	identity.Origin, identity.TokenKey = origin, tokenKey
	if err = e.draft(identity); err == nil {
		err = e.recover()
	}
	if err == nil {
		if err = fill(e); err == nil {
			err = e.Scrub(ctx)
		}
		if err == nil {
			err = e.Snapshot()
		}
		err = cmp.Or(err, errors.Join(e.log.Close(), e.History.Close()))
	}
	if err == nil {
		err = e.adoptDraft()
	}
	if err != nil {
		return errors.Join(err, e.discard())
	}
	return nil
}

// refill logs a unit that was replayed, and lets the history keep up.
func (e *Engine) refill(unit *state.Unit, progress func(seq uint64)) error {
	e.append(unit)
	if e.follower.backlog.Load() < restoreBacklog {
		return nil
	}
	progress(unit.Progress.Seq)
	if err := e.Wait(e.latest); err != nil {
		return err
	}
	return e.CatchUp()
}

func logRestore(tx *state.Txn, gap bool, reason string) error {
	return tx.Emit(&commit.Op{Kind: commit.Restore, Reason: reason, Payload: fmt.Appendf(nil, `{"gap":%t}`, gap || tx.Ledger.HasGap())})
}

func (e *Engine) requireEmpty() error {
	entries, err := os.ReadDir(e.config.Dir)
	ignored := []string{dirlock.LockFile, dirlock.OwnerFile, "lost+found"}
	if _, err := os.Stat(e.path(draftIdentity)); err == nil {
		ignored = append(ignored, storeParts...)
	}
	for _, entry := range entries {
		if !slices.Contains(ignored, entry.Name()) && !strings.HasPrefix(entry.Name(), draftIdentity) {
			return fmt.Errorf("%w: %s holds %s", ErrNotEmpty, e.config.Dir, entry.Name())
		}
	}
	return err
}

// discard removes a store that was never finished. The draft goes last.
func (e *Engine) discard() error {
	if _, err := os.Stat(e.path(IdentityFile)); err == nil {
		if err := os.Rename(e.path(IdentityFile), e.path(draftIdentity)); err != nil {
			return err
		}
	}
	for _, part := range append(slices.Clip(storeParts), draftIdentity) {
		if err := os.RemoveAll(e.path(part)); err != nil {
			return err
		}
	}
	return nil
}

// restorer feeds an engine's old log to its new store, a unit at a time.
type restorer struct {
	*Engine
	from Restoration
	unit []commit.Entry
}

func (r *restorer) run(ctx context.Context) (restored Restored, err error) {
	end, err := r.from.Bundle.Each(func(item bundle.Item) error { return cmp.Or(r.add(item), ctx.Err()) })
	if err != nil {
		return restored, err
	}
	restored = Restored{BundleSeq: end.Seq, Gap: true}
	if r.from.Archive != "" {
		reached, whole, err := r.addArchive(ctx, &end)
		if err != nil {
			return restored, err
		}
		if restored.Gap = !whole; reached {
			restored.ArchiveSeq = r.State.Progress.Seq
		}
	}
	err = r.Write(ctx, r.from.Actor, func(tx *state.Txn) error {
		if err := tx.InvalidateTextless(); err != nil {
			return err
		}
		restored.Lost, restored.Gap = tx.Invalidated, restored.Gap || tx.Ledger.HasGap() // that of an earlier restore
		return logRestore(tx, restored.Gap, "")
	})
	return restored, err
}

// addArchive reports whether the archive reaches the end of the bundle, and
// whether it is known to reach the end of the engine's log.
func (r *restorer) addArchive(ctx context.Context, after *checkpoint.Checkpoint) (reached, whole bool, _ error) {
	set, err := archive.Continuing(r.from.Archive, after)
	if err != nil {
		return false, false, err
	}
	if last, err := set.Last(); err != nil {
		return false, false, err
	} else if last != nil && last.End.Origin != after.Origin {
		return false, false, &archive.Error{Path: string(set), Err: fmt.Errorf("it is of %s, and the bundle is of %s", last.End.Origin, after.Origin)}
	}
	end, whole, err := set.Follow(ctx, &r.from.Bundle.Chain, r.State.Progress.Clock, func(item bundle.Item) error {
		archive.ToggleKey(&item.Entry, r.Identity.TokenKey)
		return r.add(item)
	})
	return end != nil, whole, err
}

func (r *restorer) add(item bundle.Item) error {
	if r.unit = append(r.unit, item.Entry); !item.EndsUnit {
		return nil
	}
	unit, err := r.State.ReplayEntries(item.Time, r.unit)
	if r.unit = r.unit[:0]; err != nil {
		return &RejectedError{err}
	}
	return r.refill(unit, r.from.Progress)
}
