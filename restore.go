package premise

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/premise/premise/internal/archive"
	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/policy"
)

// RestoreOptions adjust [Restore].
type RestoreOptions struct {
	// Archive is the folder that the store had as [Options.Archive]. It is only
	// read: open the restored store with that option to go on writing there.
	Archive string
	// Principal is recorded as who restored the store: by default, the OS user.
	Principal string
	// Progress is called now and then, with a count of events.
	Progress func(Progress)
}

func (o RestoreOptions) config(dir string) (engine.Config, error) {
	config, err := (&Options{Principal: o.Principal}).config(dir)
	if err == nil && o.Archive != "" {
		_, err = archiveSets(o.Archive)
	}
	return config, err
}

func (o RestoreOptions) reporter(stage string) func(seq uint64) {
	return func(seq uint64) {
		if o.Progress != nil {
			o.Progress(Progress{stage, int(seq), 0})
		}
	}
}

// RestoreSummary is what a restore did.
type RestoreSummary struct {
	Engine string `json:"engine"`
	// BundleSeq and ArchiveSeq are the last events from each source.
	BundleSeq  uint64 `json:"bundle_seq"`
	ArchiveSeq uint64 `json:"archive_seq,omitzero"`
	// Gap says that the store may have done more than was restored: no archive
	// ends where the store was closed. New effects are then refused until an
	// operator accepts that.
	Gap bool `json:"gap"`
	// Lost counts the records that are stale because their text was written after
	// the bundle. [Store.Readmit] with their content makes them valid again.
	Lost int `json:"lost"`
}

// Restore makes an empty directory the engine that exported a bundle, with the
// same events, refs and policy. Given its archive, it also applies all that was
// forgotten, erased, revoked, replaced or run since. If it fails or is
// interrupted, the directory holds no store. Use [Open] afterwards.
func Restore(ctx context.Context, dir string, in io.Reader, opts RestoreOptions) (RestoreSummary, error) {
	config, err := opts.config(dir)
	if err != nil {
		return RestoreSummary{}, err
	}
	source, err := bundle.NewReader(in)
	if err != nil {
		return RestoreSummary{}, bundleError(err)
	}
	if !source.HasText {
		return RestoreSummary{}, refuse(ErrInvalid, "this bundle was exported without text, so it has no records to restore; use one with text")
	}
	restored, err := engine.Restore(ctx, config, engine.Restoration{
		Bundle: source, Archive: opts.Archive,
		Actor:    commit.Actor{Profile: policy.Operator, Principal: cmp.Or(opts.Principal, osUser())},
		Progress: opts.reporter("restoring"),
	})
	if err != nil {
		return RestoreSummary{}, restoreError(err)
	}
	return RestoreSummary{source.Origin, restored.BundleSeq, restored.ArchiveSeq, restored.Gap, restored.Lost}, nil
}

func restoreError(err error) error {
	if errors.Is(err, engine.ErrNotEmpty) {
		return refuse(ErrConflict, "%v; restore into a new or empty one", err).field("dir")
	}
	if fault, ok := errors.AsType[*archive.Error](err); ok {
		return refuse(ErrInvalid, "nothing was restored, since the archive cannot be used: %v", fault).field("archive")
	}
	if rejected, ok := errors.AsType[*engine.RejectedError](err); ok {
		return refuse(ErrInvalid, "nothing was restored, since the backup's log cannot be applied: %v", rejected)
	}
	return bundleError(err)
}

// archiveSets lists the sets of a folder that is said to be an archive.
func archiveSets(folder string) ([]archive.Set, error) {
	sets, err := archive.Sets(folder)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(sets) == 0 {
		return nil, refuse(ErrInvalid, "there is no archive in %s; name the folder that the store was given", folder).field("archive")
	}
	return sets, failure(err)
}
