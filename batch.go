package premise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/premise/premise/internal/commit"
)

// BatchOptions apply to a batch as a whole.
type BatchOptions struct {
	Confirm bool `json:"confirm,omitzero"`
	DryRun  bool `json:"dry_run,omitzero"`
}

// batch is the call that the writes on a handle are part of.
type batch struct {
	mu     sync.Mutex
	whole  *call
	dryRun bool
	// lasting is the last version from before the batch.
	lasting uint32
	count   int
	bytes   int
	err     error // the first failure, or that the batch is over
}

// Batch makes every write on tx part of one change, under one op_id: all of
// them happen, or, if any fails or calls returns an error, none. A write sees
// those before it, and may cite them. Confirming any one confirms the batch.
//
// All other writers wait while calls runs, so it must use only tx, and not
// for long. Of the reads, tx allows Get and Check, which show the store as it
// was before the batch.
//
// What a write on tx returns stands only once Batch has returned nil. In a dry
// run it has no Record, so cite earlier writes by id.
func (s *Store) Batch(ctx context.Context, opts BatchOptions, calls func(tx *Store) error) (Change, error) {
	if s.batch != nil {
		return Change{}, refuse(ErrInvalid, "a batch cannot hold a batch; put its operations in the outer one")
	}
	return s.write(ctx, guard{opts.Confirm, opts.DryRun}, func(c *call) error {
		b := &batch{whole: c, dryRun: opts.DryRun, lasting: c.graph.Versions()}
		defer func() { _ = b.end() }() // even if calls panics
		tx := s.derive()
		tx.batch = b
		err := calls(tx)
		if _, known := errors.AsType[*Error](err); err != nil && !known {
			err = &Error{Code: ErrInvalid, Message: "the batch was abandoned: " + err.Error(), wrapped: err}
		}
		return cmp.Or(err, b.end())
	})
}

// end returns the batch's first failure, and refuses any later write.
func (b *batch) end() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	first := b.err
	b.err = refuse(ErrInvalid, "this handle's batch is over; write through the store")
	return first
}

func (b *batch) join(s *Store, g guard, plan func(*call) error) (change Change, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil {
		change, b.err = b.run(s, g, plan)
	}
	return change, failure(b.err)
}

func (b *batch) run(s *Store, g guard, plan func(*call) error) (Change, error) {
	b.count++
	c, err := s.newCall(b.whole.tx)
	switch err = cmp.Or(err, checkCount("ops", b.count, MaxBatch)); {
	case err != nil:
		return Change{}, err
	case g.dryRun && !b.dryRun:
		return Change{}, refuse(ErrInvalid, "a batch is all or nothing; give dry_run to the batch, not to one operation").field("dry_run")
	case s.actor() != c.tx.Actor:
		return Change{}, refuse(ErrInvalid, "a batch has one profile and one principal; make a batch for each")
	}
	change, err := c.run(plan)
	if err != nil {
		return Change{}, b.withoutOwnRef(AsError(err))
	}
	// A short request can name a large record thousands of times.
	if b.bytes += change.Record.size(); b.bytes > MaxBatchBytes {
		return Change{}, refuse(ErrTooLarge, "the records of this batch come to more than %d MiB; split it", MaxBatchBytes>>20)
	}
	b.whole.confirmed = b.whole.confirmed || g.confirm
	b.whole.collateral = append(b.whole.collateral, c.collateral...)
	if b.dryRun {
		change = change.undone()
	}
	return change, nil
}

// withoutOwnRef keeps a refusal from offering the ref of a version that the
// batch wrote. The rollback frees that ref for whatever is written next, so a
// caller who cited it would cite some other record.
func (b *batch) withoutOwnRef(err *Error) *Error {
	if ref, ok := commit.ParseRef(err.Ref); !ok || b.whole.graph.Num(ref) <= b.lasting {
		return err
	}
	switch err.Ref = ""; err.Field {
	case "cites":
		err.Message = fmt.Sprintf("%q is changed earlier in this batch; to rest on the new version, cite its id and say latest", err.ID)
	case "if_ref":
		err.Message = fmt.Sprintf("%q is changed earlier in this batch; give if_ref only in its first change", err.ID)
	}
	return err
}
