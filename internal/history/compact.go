package history

import (
	"context"

	"github.com/cockroachdb/pebble/v2"
)

// compactedHeads are compacted at a time, so that an erasure waits for little.
const compactedHeads = 32 << 10

// CompactHeads drops the older copies of the first so many heads. Pebble by itself
// keeps one in each level, and a start has to step over them all.
func (d *DB) CompactHeads(ctx context.Context, records uint32) error {
	var spans []span
	for first := uint32(0); first < records; first += compactedHeads {
		spans = append(spans, span{key{spaceHeads}.u32(first + 1), key{spaceHeads}.u32(first + compactedHeads)})
	}
	return d.untilFault(ctx, func(ctx context.Context, db *pebble.DB) error { return d.compact(ctx, db, spans) })
}

func (d *DB) compact(ctx context.Context, db *pebble.DB, spans []span) error {
	for _, span := range spans {
		if err := db.Compact(ctx, span.start, span.end, false); err != nil {
			return d.explain(err)
		}
	}
	return nil
}

// untilFault cancels work if the disk fails, since Pebble would retry for ever.
func (d *DB) untilFault(ctx context.Context, work func(context.Context, *pebble.DB) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-d.fault.raised:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := d.using(func(db *pebble.DB) error { return work(ctx, db) })
	if fault := d.Err(); fault != nil {
		return fault
	}
	return err
}
