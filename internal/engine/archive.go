package engine

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/premise/premise/internal/archive"
	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/history"
)

// ArchiveFile holds the path of the store's archive, if it has one.
const ArchiveFile = "archive.path"

const (
	// archiveDelay lets commits gather, since each block is signed and synced.
	archiveDelay = 200 * time.Millisecond
	archiveRetry = 2 * time.Second
	// archivePatience is how long Open and Close wait for an archive that makes no progress.
	archivePatience = 5 * time.Second
)

// ArchiveStatus is how far the archive has followed the log.
type ArchiveStatus struct {
	Folder string
	Seq    uint64
	// Failure is why the last attempt failed, or nil.
	Failure error
}

type archiver struct {
	status atomic.Pointer[ArchiveStatus]
	writer *archive.Writer // nil until it is opened, and after a failure
	// abandoned is set once Close has stopped waiting.
	abandoned atomic.Bool
}

// Archive returns nil if the store has no archive.
func (e *Engine) Archive() *ArchiveStatus { return e.archiver.status.Load() }

// archiveNote is the content of ArchiveFile. Without the checksum, a flipped bit
// would send the archive elsewhere and leave the real one sealed.
func archiveNote(folder string) []byte {
	return fmt.Appendf(nil, "%08x %s\n", crc32.ChecksumIEEE([]byte(folder)), folder)
}

// rememberedArchive returns "" if the store has none.
func (e *Engine) rememberedArchive() (string, error) {
	note, err := os.ReadFile(e.path(ArchiveFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	_, folder, _ := strings.Cut(strings.TrimSuffix(string(note), "\n"), " ")
	if !bytes.Equal(note, archiveNote(folder)) {
		reason := errors.New("its checksum does not match; it holds no data, so you can remove it and name the archive again")
		return "", &history.DamageError{Path: e.path(ArchiveFile), Err: reason}
	}
	return folder, nil
}

// chooseArchive settles on the folder that was configured now, or else before.
func (e *Engine) chooseArchive(folder string) error {
	e.unsealArchive(folder)
	switch wanted := e.config.Archive; {
	case e.config.StopArchive && folder != "":
		return errors.Join(e.disk().Remove(e.path(ArchiveFile)), e.disk().SyncDir(e.config.Dir))
	case wanted != "" && wanted != folder:
		if err := e.disk().WriteFile(e.path(ArchiveFile), archiveNote(wanted)); err != nil {
			return err
		}
		folder = wanted
		e.unsealArchive(folder)
	}
	if folder != "" {
		e.archiver.status.Store(&ArchiveStatus{Folder: folder})
	}
	return nil
}

// unsealArchive stops a folder from claiming to have the whole log, before the
// store writes more. A disk that fails or hangs does not keep the store shut:
// the archive's writer tries again.
func (e *Engine) unsealArchive(folder string) {
	if folder == "" {
		return
	}
	set := archive.SetOf(folder, e.Identity.Origin, e.Identity.SigningKey.Public().(ed25519.PublicKey))
	done := make(chan error, 1)
	go func() { done <- set.Unseal(e.disk()) }()
	err := os.ErrDeadlineExceeded
	select {
	case err = <-done:
	case <-time.After(archivePatience):
	}
	if err != nil {
		e.Logger().Error("the archive may still say that it has the whole log", "folder", folder, "error", err)
	}
}

// keepArchive runs the archiver until the store closes. A disk can hang as well
// as fail, so the work is in a goroutine that Close can leave behind.
func (e *Engine) keepArchive(ctx context.Context) {
	if e.Archive() == nil {
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		e.followWithArchive(ctx)
	}()
	<-ctx.Done()
	_ = e.flushLatest() // so that patience is spent on the archive alone; Close reports a failure
	for last := (*ArchiveStatus)(nil); last != e.Archive(); {
		last = e.Archive()
		select {
		case <-done:
			return
		case <-time.After(archivePatience):
		}
	}
	e.archiver.abandoned.Store(true)
	e.Logger().Error("the archive does not answer; it will catch up after the next start", "folder", e.Archive().Folder)
}

// flushLatest returns once every commit so far is in the history.
func (e *Engine) flushLatest() error {
	if _, err := e.awaitLatest(); err != nil {
		return err
	}
	return e.fileVisible()
}

func (e *Engine) followWithArchive(ctx context.Context) {
	for closing := false; !closing; {
		if closing = ctx.Err() != nil; closing {
			_ = e.flushLatest() // what did become durable is archived all the same
		}
		pause := archiveRetry
		if e.updateArchive() == nil {
			pause = archiveDelay
			_ = e.Await(ctx, e.Archive().Seq) // it fails only when the store closes
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	e.sealArchive()
	e.archiver.closeWriter()
}

// sealArchive marks the archive of a closing store as whole, if it is. Once
// Close has left the archiver behind, the store may be open again elsewhere.
func (e *Engine) sealArchive() {
	latest, err := e.awaitLatest()
	if w := e.archiver.writer; err == nil && w != nil && w.Seq() == latest.seq && !e.archiver.abandoned.Load() {
		if err := w.Seal(); err != nil {
			e.Logger().Error("the archive could not be marked as whole, so a restore from it will report a gap", "error", err)
		}
	}
}

// updateArchive archives all that is visible, and records how that went.
func (e *Engine) updateArchive() (err error) {
	a, status := &e.archiver, *e.Archive()
	if a.writer == nil {
		recorder := archive.Recorder{Origin: e.Identity.Origin, SigningKey: e.Identity.SigningKey, TokenKey: e.Identity.TokenKey, Holds: e.holds}
		a.writer, err = archive.OpenWriter(status.Folder, recorder, e.disk())
	}
	if err == nil {
		status.Seq = a.writer.Seq()
		err = e.logAfter(status.Seq).each(context.Background(), func(items []bundle.Item) error {
			if err := a.writer.Append(items); err != nil {
				return err
			}
			status.Seq = a.writer.Seq()
			a.status.Store(new(status))
			return nil
		})
	}
	if err != nil {
		if a.closeWriter(); status.Failure == nil {
			e.Logger().Error("the archive is falling behind; it will catch up once it can be written", "error", err)
		}
	}
	status.Failure = err
	a.status.Store(&status)
	return err
}

func (a *archiver) closeWriter() {
	if a.writer != nil {
		_ = a.writer.Close() // it only unlocks
		a.writer = nil
	}
}

func (e *Engine) holds(seq uint64, encoded []byte) (held bool, err error) {
	if seq == 0 || seq > e.State.Graph.Visible() {
		return false, nil
	}
	err = e.ReadHistory(func(r *history.Reader) error {
		stored, err := r.CommitAt(seq)
		held = err == nil && stored.End() == seq && bytes.Equal(stored.Entry.Commit, encoded)
		return err
	})
	return held, err
}
