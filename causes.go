package premise

import (
	"cmp"
	"context"
	"iter"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/catalog"
)

// CauseOptions page the causes of staleness.
type CauseOptions struct {
	// OpID selects one operation.
	OpID   string `json:"op_id,omitzero"`
	Limit  int    `json:"limit,omitzero"`
	Cursor string `json:"cursor,omitzero"`
}

// CausePage is some of the operations that left records stale.
type CausePage struct {
	Causes []StaleCause `json:"causes"`
	Next   string       `json:"next,omitzero"`
}

// StaleCause counts the records that one operation made stale and that still
// are. If it changed several records, Cause names one of them.
type StaleCause struct {
	Cause Cause `json:"cause"`
	Count int   `json:"count"`
}

// StaleCauses groups the stale records that the caller can see by the operation
// that made them so, the largest group first. [Store.List] gives a group's records.
func (s *Store) StaleCauses(ctx context.Context, opts CauseOptions) (page CausePage, err error) {
	limit, limitErr := pageSize(opts.Limit, defaultPage)
	skip, cursorErr := parseCursor(opts.Cursor)
	if err := cmp.Or(limitErr, cursorErr); err != nil {
		return page, err
	}
	err = s.read(ctx, func(v sight) error {
		tallies, err := v.staleTallies(opts.OpID)
		if err != nil {
			return err
		}
		page = CausePage{}
		var position uint64
		for tally := range tallies {
			if len(page.Causes) == limit {
				page.Next = formatCursor(position)
				break
			}
			if position++; position > skip {
				page.Causes = append(page.Causes, StaleCause{*publicCause(tally.Death.Cause, v.access.Sees), tally.Count})
			}
		}
		return nil
	})
	return page, err
}

// staleTallies counts the stale records that the caller can see, of one operation if given.
func (v sight) staleTallies(opID string) (iter.Seq[catalog.Tally], error) {
	scan := catalog.Scan{Access: v.access, State: index.Stale}
	if opID != "" {
		op, err := v.operation(opID)
		if scan.Op = &op; err != nil {
			return nil, err
		}
	}
	switch {
	case v.access.SeesAll() && scan.Op == nil:
		return v.catalog.Causes.All(), nil
	case v.access.SeesAll():
		return v.catalog.Causes.Only(*scan.Op), nil
	}
	return catalog.TallyAmong(func(yield func(*index.Head) bool) {
		for head := range v.catalog.Heads(scan) {
			if sees(v.access, head) && !yield(head) {
				return
			}
		}
	}), nil
}
