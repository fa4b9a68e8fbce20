package history

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// Units visits each atomic change after a seq, in order, with the texts that
// keep accepts. g is only used to find where texts are filed.
func (r *Reader) Units(g *index.Graph, after uint64, keep func(*commit.Op) bool, visit func(time int64, entries []commit.Entry) error) error {
	applied, err := r.Applied()
	var entries []commit.Entry
	var first *Stored // of the unit
	for seq := after + 1; err == nil && seq <= applied.Seq; {
		stored, err := r.CommitAt(seq)
		if err != nil {
			return err
		}
		if entries == nil {
			first = stored
		}
		if stored.UnitEnd != first.UnitEnd || stored.UnitTime != first.UnitTime || stored.UnitEnd < stored.End() || stored.UnitEnd > applied.Seq {
			return r.db.damaged(fmt.Errorf("the commit at seq %d does not fit the change that it is part of", seq))
		}
		entry, err := r.AddTexts(g, stored, keep)
		if err != nil {
			return err
		}
		if entries, seq = append(entries, entry), stored.End()+1; seq > stored.UnitEnd {
			if err := visit(stored.UnitTime, entries); err != nil {
				return err
			}
			entries = nil
		}
	}
	return err
}

// Rederive replays every commit into an empty state, which checks each hash
// chain and each text, and reports where the snapshot, an index or the live
// graph differ from the result. An error that is no [*DamageError] means that
// it could not tell.
func (r *Reader) Rederive(ctx context.Context, live *index.Graph, fresh *state.State, differs func(what string)) error {
	applied, err := r.Applied()
	if err != nil {
		return err
	}
	if err := r.CheckSignature(fresh.Identity.PublicKey); err != nil {
		return err
	}
	indexes := indexCheck{r: r, differs: differs, seed: maphash.MakeSeed(), postings: map[termChunk]*roaring.Bitmap{}}
	missing := missingTexts{}
	var rows [256]int // by key space
	compare := func(k, want []byte) error {
		rows[k[0]]++
		stored, found, err := r.get(k)
		if err == nil && (!found || !bytes.Equal(stored, want)) {
			differs(fmt.Sprintf("the stored row %x is not what the log gives", k))
		}
		return err
	}
	err = r.Units(live, 0, func(*commit.Op) bool { return true }, func(time int64, entries []commit.Entry) error {
		before := fresh.Progress
		unit, err := fresh.ReplayEntries(time, entries)
		if err != nil {
			return r.db.damaged(fmt.Errorf("after seq %d: %w", before.Seq, err))
		}
		b := &batch{fresh.Graph, []*state.Unit{unit}, Applied{Progress: before}, Applied{Progress: unit.Progress}}
		for _, write := range []section{b.recordFilings, b.namedFilings, b.retired, b.claims, b.arrivals} {
			if err := write(compare); err != nil {
				return err
			}
		}
		missing.add(unit)
		err = indexes.add(b)
		fresh.Release(unit, func() {})
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return err
	}
	if fresh.Progress != applied.Progress {
		differs(fmt.Sprintf("the log up to seq %d is not the one that the snapshot was made from", applied.Seq))
		return nil
	}
	missing.report(differs)
	for row := range fresh.Tables.All() {
		k, value, err := row.Encode()
		if err == nil {
			err = compare(append(key{spaceTables}, k...), value)
		}
		if err != nil {
			return err
		}
	}
	if err := (&batch{graph: fresh.Graph, after: applied}).pages(compare); err != nil {
		return err
	}
	if err := compareHeads(live, fresh.Graph, applied.Seq, compare, differs); err != nil {
		return err
	}
	for _, space := range comparedSpaces {
		if err := r.expectRows(space, rows[space], differs); err != nil {
			return err
		}
	}
	return indexes.finish(applied.Progress)
}

// comparedSpaces are those whose every row Rederive compares.
var comparedSpaces = []byte{
	spaceArrivals, spaceHeads, spaceSubjects, spacePages, spaceNamed, spaceRecords, spaceTables, spaceRetired,
}

func compareHeads(live, fresh *index.Graph, seq uint64, compare sink, differs func(string)) error {
	var k key
	var wanted, held headEncoder
	for record := uint32(1); record <= fresh.Records(); record++ {
		head := fresh.Head(record)
		want := wanted.encode(head, seq, false)
		k = k.in(spaceHeads).u32(record)
		if err := compare(k, want); err != nil {
			return err
		}
		if head.Death() == nil && head.Content() == "" {
			differs(fmt.Sprintf("the text of %q is missing", head.ID()))
		}
		// A record that has changed since cannot be compared.
		if now := live.Head(record); now.Since <= seq && now.Death() == now.DeathAt(seq) && !bytes.Equal(held.encode(now, seq, false), want) {
			differs(fmt.Sprintf("record %q in memory is not what the log gives", head.ID()))
		}
	}
	return nil
}
