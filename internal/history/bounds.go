package history

import (
	"bytes"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// spaceBounds give the large key spaces tables of their own. They mostly grow at
// their ends, so such tables overlap nothing, and Pebble moves them down the
// levels without rewriting them.
var spaceBounds = []key{{spaceDeadEdges}, {spaceDeadEdges + 1}, {spaceHeads}, {spaceHeads + 1}, {spaceRecords}, {spaceRecords + 1}}

// smallFlush is where that stops paying: tables that are never merged would pile
// up, a few for each short run of the store.
const smallFlush = 1 << 20

// nextBound is Pebble's SpanPolicyFunc: it says where the table that begins at
// start must end.
func (d *DB) nextBound(start []byte) (policy pebble.SpanPolicy, end []byte, err error) {
	if !d.flushingLittle.Load() {
		end = firstAfter(spaceBounds, start)
	}
	if scrubbed := d.bounds.Load(); scrubbed != nil {
		if bound := firstAfter(*scrubbed, start); bound != nil && (end == nil || bytes.Compare(bound, end) < 0) {
			end = bound
		}
	}
	return policy, end, nil
}

func firstAfter(bounds []key, start []byte) key {
	if i := slices.IndexFunc(bounds, func(bound key) bool { return bytes.Compare(bound, start) > 0 }); i >= 0 {
		return bounds[i]
	}
	return nil
}
