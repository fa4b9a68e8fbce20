package premise

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// ReadmitOpOptions adjust [Store.ReadmitOp].
type ReadmitOpOptions struct {
	DryRun bool `json:"dry_run,omitzero"`
}

// Readmission is the outcome of [Store.ReadmitOp].
type Readmission struct {
	OpID       string `json:"op_id,omitzero"`
	Readmitted int    `json:"readmitted"`
	// Remaining counts those that are still stale, hidden ones included.
	Remaining int `json:"remaining"`
}

// ReadmitOp readmits, premises first, every record that an operation made stale
// and that still is, if its premises say what they said before. So a mistaken
// forget is undone by [Store.Undelete] and one ReadmitOp.
func (s *Store) ReadmitOp(ctx context.Context, opID string, opts ReadmitOpOptions) (Readmission, error) {
	var result Readmission
	change, err := s.write(ctx, guard{dryRun: opts.DryRun}, func(c *call) error {
		op, err := c.operation(opID)
		if err != nil {
			return err
		}
		stale := c.staleBy(op)
		return c.withReader(func() error {
			for _, num := range stale {
				readmitted := false
				if head := c.graph.HeadOf(num); sees(c.access, head) {
					if readmitted, err = c.tryReadmit(head); err != nil {
						return err
					}
				}
				if readmitted {
					result.Readmitted++
				} else {
					result.Remaining++
				}
			}
			return nil
		})
	})
	if result.OpID = change.OpID; err != nil {
		return Readmission{}, err
	}
	return result, nil
}

// operation returns the id of a call that the log holds.
func (v sight) operation(opID string) (commit.EventID, error) {
	op, ok := commit.ParseEventID(commit.CallPrefix, opID)
	if stream, _ := v.engine.State.Streams.Get(op.Stream); !ok || op.N >= stream.Events {
		return op, refuse(ErrNotFound, "there is no operation %.80q; give the op_id from a change, or from a stale record's cause", opID).field("op_id")
	}
	return op, nil
}

// staleBy lists, premises first, the versions that are stale by one operation.
func (c *call) staleBy(op commit.EventID) []uint32 {
	c.tx.Expose()
	var nums []uint32
	for record := range roaring.Values(c.catalog.Causes.Of(op)) {
		if head := c.graph.Head(record); c.stateOf(head) == index.Stale {
			nums = append(nums, head.Num)
		}
	}
	slices.Sort(nums)
	return nums
}

func diedOf(head *index.Head, op commit.EventID) bool {
	return head.Num != 0 && head.Death() != nil && head.Death().Cause.Call == op
}
