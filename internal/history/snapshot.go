package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/internal/table"
)

// batch is a run of units on their way into the history. Its methods that take
// a sink are sections; those in this file make up the snapshot.
type batch struct {
	graph         *index.Graph
	units         []*state.Unit
	before, after Applied
}

func (b *batch) size() (bytes int) {
	for _, unit := range b.units {
		bytes += unit.Size()
	}
	return bytes
}

func (b *batch) meta(put sink) error { return put([]byte{spaceMeta}, b.after.encode()) }

// ranked is an item with its place in a section. Sorting these, and not the
// items, keeps the comparisons within the cache.
type ranked[T any] struct {
	major uint32
	minor uint64
	item  T
}

func sortRanked[T any](items []ranked[T]) {
	slices.SortFunc(items, func(a, b ranked[T]) int {
		if a.major != b.major {
			return cmp.Compare(a.major, b.major)
		}
		return cmp.Compare(a.minor, b.minor)
	})
}

// heads writes the last head of each record that changed.
func (b *batch) heads(put sink) error {
	changed := make([]ranked[*index.Head], 0, b.after.Seq-b.before.Seq)
	for _, unit := range b.units {
		for head := range unit.Changed() {
			changed = append(changed, ranked[*index.Head]{head.Record, uint64(len(changed)), head})
		}
	}
	return b.writeHeads(put, spaceHeads, changed)
}

func (b *batch) retired(put sink) error {
	var retired []ranked[*index.Head]
	for _, unit := range b.units {
		for _, head := range unit.Retired {
			retired = append(retired, ranked[*index.Head]{head.Num, 0, head})
		}
	}
	return b.writeHeads(put, spaceRetired, retired)
}

func (b *batch) writeHeads(put sink, space byte, heads []ranked[*index.Head]) error {
	sortRanked(heads)
	var k key
	var encoder headEncoder
	for i, head := range heads {
		if i+1 < len(heads) && heads[i+1].major == head.major {
			continue
		}
		k = k.in(space).u32(head.major)
		if err := put(k, encoder.encode(head.item, b.after.Seq, space == spaceRetired)); err != nil {
			return err
		}
	}
	return nil
}

const pageVersions = 1024

// pages rewrites the pages that gained versions.
func (b *batch) pages(put sink) error {
	if b.after.Versions == b.before.Versions {
		return nil
	}
	var k key
	var w codec.Writer
	for page := b.before.Versions / pageVersions; page <= (b.after.Versions-1)/pageVersions; page++ {
		w = w[:0]
		previous, last := int64(0), min((page+1)*pageVersions, b.after.Versions)
		for num := page*pageVersions + 1; num <= last; {
			run := b.graph.RunFrom(num)
			end := num + min(run.Len, last-num+1)
			commit.WriteRef(&w, run.Ref)
			for w.Uint32(end - num); num < end; num++ {
				record := int64(b.graph.Owner(num))
				w.Int(record - previous)
				previous = record
			}
		}
		k = k.in(spacePages).u32(page)
		if err := put(k, w); err != nil {
			return err
		}
	}
	return nil
}

// tables writes the last change to each key of each table.
func (b *batch) tables(put sink) error {
	last := map[table.Slot]table.Row{}
	for _, unit := range b.units {
		for _, row := range unit.Journal.Rows {
			last[row.Slot()] = row
		}
	}
	rows := map[string][]byte{}
	for _, row := range last {
		k, value, err := row.Encode()
		if err != nil {
			return err
		}
		rows[string(spaceTables)+string(k)] = value
	}
	return putSorted(put, rows)
}

func putSorted(put sink, rows map[string][]byte) error {
	for _, k := range slices.Sorted(maps.Keys(rows)) {
		if err := put([]byte(k), rows[k]); err != nil {
			return err
		}
	}
	return nil
}
