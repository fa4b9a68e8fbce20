package premise

import (
	"sort"
	"strconv"
)

const (
	defaultPage = 100
	// pageBytes ends a page early, so that a list of large records stays small.
	pageBytes = 4 << 20
)

// pageSize returns how many items a list may return.
func pageSize(limit, byDefault int) (int, error) {
	switch {
	case limit < 0:
		return 0, refuse(ErrInvalid, "limit is negative; give 1 or more, or leave it out").field("limit")
	case limit > MaxBatch:
		return 0, refuse(ErrTooLarge, "limit is over %d; take smaller pages, and follow next", MaxBatch).field("limit")
	case limit == 0:
		return byDefault, nil
	default:
		return limit, nil
	}
}

// parseCursor reads a cursor that is a number. None is 0.
func parseCursor(cursor string) (uint64, error) {
	if cursor == "" {
		return 0, nil
	}
	position, err := strconv.ParseUint(cursor, 10, 63)
	if err != nil {
		return 0, badCursor(cursor)
	}
	return position, nil
}

func formatCursor[N uint32 | uint64 | int](position N) string {
	return strconv.FormatUint(uint64(position), 10)
}

func badCursor(cursor string) error {
	return refuse(ErrInvalid, "cursor %.80q is not one that this operation gave; pass its last next, or none", cursor).field("cursor")
}

// pastCursor returns the rest of an ascending list.
func pastCursor(nums []uint32, cursor uint64) []uint32 {
	return nums[sort.Search(len(nums), func(i int) bool { return uint64(nums[i]) > cursor }):]
}

func atMost[T any](items []T, n int) []T { return items[:min(n, len(items))] }
