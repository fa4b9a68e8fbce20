package premise

import (
	"cmp"
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/internal/audit"
	"github.com/premise/premise/internal/catalog"
)

// pastListing is a list as of some moment. It looks only at the records that
// are in the wanted state now or may have left it since.
type pastListing struct {
	listing
	at   audit.Moment
	page filling
	done bool
}

// listThen holds the lock to find candidates, but not to read their pasts.
func (s *Store) listThen(ctx context.Context, opts ListOptions) (RecordPage, error) {
	var l pastListing
	var scan catalog.Scan
	err := s.read(ctx, func(v sight) (err error) {
		l.listing, err = v.parseListing(opts)
		l.page, scan = l.newPage(), l.scan(v.access)
		return err
	})
	if scan.AsOf = &l.at.Seq; err == nil {
		err = s.audit(ctx, func(a auditor) (err error) {
			l.at, err = a.resolve(opts.AsOf)
			return err
		})
	}
	for err == nil && !l.done {
		var candidates *roaring.Bitmap
		from := scan
		err = s.read(ctx, func(v sight) error {
			scan = from // a read can be run again
			candidates = v.catalog.Next(&scan)
			return nil
		})
		if l.done = candidates == nil; err == nil && !l.done && !candidates.IsEmpty() {
			err = s.audit(ctx, func(a auditor) error { return l.fill(ctx, a, candidates) })
		}
	}
	if err != nil {
		return RecordPage{}, err
	}
	return l.page.RecordPage, nil
}

func (l *pastListing) fill(ctx context.Context, a auditor, candidates *roaring.Bitmap) error {
	for number := range roaring.Values(candidates) {
		head, then, err := a.recall(a.trail.Head(number), l.at)
		if err == nil && head == nil {
			l.done, err = a.trail.NewerThan(number, l.at.Seq)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil || l.done {
			return err
		}
		if then != l.state || !l.selects(head) || l.cursor.opID != "" && head.DeathAt(l.at.Seq) == nil {
			continue
		}
		if l.done = l.page.closeIfFull(); l.done {
			return nil
		}
		record, err := a.listed(head, then)
		if err != nil {
			return err
		}
		l.page.add(head, record)
	}
	return nil
}
