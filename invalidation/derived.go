package invalidation

import (
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
)

// DeadDependents visits the versions that the reverse index has let go of and
// that cite one version of a record, or any if num is 0.
type DeadDependents func(record, num uint32, visit func(dependent uint32)) error

// Derived returns the other records of which any version, alive or dead, rests
// at any depth on any version of some records. The caller excludes the writer.
func Derived(g *index.Graph, sources []*index.Head, version func(uint32) (*index.Head, error), dead DeadDependents) ([]*index.Head, error) {
	var versions, records roaring.Bitmap
	var queue, buffer []uint32
	reach := func(num uint32) {
		if num <= g.Versions() && versions.CheckedAdd(num) {
			queue = append(queue, num)
		}
	}
	for _, source := range sources {
		records.Add(source.Record)
		for _, num := range g.RecordDependents(source.Record, &buffer) {
			reach(num)
		}
		if err := dead(source.Record, 0, reach); err != nil {
			return nil, err
		}
	}
	var derived []*index.Head
	for i := 0; i < len(queue); i++ {
		num, head := queue[i], g.HeadOf(queue[i])
		if records.CheckedAdd(head.Record) {
			derived = append(derived, head)
		}
		for _, dependent := range g.Dependents(num, &buffer) {
			// The reverse index is by record, so this may cite a later version.
			if head.Num != num {
				if citing, err := version(dependent); err != nil {
					return nil, err
				} else if !cites(citing, num) {
					continue
				}
			}
			reach(dependent)
		}
		if err := dead(head.Record, num, reach); err != nil {
			return nil, err
		}
	}
	return derived, nil
}

func cites(head *index.Head, num uint32) bool {
	for i := range head.CiteCount() {
		if head.Cite(i) == num {
			return true
		}
	}
	return false
}
