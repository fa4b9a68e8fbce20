package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// Scrubbing removes the text of erased topics in steps, each of which can be
// repeated after a crash, since the marks go last:
//
//  1. Strip overwrites the topics' filings.
//  2. The caller flushes, and purges the log.
//  3. Rewrite compacts away the old values, and waits for their files to go.
//  4. Unmark removes the marks.
type Scrubbing struct {
	db    *DB
	space byte
	marks []scrubMark
}

// scrubMark says that a topic's events up to a seq are to lose their text.
type scrubMark struct {
	topic key
	seq   uint64
}

func (m scrubMark) key(space byte) key { return append(key{space}, m.topic...) }

// scrubs marks each erasure, so that one cut short by a crash is finished.
func (b *batch) scrubs(put sink) error {
	rows := map[string][]byte{}
	for _, unit := range b.units {
		for _, topic := range unit.Erased {
			rows[string(scrubMark{topic: key{}.topic(topic)}.key(spaceScrubs))] = key{}.u64(unit.Progress.Seq)
		}
	}
	return putSorted(put, rows)
}

// Unscrubbed returns the erasures that are not finished, or nil.
func (d *DB) Unscrubbed() (*Scrubbing, error) { return d.marked(spaceScrubs) }

func (d *DB) marked(space byte) (*Scrubbing, error) {
	s := &Scrubbing{db: d, space: space}
	err := d.Read(func(r *Reader) error {
		return r.scan(key{space}, key{space}, func(k key, value []byte) (bool, error) {
			in := codec.NewReader(value)
			s.marks = append(s.marks, scrubMark{bytes.Clone(k[1:]), in.Fixed64()})
			in.Require(len(k) > 2)
			return true, r.decoded(&in)
		})
	})
	if err != nil || len(s.marks) == 0 {
		return nil, err
	}
	return s, nil
}

// edit commits the batch that change fills, while it reads the history.
func (d *DB) edit(change func(*Reader, *pebble.Batch) error) error {
	d.ingesting.Lock()
	defer d.ingesting.Unlock()
	defer d.DropReaders()
	return d.Read(func(r *Reader) error {
		batch := d.pebble.NewBatch()
		defer batch.Close()
		if err := errors.Join(d.Err(), change(r, batch)); err != nil {
			return err
		}
		return batch.Commit(pebble.NoSync)
	})
}

// Strip is the first step. It may run beside Append, which only adds filings.
// The state must have published all that the history holds.
func (s *Scrubbing) Strip(st *state.State) error {
	return s.db.edit(func(r *Reader, batch *pebble.Batch) error {
		for _, mark := range s.marks {
			spared, err := r.spared(st, mark.topic)
			if err != nil {
				return err
			}
			err = r.scan(mark.topic, mark.topic, func(k key, value []byte) (bool, error) {
				filed, err := r.decodeFiled(k.lastU64(), value)
				if err != nil || filed.Seq > mark.seq || len(filed.Text) == 0 || spared[filed.Seq] {
					return true, err
				}
				return true, batch.Set(k, value[:len(value)-len(filed.Text)], nil)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// spared returns the seqs of a topic's events that are in a realm which is not
// erased. Only an id that was made twice has any.
func (r *Reader) spared(st *state.State, topic key) (map[uint64]bool, error) {
	if topic[0] != spaceRecords {
		return nil, nil
	}
	if len(topic) != len(key{spaceRecords}.u32(0)) || !r.db.extent.hasRecord(topic.lastU32()) {
		return nil, r.db.damaged(fmt.Errorf("the erasure of %x is of no record", topic))
	}
	head, _ := st.Graph.ReadRecord(topic.lastU32())
	if !state.KeepsText(head) {
		return nil, nil
	}
	spared := map[uint64]bool{}
	return spared, r.eachOp(topic, func(seq uint64, stored *Stored, op *commit.Op) error {
		erasure, err := r.ErasureOf(st, head, stored, op)
		spared[seq] = erasure == nil
		return err
	})
}

// eachOp visits the operations of a topic's events that were written with a text.
func (r *Reader) eachOp(topic key, visit func(seq uint64, stored *Stored, op *commit.Op) error) error {
	var seqs []uint64
	err := r.scan(topic, topic, func(k key, _ []byte) (bool, error) {
		seqs = append(seqs, k.lastU64())
		return true, nil
	})
	if err != nil {
		return err
	}
	var op commit.Op
	for _, seq := range seqs {
		stored, err := r.CommitAt(seq)
		if err == nil {
			_, err = stored.OpAt(seq-stored.Seq, &op)
		}
		if err == nil && op.HasText() {
			err = visit(seq, stored, &op)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ErasureOf returns the erasure that covers the text of a stored operation on a
// record, or nil.
func (r *Reader) ErasureOf(st *state.State, head *index.Head, stored *Stored, op *commit.Op) (*index.Mark, error) {
	if !head.Notes().HasErasure() {
		return nil, nil
	}
	var stream state.Stream
	if stored.Entry.Foreign && op.Scope != (commit.Token{}) {
		var found bool
		var err error
		if stream, found, err = st.Streams.GetFrom(r.TableRow, stored.ID.Stream); !found || err != nil {
			return nil, r.missing(err, fmt.Errorf("stream %s is missing", stored.ID.Stream))
		}
	}
	return head.Notes().Erasure(st.RealmOf(&stream, op)), nil
}

// span is the keys from start up to end.
type span struct{ start, end key }

// prefixed returns the span of the keys with a prefix. None of ours goes on
// with nine bytes of 0xff.
func prefixed(prefix key) span {
	return span{prefix, append(slices.Clip(prefix), bytes.Repeat([]byte{0xff}, 9)...)}
}

// Past this many topics, one compaction of all between them is cheaper.
const manyTopics = 16

// spans lists, in order, the keys whose old values may hold the text.
func (s *Scrubbing) spans() []span {
	var spans []span
	for _, mark := range s.marks {
		holder := key{spaceTables}
		if mark.topic[0] == spaceRecords {
			holder = append(key{spaceHeads}, mark.topic[1:]...)
		}
		spans = append(spans, prefixed(mark.topic), prefixed(holder))
	}
	slices.SortFunc(spans, func(a, b span) int { return bytes.Compare(a.start, b.start) })
	merged := spans[:1]
	for _, next := range spans[1:] {
		last := &merged[len(merged)-1]
		if bytes.Equal(last.start, next.start) || len(s.marks) > manyTopics && last.start[0] == next.start[0] {
			last.end = next.end
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// Isolate has new tables end where the text's keys begin and end, until the
// function that it returns is called. Otherwise a table that spans the whole
// key space would drag all below it into each compaction.
func (s *Scrubbing) Isolate() (done func()) {
	var bounds []key
	for _, span := range s.spans() {
		bounds = append(bounds, span.start, span.end)
	}
	s.db.bounds.Store(&bounds)
	return func() { s.db.bounds.Store(nil) }
}

// Rewrite is the third step. It waits for readers that still see the old files.
func (s *Scrubbing) Rewrite(ctx context.Context) error {
	err := s.db.using(func(db *pebble.DB) error {
		if err := s.db.compact(ctx, db, s.spans()); err != nil {
			return err
		}
		return s.db.awaitRemovals(ctx, db)
	})
	return cmp.Or(s.db.Err(), err)
}

// awaitRemovals returns once every table that is now on disk is either in use
// or durably gone.
func (d *DB) awaitRemovals(ctx context.Context, db *pebble.DB) error {
	fs := d.options.FS
	doubtful, err := fs.List(d.dir)
	for pause := 100 * time.Microsecond; err == nil; pause = min(2*pause, 50*time.Millisecond) {
		d.DropReaders()
		if doubtful, err = d.unused(db, doubtful); len(doubtful) == 0 {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-d.fault.raised:
			return d.Err()
		case <-time.After(pause):
		}
	}
	if err != nil {
		return err
	}
	return syncDir(fs, d.dir)
}

// unused returns those of some files that are tables, still exist, and are no
// part of the database.
func (d *DB) unused(db *pebble.DB, names []string) ([]string, error) {
	levels, err := db.SSTables()
	if err != nil {
		return nil, err
	}
	existing, err := d.options.FS.List(d.dir)
	unused := map[string]bool{}
	for _, name := range existing {
		unused[name] = strings.HasSuffix(name, ".sst")
	}
	for _, table := range slices.Concat(levels...) {
		delete(unused, table.BackingSSTNum.String()+".sst")
	}
	return slices.DeleteFunc(names, func(name string) bool { return !unused[name] }), err
}

// Unmark is the last step. It must not run beside Append, and spares a mark
// that has been renewed meanwhile.
func (s *Scrubbing) Unmark() error {
	return s.db.edit(func(r *Reader, batch *pebble.Batch) error {
		for _, mark := range s.marks {
			seq, _, err := r.get(mark.key(s.space))
			if err == nil && bytes.Equal(seq, key{}.u64(mark.seq)) {
				err = batch.Delete(mark.key(s.space), nil)
			}
			if err == nil && s.space == spaceScrubs {
				err = batch.Set(mark.key(spaceScrubbed), key{}.u64(mark.seq), nil)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Unscrubbed returns the seq up to which a topic's texts are erased but may
// still be stored, or 0.
func (r *Reader) Unscrubbed(topic state.Topic) (uint64, error) {
	value, found, err := r.get(scrubMark{topic: key{}.topic(topic)}.key(spaceScrubs))
	if !found {
		return 0, err
	}
	in := codec.NewReader(value)
	return in.Fixed64(), r.decoded(&in)
}
