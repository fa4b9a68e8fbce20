package premise

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// MergedBundle says where a bundle came from, and what it brought.
type MergedBundle struct {
	Engine string `json:"engine"`
	// Seq is the bundle's last event, as its own engine counts.
	Seq uint64 `json:"seq"`
	// Events counts those that were new here.
	Events uint64 `json:"events"`
	// Waiting counts the store's versions that still lack their text or a premise.
	Waiting int `json:"waiting"`
}

// importBundle reads all of a bundle first, so that a slow source holds up no
// writer, and a bad one changes nothing.
func (s *Store) importBundle(ctx context.Context, in io.Reader, access *policy.Access, opts ImportOptions) (ImportSummary, error) {
	if err := s.mayMerge(access); err != nil {
		return ImportSummary{}, err
	}
	source, entries, err := readBundle(ctx, in, opts.Progress)
	if err != nil {
		return ImportSummary{}, bundleError(err)
	}
	opts.Progress(Progress{"merging", int(source.Seq), int(source.Seq)})
	summary := ImportSummary{Bundle: source, DryRun: opts.DryRun}
	lanes := s.engine.Policy().Lanes
	merged, err := s.engine.Merge(ctx, s.actor(), entries, func(tx *state.Txn, merged engine.Merged) error {
		source.Events, source.Waiting = merged.Events, tx.Census.Waiting
		summary.CreatedLanes = slices.DeleteFunc(tx.Registry.Current().LaneNames(), func(lane string) bool {
			_, existed := lanes[lane]
			return existed
		})
		access, err := s.accessUnder(tx.Registry.Current())
		if err != nil {
			return err
		}
		if err := s.mayMerge(access); err != nil || opts.DryRun {
			return cmp.Or(err, engine.Discard)
		}
		summary.OpID = tx.Call().Name(commit.CallPrefix)
		payload, err := json.Marshal(source)
		return cmp.Or(err, tx.Emit(&commit.Op{Kind: commit.ImportBundle, Source: source.Engine, Payload: payload}))
	})
	if rejected, ok := errors.AsType[*engine.RejectedError](err); ok {
		return ImportSummary{}, refuse(ErrInvalid, "the bundle does not fit this store's log (%v); nothing was changed. Verify both", rejected)
	}
	if err == nil && summary.OpID == "" && !opts.DryRun {
		err = s.read(ctx, func(sight) error {
			source.Waiting = s.engine.State.Census.Waiting
			return nil
		})
	}
	if err != nil {
		return ImportSummary{}, AsError(err)
	}
	summary.Imported, summary.Skipped, summary.Invalidated = merged.Versions, merged.Repeats, merged.Invalidated
	return summary, nil
}

// mayMerge asks for all that a bundle can do, since anyone can make one.
func (s *Store) mayMerge(access *policy.Access) error {
	barred := func(lane string) bool { return !access.Writes(lane, commit.Token{}) }
	if access.SeesAll() && !slices.ContainsFunc(access.Policy.LaneNames(), barred) &&
		access.May(policy.Import) && access.May(policy.Erase) && access.May(policy.Revoke) {
		return nil
	}
	return refuse(ErrDenied, "a bundle can write, erase and revoke in every lane and scope, and this caller cannot; ask an operator")
}

func readBundle(ctx context.Context, in io.Reader, progress func(Progress)) (*MergedBundle, []commit.Entry, error) {
	r, err := bundle.NewReader(in)
	if err != nil {
		return nil, nil, err
	}
	var entries []commit.Entry
	reported := uint64(0)
	end, err := r.Each(func(item bundle.Item) error {
		entries = append(entries, item.Keyed(r.TokenKey))
		if r.Chain.Seq-reported >= progressEvery {
			reported = r.Chain.Seq
			progress(Progress{"reading", int(reported), 0})
		}
		return ctx.Err()
	})
	return &MergedBundle{Engine: end.Origin, Seq: end.Seq}, entries, err
}

// bundleError explains why a bundle could not be read.
func bundleError(err error) error {
	fault, ok := errors.AsType[*bundle.Error](err)
	switch {
	case !ok:
		return failure(err)
	case fault.TooLarge:
		return refuse(ErrTooLarge, "%v; nothing was changed", fault)
	default:
		return refuse(ErrInvalid, "%v; nothing was changed. Copy or export it again", fault)
	}
}
