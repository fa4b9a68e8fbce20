package history

import (
	"cmp"
	"context"

	"github.com/cockroachdb/pebble/v2"
)

// compactedHeads are compacted at a time, so that an erasure waits for little.
const compactedHeads = 32 << 10

// CompactHeads drops the older copies of the heads. Pebble by itself
// keeps one in each level, and a start has to step over them all.
func (d *DB) CompactHeads(ctx context.Context) error {
	var spans []span
	for first, records := uint32(0), d.extent.records.Load(); first < records; first += compactedHeads {
		spans = append(spans, span{key{spaceHeads}.u32(first + 1), key{spaceHeads}.u32(first + compactedHeads)})
	}
	return d.using(func(db *pebble.DB) error { return d.compact(ctx, db, spans) })
}

// compact gives up at once if the disk fails, since Pebble would retry for ever.
// If ctx ends it finishes the span in hand: Pebble panics when it comes to a
// compaction that was cancelled while next in line, so one is cancelled only
// after the scheduler has been stopped for good.
func (d *DB) compact(ctx context.Context, db *pebble.DB, spans []span) error {
	untilFault, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		select {
		case <-d.fault.raised:
			d.options.Experimental.CompactionScheduler.Unregister()
			cancel()
		case <-untilFault.Done():
		}
	}()
	for _, span := range spans {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := db.Compact(untilFault, span.start, span.end, false); err != nil {
			return cmp.Or(d.Err(), d.explain(err))
		}
	}
	return d.Err()
}
