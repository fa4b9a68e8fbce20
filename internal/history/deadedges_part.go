package history

import (
	"encoding/binary"

	"github.com/premise/premise/internal/codec"
)

// SomeDeadDependents returns no more than a few of the dead versions that cite
// any version of a record.
func (r *Reader) SomeDeadDependents(record uint32, most int) (dependents []uint32, more bool, err error) {
	add := func(dependent uint32) {
		if more = len(dependents) == most; !more {
			dependents = append(dependents, dependent)
		}
	}
	r.key = r.key.in(spaceDeadEdges).u32(record)
	err = r.scan(r.key, r.key, func(k key, value []byte) (bool, error) {
		dependent, in := binary.BigEndian.Uint32(k[len(k)-4:]), codec.NewReader(value)
		for add(dependent); !more && in.More(); add(dependent) {
			dependent += in.Uint32()
		}
		if more {
			return false, nil
		}
		return true, r.decoded(&in)
	})
	return dependents, more, err
}
