package premise

import (
	"context"
	"errors"
	"io"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
)

// ExportOptions adjust [Store.Export].
type ExportOptions struct {
	// NoText leaves out all erasable text. Such a bundle carries forgets,
	// erasures and the audit trail, but cannot be restored.
	NoText bool
	// Progress is called now and then, with counts of events.
	Progress func(Progress)
}

// ExportSummary describes a bundle.
type ExportSummary struct {
	Checkpoint `json:",embed"`
	Bytes      uint64 `json:"bytes"`
}

// Export writes the whole store as one compressed, signed bundle, for
// [Store.Import] or [Restore]. It holds every change that was acknowledged
// before the call, and no part of a change. Nothing waits for w.
//
// A bundle is not encrypted. Keep it as private as the store.
func (s *Store) Export(ctx context.Context, w io.Writer, opts ExportOptions) (ExportSummary, error) {
	err := s.read(ctx, func(v sight) error {
		if err := v.require(policy.Export); err != nil || v.access.SeesAll() {
			return err
		}
		return refuse(ErrDenied, "a bundle holds every lane and scope, and this caller cannot read them all; ask an operator")
	})
	if err != nil {
		return ExportSummary{}, err
	}
	end, size, err := s.engine.Export(ctx, w, !opts.NoText, func(seq, end uint64) {
		if opts.Progress != nil {
			opts.Progress(Progress{"exporting", int(seq), int(end)})
		}
	})
	if fault, ok := errors.AsType[*bundle.Error](err); ok {
		return ExportSummary{}, refuse(ErrCorrupt, "the log cannot be exported, since %v; run verify", fault)
	} else if err != nil {
		return ExportSummary{}, AsError(err)
	}
	end.Digest = commit.Hash{}
	signed, err := s.sign(end)
	return ExportSummary{signed, size}, err
}
