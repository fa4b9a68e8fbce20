package history

import (
	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// Filed is one event under its topic.
type Filed struct {
	Seq uint64
	// State and Num are the record's state and current version after the event.
	// They mean nothing if the filing is Passive.
	State   index.State
	Num     uint32
	Passive bool
	// Excerpt, for [Reader.Excerpt], and Head, the version that the event wrote,
	// are copies that spare a reader of a record's past two seeks for each event.
	// Either may be empty, and both are so for a first version, which is all that
	// most records have.
	Excerpt, Head []byte
	// Text is the event's sealed text, or empty.
	Text []byte
}

const passive = 0xff

func (f *Filed) append(w *codec.Writer) {
	if f.Passive {
		w.Byte(passive)
	} else {
		w.Byte(byte(f.State))
		w.Uint32(f.Num)
	}
	w.Bytes(f.Excerpt)
	w.Bytes(f.Head)
	w.Raw(f.Text)
}

// decodeFiled aliases value.
func (r *Reader) decodeFiled(seq uint64, value []byte) (Filed, error) {
	f, in := readFiled(seq, value)
	in.Require(f.Num == 0 || r.db.extent.hasVersion(f.Num))
	return f, r.decoded(&in)
}

func readFiled(seq uint64, value []byte) (Filed, codec.Reader) {
	in := codec.NewReader(value)
	f := Filed{Seq: seq, State: index.State(in.Byte())}
	if f.Passive = f.State == passive; !f.Passive {
		f.Num = in.Uint32()
		in.Require(f.State <= index.Absent)
	}
	f.Excerpt, f.Head = in.Bytes(), in.Bytes()
	f.Text = in.Raw(len(in.Rest()))
	return f, in
}

// filingOf is an event's record with its filing; none if it was in a sweep.
type filingOf struct {
	head    *index.Head
	filing  *state.Filing
	unit    uint32
	passive bool
}

func (b *batch) recordFilings(put sink) error {
	all := make([]ranked[filingOf], 0, b.after.Seq-b.before.Seq)
	for u, unit := range b.units {
		for i := range unit.Filings {
			if f := &unit.Filings[i]; f.Head != nil {
				all = append(all, ranked[filingOf]{f.Head.Record, f.Seq, filingOf{f.Head, f, uint32(u), f.Passive}})
			}
		}
		for _, sweep := range unit.Sweeps {
			for i, head := range sweep.Heads {
				if head != nil {
					all = append(all, ranked[filingOf]{head.Record, sweep.Seq + uint64(i), filingOf{head: head, passive: !sweep.Fatal}})
				}
			}
		}
	}
	sortRanked(all)
	var k key
	var w codec.Writer
	var copies copier
	for _, f := range all {
		filed := Filed{State: f.item.head.State(f.minor), Num: f.item.head.Num, Passive: f.item.passive}
		if f.item.filing != nil {
			filed.Text = f.item.filing.Text
			if err := copies.add(&filed, f.item.filing, b.units[f.item.unit]); err != nil {
				return err
			}
		}
		k, w = k.in(spaceRecords).u32(f.major).u64(f.minor), w[:0]
		filed.append(&w)
		if err := put(k, w); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) namedFilings(put sink) error {
	rows := map[string][]byte{}
	for _, unit := range b.units {
		for i := range unit.Filings {
			if f := &unit.Filings[i]; f.Name != "" {
				var w codec.Writer
				(&Filed{Passive: true, Text: f.Text}).append(&w)
				rows[string(key{}.topic(state.Topic{Name: f.Name}).u64(f.Seq))] = w
			}
		}
	}
	return putSorted(put, rows)
}

// Filing returns the event at seq, which must be filed under the topic. Its
// text is good until the reader next moves.
func (r *Reader) Filing(topic state.Topic, seq uint64) (Filed, error) {
	r.key = r.key.topic(topic).u64(seq)
	value, found, err := r.get(r.key)
	if !found {
		return Filed{}, r.missing(err, errMissingEvent(seq))
	}
	return r.decodeFiled(seq, value)
}

// Filings visits a topic's events from a seq on, oldest first, until visit
// returns false. visit must not move the reader.
func (r *Reader) Filings(topic state.Topic, from uint64, visit func(Filed) bool) error {
	r.key = r.key.topic(topic).u64(from)
	return r.scan(r.key[:len(r.key)-8], r.key, func(k key, value []byte) (bool, error) {
		filed, err := r.decodeFiled(k.lastU64(), value)
		return err == nil && visit(filed), err
	})
}

// FilingsBack is [Reader.Filings] from a seq back, newest first.
func (r *Reader) FilingsBack(topic state.Topic, from uint64, visit func(Filed) bool) error {
	r.key = r.key.topic(topic).u64(from + 1)
	return r.scanBack(r.key[:len(r.key)-8], r.key, func(k key, value []byte) (bool, error) {
		filed, err := r.decodeFiled(k.lastU64(), value)
		return err == nil && visit(filed), err
	})
}

// Text returns the text of the event at seq, or nil if the history has none. That
// includes an event that is yet to be filed: memory keeps its text until then, so
// only one that came without is asked for.
func (r *Reader) Text(topic state.Topic, seq uint64) (*commit.Text, error) {
	filed, err := r.Filing(topic, seq)
	if err != nil && r.endsBefore(seq) {
		return nil, nil
	}
	if err != nil || len(filed.Text) == 0 {
		return nil, err
	}
	text, err := commit.DecodeText(filed.Text)
	if err != nil {
		return nil, r.db.damaged(err)
	}
	return text, nil
}
