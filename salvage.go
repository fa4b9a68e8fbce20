package premise

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/premise/premise/internal/archive"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/policy"
)

// SalvageOptions adjust [Salvage]. The archive supplies commits that the
// damaged store has lost.
type SalvageOptions = RestoreOptions

// SalvageSummary is what a salvage kept and lost.
type SalvageSummary struct {
	Engine string `json:"engine"`
	// Seq is the last event that was kept. So was every one before it.
	Seq uint64 `json:"seq"`
	// Gap says that changes after Seq were lost, or may have been. No record is
	// then valid, every token is revoked, and new effects are refused until
	// [Store.AcceptGap].
	Gap bool `json:"gap"`
	// LostChanges is how many calls are known to be lost. There may be more.
	LostChanges uint64 `json:"lost_changes"`
	// LostTexts counts the contents, corrections, properties and receipts that
	// are lost though their events are kept.
	LostTexts int `json:"lost_texts"`
	// Textless lists the records that are stale because their content is lost.
	Textless []string `json:"textless"`
	// Changed lists those that are stale because a lost change, such as a forget,
	// is known to have been about them.
	Changed []string `json:"changed"`
	// Held counts those that are stale only because of the gap. [Store.ReadmitOp]
	// with HeldOpID serves them again, even one whose forget was lost.
	Held          int    `json:"held"`
	HeldOpID      string `json:"held_op_id,omitzero"`
	RevokedTokens int    `json:"revoked_tokens"`
}

// Salvage makes the empty directory dir the engine of a damaged store, which it
// only reads, with as much of its log as is left. Unless that is all of it, the
// new store serves nothing until an operator has dealt with the summary. If it
// fails or is interrupted, dir holds no store. Use [Open] afterwards.
func Salvage(ctx context.Context, dir, damaged string, opts SalvageOptions) (SalvageSummary, error) {
	config, err := opts.config(dir)
	if err == nil {
		err = checkDamaged(dir, damaged)
	}
	if err != nil {
		return SalvageSummary{}, err
	}
	kept, err := engine.Salvage(ctx, config, engine.Salvaging{
		Damaged: damaged, Archive: opts.Archive, Progress: opts.reporter("salvaging"),
		Actor: commit.Actor{Profile: policy.Operator, Principal: cmp.Or(opts.Principal, osUser())},
	})
	if err != nil {
		return SalvageSummary{}, salvageError(damaged, err)
	}
	summary := SalvageSummary{
		Engine: kept.Origin, Seq: kept.Seq, Gap: !kept.Whole, LostChanges: kept.LostChanges, LostTexts: kept.LostTexts,
		Textless: kept.Textless, Changed: kept.Changed, Held: kept.Held, RevokedTokens: kept.RevokedTokens,
	}
	if kept.Held > 0 {
		summary.HeldOpID = kept.HeldBy.Name(commit.CallPrefix)
	}
	return summary, nil
}

func checkDamaged(dir, damaged string) error {
	source, err := os.Stat(damaged)
	if err != nil || !source.IsDir() {
		return refuse(ErrInvalid, "there is no folder %q; name that of the damaged store", damaged).field("damaged")
	}
	path, err := filepath.Abs(dir)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if above, err := os.Stat(path); err == nil && os.SameFile(above, source) {
			return refuse(ErrInvalid, "the damaged store is to stay as it is; salvage into a new folder outside %s", damaged).field("dir")
		}
	}
	return failure(err)
}

func salvageError(damaged string, err error) error {
	if hopeless, ok := errors.AsType[*engine.HopelessError](err); ok {
		return refuse(ErrCorrupt, "nothing can be salvaged from %s: %v; restore a backup instead", damaged, hopeless)
	}
	if errors.Is(err, engine.ErrNotEmpty) {
		return refuse(ErrConflict, "%v; salvage into a new or empty one", err).field("dir")
	}
	if fault, ok := errors.AsType[*archive.Error](err); ok {
		return refuse(ErrInvalid, "nothing was salvaged, since the archive cannot be used: %v", fault).field("archive")
	}
	return AsError(err)
}
