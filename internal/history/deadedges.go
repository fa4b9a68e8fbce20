package history

import (
	"github.com/premise/premise/internal/codec"
)

// deadEdges keeps the citations of versions that died, by premise. They leave
// the reverse index, but an erasure must still find what quoted its target.
func (b *batch) deadEdges(put sink) error {
	var edges []ranked[struct{}]
	for _, unit := range b.units {
		for head := range unit.Died() {
			for i := range head.CiteCount() {
				premise := head.Cite(i)
				edges = append(edges, ranked[struct{}]{major: b.graph.Owner(premise), minor: uint64(premise)<<32 | uint64(head.Num)})
			}
		}
	}
	sortRanked(edges)
	var k key
	w := codec.Writer{}
	for len(edges) > 0 {
		first, previous := edges[0], edges[0].minor
		k, w = k.in(spaceDeadEdges).u32(first.major).u64(first.minor), w[:0]
		for edges = edges[1:]; len(edges) > 0 && edges[0].minor>>32 == first.minor>>32; edges = edges[1:] {
			w.Uint(edges[0].minor - previous)
			previous = edges[0].minor
		}
		if err := put(k, w); err != nil {
			return err
		}
	}
	return nil
}

// DeadDependents visits the dead versions that cite one version of a record,
// or any if num is 0.
func (r *Reader) DeadDependents(record, num uint32, visit func(dependent uint32)) error {
	return r.deadDependentsWhile(record, num, func(dependent uint32) bool {
		visit(dependent)
		return true
	})
}

// SomeDeadDependents returns no more than a few of the dead versions that cite
// any version of a record.
func (r *Reader) SomeDeadDependents(record uint32, most int) (dependents []uint32, more bool, err error) {
	err = r.deadDependentsWhile(record, 0, func(dependent uint32) bool {
		if more = len(dependents) == most; !more {
			dependents = append(dependents, dependent)
		}
		return !more
	})
	return dependents, more, err
}

func (r *Reader) deadDependentsWhile(record, num uint32, visit func(dependent uint32) bool) error {
	if r.key = r.key.in(spaceDeadEdges).u32(record); num != 0 {
		r.key = r.key.u32(num)
	}
	return r.scan(r.key, r.key, func(k key, value []byte) (bool, error) {
		in := codec.NewReader(value)
		for dependent := k.lastU32(); ; dependent += in.Uint32() {
			if in.Require(r.db.extent.hasVersion(dependent)); in.Err() == nil && !visit(dependent) {
				return false, nil
			}
			if in.Err() != nil || !in.More() {
				return true, r.decoded(&in)
			}
		}
	})
}
