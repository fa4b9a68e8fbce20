package premise

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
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
		byOp := v.staleByOp()
		if opts.OpID != "" {
			only, err := v.operation(opts.OpID)
			if err != nil {
				return err
			}
			maps.DeleteFunc(byOp, func(op commit.EventID, _ *staleGroup) bool { return op != only })
		}
		groups := slices.SortedFunc(maps.Values(byOp), func(a, b *staleGroup) int {
			return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(b.death.Seq, a.death.Seq))
		})
		page = CausePage{}
		if groups = groups[min(skip, uint64(len(groups))):]; len(groups) > limit {
			groups, page.Next = groups[:limit], formatCursor(int(skip)+limit)
		}
		for _, group := range groups {
			page.Causes = append(page.Causes, StaleCause{*publicCause(group.death.Cause, v.access.Sees), group.count})
		}
		return nil
	})
	return page, err
}

type staleGroup struct {
	death *index.Death
	count int
}

func (v sight) staleByOp() map[commit.EventID]*staleGroup {
	byOp := map[commit.EventID]*staleGroup{}
	var group *staleGroup // neighbours mostly share one, which saves the lookup
	for record := range roaring.Values(v.catalog.Select(v.access, index.Stale, "")) {
		head := v.graph.Head(record)
		death := head.Death()
		if death == nil || !sees(v.access, head) {
			continue
		}
		if group == nil || group.death != death {
			if group = byOp[death.Cause.Call]; group == nil {
				group = &staleGroup{death: death}
				byOp[death.Cause.Call] = group
			}
		}
		group.count++
	}
	return byOp
}
