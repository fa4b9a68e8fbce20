package history

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// Stored is a commit with its place in the log.
type Stored struct {
	*commit.Commit
	// Entry has no texts until [Reader.AddTexts] fetches them.
	Entry commit.Entry
	Seq   uint64 // of its first event
	// UnitEnd is the last seq of the atomic change that it was part of, and
	// UnitTime when this engine made that change.
	UnitEnd  uint64
	UnitTime int64
}

// End returns the seq of the commit's last event.
func (s *Stored) End() uint64 { return s.Seq + s.Events - 1 }

func (b *batch) commits(put sink) error {
	var k key
	var w codec.Writer
	for _, unit := range b.units {
		for _, logged := range unit.Commits {
			end := logged.Seq + logged.Events - 1
			k, w = k.in(spaceCommits).u64(end), w[:0]
			w.Uint(unit.Progress.Seq - end)
			w.Int(unit.Progress.Clock)
			logged.Entry.Texts = nil
			logged.Entry.Append(&w)
			if err := put(k, w); err != nil {
				return err
			}
		}
	}
	return nil
}

// streams writes a key wherever a stream's events stop following on in the log.
func (b *batch) streams(put sink) error {
	rows := map[string][]byte{}
	var next commit.EventID
	for _, unit := range b.units {
		for _, logged := range unit.Commits {
			if logged.ID != next {
				var w codec.Writer
				w.Uint(logged.Seq)
				rows[string(key{}.event(logged.ID))] = w
			}
			next = logged.ID.Plus(logged.Events)
		}
	}
	return putSorted(put, rows)
}

const unitsPerTimeRow = 128

// times lets a time be turned into a seq, with one key for many units.
func (b *batch) times(put sink) error {
	var k key
	var w codec.Writer
	for units := range slices.Chunk(b.units, unitsPerTimeRow) {
		last := units[len(units)-1].Progress
		k, w = k.in(spaceTimes).u64(uint64(last.Clock)).u64(last.Seq), w[:0]
		for _, unit := range units {
			w.Int(last.Clock - unit.Progress.Clock)
			w.Uint(last.Seq - unit.Commits[0].Seq + 1) // back to the end of the unit before
		}
		if err := put(k, w); err != nil {
			return err
		}
	}
	return nil
}

// SeqAt returns the last seq that had been committed at a time.
func (r *Reader) SeqAt(time int64) (uint64, error) {
	if err := r.enter(spaceTimes); err != nil {
		return 0, err
	}
	r.key = r.key.in(spaceTimes).u64(uint64(max(time, 0)) + 1)
	if !r.iter.SeekGE(r.key) || r.iter.Key()[0] != spaceTimes {
		if err := r.err(); err != nil {
			return 0, err
		}
		applied, err := r.Applied()
		return applied.Seq, err
	}
	found := key(r.iter.Key())
	lastTime, lastSeq := int64(found[:len(found)-8].lastU64()), found.lastU64()
	in := codec.NewReader(r.iter.Value())
	for in.More() {
		if unitTime, before := lastTime-in.Int(), lastSeq-in.Uint(); unitTime > time {
			return before, nil
		}
	}
	return 0, r.missing(r.err(), codec.ErrMalformed)
}

// SeqOf returns the seq of an event. The caller makes sure that the event's
// stream has got that far.
func (r *Reader) SeqOf(id commit.EventID) (uint64, error) {
	if err := r.enter(spaceStreams); err != nil {
		return 0, err
	}
	r.key = r.key.event(id.Plus(1))
	if !r.iter.SeekLT(r.key) || !bytes.HasPrefix(r.iter.Key(), r.key[:len(r.key)-8]) {
		return 0, r.missing(r.err(), fmt.Errorf("event %s is missing", id.Name(commit.EventPrefix)))
	}
	in := codec.NewReader(r.iter.Value())
	seq := in.Uint() + id.N - key(r.iter.Key()).lastU64()
	return seq, r.decoded(&in)
}

func errMissingEvent(seq uint64) error { return fmt.Errorf("the event at seq %d is missing", seq) }

// CommitAt returns the commit that holds the event at seq, which must exist.
func (r *Reader) CommitAt(seq uint64) (*Stored, error) {
	if r.last != nil && r.last.Seq <= seq && seq <= r.last.End() {
		return r.last, nil
	}
	end, row, err := r.commitRow(seq)
	if err != nil {
		return nil, err
	}
	stored := &Stored{Commit: new(commit.Commit)}
	if err := stored.decode(seq, end, bytes.Clone(row)); err != nil {
		return nil, r.db.damaged(err)
	}
	r.last = stored
	return stored, nil
}

// peeked is a commit that is decoded in place.
type peeked struct {
	stored Stored // aliases its row, if its Commit is set
	commit commit.Commit
}

// PeekCommit is [Reader.CommitAt] without the copy: the result is good only
// until the next call of either.
func (r *Reader) PeekCommit(seq uint64) (*Stored, error) {
	stored := &r.peeked.stored
	if stored.Commit != nil && stored.Seq <= seq && seq <= stored.End() {
		return stored, nil
	}
	end, row, err := r.commitRow(seq)
	if err != nil {
		return nil, err
	}
	stored.Commit = &r.peeked.commit
	if err := stored.decode(seq, end, row); err != nil {
		stored.Commit = nil
		return nil, r.db.damaged(err)
	}
	return stored, nil
}

func (r *Reader) commitRow(seq uint64) (end uint64, row []byte, err error) {
	if err := r.enter(spaceCommits); err != nil {
		return 0, nil, err
	}
	// A few steps forward cost less than a seek.
	const near = 12
	var found bool
	iter := r.iter
	if r.peeked.stored.Commit = nil; iter.Valid() && seq-key(iter.Key()).lastU64()-1 < near {
		for found = iter.Next(); found && key(iter.Key()).lastU64() < seq; {
			found = iter.Next()
		}
	} else {
		r.key = r.key.in(spaceCommits).u64(seq)
		found = iter.SeekGE(r.key)
	}
	if !found {
		return 0, nil, r.missing(r.err(), errMissingEvent(seq))
	}
	return key(iter.Key()).lastU64(), iter.Value(), nil
}

// decode reads the row of the commit that ends at end, and should hold seq.
func (s *Stored) decode(seq, end uint64, row []byte) error {
	in := codec.NewReader(row)
	s.UnitEnd, s.UnitTime, s.Entry = end+in.Uint(), in.Int(), commit.ReadEntry(&in)
	if err := cmp.Or(in.Done(), s.Decode(s.Entry.Commit)); err != nil {
		return fmt.Errorf("the commit at seq %d: %w", seq, err)
	}
	if s.Seq = end - s.Events + 1; s.Events > end || s.Seq > seq {
		return errMissingEvent(seq)
	}
	return nil
}

// TopicOf returns what an operation's event is filed under.
func TopicOf(g *index.Graph, op *commit.Op) state.Topic {
	if op.Kind.NamesRecord() {
		if head := g.Find(op.ID); head != nil {
			return state.Topic{Record: head.Record}
		}
	}
	return state.Topic{Name: op.ID}
}

// AddTexts returns a commit's entry with those of its texts that still exist
// and that keep accepts.
func (r *Reader) AddTexts(g *index.Graph, stored *Stored, keep func(*commit.Op) bool) (commit.Entry, error) {
	entry := stored.Entry
	ops, err := stored.Ops()
	if err != nil {
		return entry, r.db.damaged(fmt.Errorf("the commit at seq %d: %w", stored.Seq, err))
	}
	entry.Texts = make([][]byte, len(ops))
	seq := stored.Seq
	for i := range ops {
		if op := &ops[i]; op.HasText() && keep(op) {
			filed, err := r.Filing(TopicOf(g, op), seq)
			if err != nil {
				return entry, err
			}
			entry.Texts[i] = bytes.Clone(filed.Text)
		}
		seq += ops[i].Events()
	}
	return entry, nil
}
