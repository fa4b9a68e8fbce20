package premise

import (
	"cmp"
	"context"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// ForgetOptions say why a record is forgotten.
type ForgetOptions struct {
	// Reason is required. It stays in the audit for good, even after an erasure,
	// so keep personal data out of it.
	Reason   string `json:"reason"`
	Source   string `json:"source,omitzero"`
	Confirm  bool   `json:"confirm,omitzero"`
	DryRun   bool   `json:"dry_run,omitzero"`
	PeerWait `json:",embed"`
}

// Forget deletes a record in any state, and makes stale all that rests on it.
// Its content stays in the history. Forgetting it again changes nothing.
func (s *Store) Forget(ctx context.Context, id string, opts ForgetOptions) (Change, error) {
	wait, err := s.waiter(ctx, opts.PeerWait, opts.DryRun)
	if err != nil {
		return Change{}, err
	}
	change, err := s.write(ctx, guard{opts.Confirm, opts.DryRun}, func(c *call) error {
		if err := cmp.Or(requireText("reason", opts.Reason, MaxReason), checkName("source", opts.Source)); err != nil {
			return err
		}
		head, err := c.target(id)
		if err != nil || c.stateOf(head) <= index.Deleted {
			return err
		}
		op := c.tx.OpOn(head, commit.Forget)
		op.Reason, op.Source = opts.Reason, opts.Source
		return c.tx.Emit(op)
	})
	if err != nil {
		return change, err
	}
	return change, wait()
}
