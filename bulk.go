package premise

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
)

// guardBulk refuses or logs a call that takes many records with it.
func (c *call) guardBulk(confirmed bool, change Change) error {
	count := change.Invalidated + len(c.collateral)
	if count < c.access.Policy.BulkThreshold {
		return nil
	}
	if !confirmed {
		err := refuse(ErrBulkRevocation, "this would %s, so nothing was changed; check that it is meant, then repeat it with confirm", c.toll(change.Invalidated))
		err.Count, err.Sample = count, c.sample(change.Sample, c.collateral)
		return err
	}
	if wait := c.tx.Registry.BulkWait(c.caller.Profile, c.now); wait > 0 {
		err := refuse(ErrRateLimited, "profile %q may confirm %d bulk revocations an hour; try again in %s, or ask an operator",
			c.caller.Profile, c.access.Policy.BulkPerHour, wait.Round(time.Second))
		err.Count = count
		return err
	}
	op := &commit.Op{Kind: commit.BulkRevocation, Scope: c.scope}
	for _, sweep := range c.tx.Sweeps() {
		if sweep.Fatal {
			cause := sweep.Heads[0].Death().Cause
			op.Link, op.Lane, op.Scope, op.Reason = cause.ID, cause.Lane, cause.Scope, cause.Reason
			break
		}
	}
	var err error
	op.Payload, err = json.Marshal(policy.BulkRevocation{Count: count})
	return cmp.Or(err, c.tx.Emit(op))
}

// toll says what the call would do to other records.
func (c *call) toll(invalidated int) string {
	verb := "revoke"
	if c.erases {
		verb = "erase"
	}
	switch {
	case len(c.collateral) == 0:
		return fmt.Sprintf("invalidate %d records", invalidated)
	case invalidated == 0:
		return fmt.Sprintf("%s %d records", verb, len(c.collateral))
	default:
		return fmt.Sprintf("%s %d records and invalidate %d more", verb, len(c.collateral), invalidated)
	}
}
