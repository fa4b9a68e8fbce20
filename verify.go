package premise

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/checkpoint"
)

// VerifyOptions adjust [Store.Verify], [VerifyBundle] and [VerifyArchive].
type VerifyOptions struct {
	// Checkpoint is the Note of a [Checkpoint] that the log must hold.
	Checkpoint string `json:"checkpoint,omitzero"`
}

// witness returns nil if no checkpoint was given.
func (o VerifyOptions) witness() (*checkpoint.Checkpoint, error) {
	if o.Checkpoint == "" {
		return nil, nil
	}
	witness, err := checkpoint.Open(checkpoint.Tidy(o.Checkpoint))
	if err != nil {
		return nil, refuse(ErrInvalid, "the checkpoint cannot be used: %v; give all of its text, unchanged", err).field("checkpoint")
	}
	return &witness, nil
}

// Verification is the outcome of a check.
type Verification struct {
	OK       bool     `json:"ok"`
	Problems []string `json:"problems"`
	// Seq is the last event that was checked.
	Seq uint64 `json:"seq"`
}

func verification(seq uint64, problems ...string) Verification {
	return Verification{OK: len(problems) == 0, Problems: append([]string{}, problems...), Seq: seq}
}

// Verify runs the reconciler, then replays the whole log, checking every hash,
// and compares the result with the snapshot, the audit's indexes and what is
// being served. Reads and writes go on meanwhile. It takes as much memory again
// as the store.
func (s *Store) Verify(ctx context.Context, opts VerifyOptions) (Verification, error) {
	access, err := s.access()
	switch {
	case err != nil:
		return Verification{}, err
	case s.batch != nil:
		return Verification{}, errReadInBatch
	}
	witness, err := opts.witness()
	if err != nil {
		return Verification{}, err
	}
	seq, problems, err := s.engine.Verify(ctx, witness)
	if err != nil {
		return Verification{}, AsError(err)
	}
	if len(problems) > 0 && !access.SeesAll() {
		problems = []string{"the store has problems that only an operator may see; ask one to verify it"}
	}
	return verification(seq, problems...), nil
}

// VerifyBundle checks every hash in a bundle, and its signature, with no store
// and little memory. Only a checkpoint shows who made it: it must then hold
// that checkpoint's log, and be signed by the same key.
func VerifyBundle(ctx context.Context, in io.Reader, opts VerifyOptions) (Verification, error) {
	witness, err := opts.witness()
	if err != nil {
		return Verification{}, err
	}
	var end checkpoint.Checkpoint
	r, err := bundle.NewReader(in)
	if err == nil {
		r.Chain.Expect(witness)
		end, err = r.Each(func(item bundle.Item) error { return cmp.Or(item.Check(), ctx.Err()) })
	}
	if fault, ok := errors.AsType[*bundle.Error](err); ok {
		return verification(0, fault.Error()), nil
	} else if err != nil {
		return Verification{}, AsError(err)
	}
	if err := r.Chain.Vouches(&end); err != nil {
		return verification(end.Seq, err.Error()), nil
	}
	return verification(end.Seq), nil
}
