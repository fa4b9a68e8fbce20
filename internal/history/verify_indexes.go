package history

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/maphash"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/state"
)

// indexCheck checks the indexes whose rows depend on how units were batched, by
// what they say and not by their bytes.
type indexCheck struct {
	r        *Reader
	differs  func(string)
	postings map[termChunk]*roaring.Bitmap
	units    []unitSpan
	// edges sums the hashes of the dead edges, which come in no fixed order.
	edges uint64
	seed  maphash.Seed
}

// unitSpan is when a unit was written, and the seq before its first.
type unitSpan struct {
	time   int64
	before uint64
}

// add takes in the log's next unit, as a batch of its own.
func (c *indexCheck) add(b *batch) error {
	b.addPostings(c.postings)
	c.units = append(c.units, unitSpan{b.after.Clock, b.before.Seq})
	for _, logged := range b.units[0].Commits {
		seq, err := c.r.SeqOf(logged.ID)
		if err != nil {
			return err
		}
		if seq != logged.Seq {
			c.differs(fmt.Sprintf("the index of streams has the commit at seq %d at seq %d", logged.Seq, seq))
		}
	}
	return b.deadEdges(func(k, value []byte) error {
		c.edges += c.sumEdges(k, value)
		return nil
	})
}

func (c *indexCheck) sumEdges(k key, value []byte) uint64 {
	type edge struct {
		premise   string
		dependent uint32
	}
	end := max(len(k)-4, 0)
	var first [4]byte
	copy(first[:], k[end:])
	e := edge{string(k[:end]), binary.BigEndian.Uint32(first[:])}
	sum := maphash.Comparable(c.seed, e)
	for in := codec.NewReader(value); in.More(); sum += maphash.Comparable(c.seed, e) {
		e.dependent += in.Uint32()
	}
	return sum
}

func (c *indexCheck) checkDeadEdges() error {
	var stored uint64
	err := c.r.scan(key{spaceDeadEdges}, key{spaceDeadEdges}, func(k key, value []byte) (bool, error) {
		stored += c.sumEdges(k, value)
		return true, nil
	})
	if err == nil && stored != c.edges {
		c.differs("the index of dead citations, which an erasure follows, is not what the log gives")
	}
	return err
}

func (c *indexCheck) finish(end state.Progress) error {
	return cmp.Or(c.checkPostings(), c.checkStreams(end.Seq), c.checkTimes(end.Seq), c.checkDeadEdges())
}

func (c *indexCheck) checkPostings() error {
	for at, want := range c.postings {
		stored, err := c.r.Postings(at.term, at.chunk)
		if err != nil {
			return err
		}
		if !stored.Equals(want) {
			c.differs(fmt.Sprintf("the audit's index of %q from seq %d on is not what the log gives", at.term.Value, at.chunk<<chunkBits))
		}
	}
	return c.r.expectRows(spacePostings, len(c.postings), c.differs)
}

// checkStreams looks for rows that point into the middle of a commit, or at
// none. Those at the start of each have been checked.
func (c *indexCheck) checkStreams(lastSeq uint64) error {
	rows := map[string]uint64{}
	err := c.r.scan(key{spaceStreams}, key{spaceStreams}, func(k key, value []byte) (bool, error) {
		rows[string(k)], _ = binary.Uvarint(value)
		return true, nil
	})
	if err != nil {
		return err
	}
	for k, seq := range rows {
		stored, err := c.r.CommitAt(min(max(seq, 1), lastSeq))
		if err != nil {
			return err
		}
		if stored.Seq != seq || string(key{}.event(stored.ID)) != k {
			c.differs(fmt.Sprintf("row %x of the index of streams is not what the log gives", k))
		}
	}
	return nil
}

func (c *indexCheck) checkTimes(lastSeq uint64) error {
	units, sound := append(c.units, unitSpan{before: lastSeq}), true
	err := c.r.scan(key{spaceTimes}, key{spaceTimes}, func(k key, value []byte) (bool, error) {
		if sound = len(k) == 17 && len(value) > 0; !sound {
			return false, nil
		}
		rowTime, rowSeq := int64(k[:len(k)-8].lastU64()), k.lastU64()
		var unit unitSpan
		for in := codec.NewReader(value); sound && in.More(); {
			unit = unitSpan{rowTime - in.Int(), rowSeq - in.Uint()}
			if sound = in.Err() == nil && len(units) > 1 && unit == units[0]; sound {
				units = units[1:]
			}
		}
		sound = sound && unit.time == rowTime && units[0].before == rowSeq
		return sound, nil
	})
	if err == nil && (!sound || len(units) > 1) {
		c.differs(fmt.Sprintf("the index of times is not what the log gives, near seq %d", units[0].before))
	}
	return err
}

// expectRows reports a key space that holds more rows than the log gives.
func (r *Reader) expectRows(space byte, want int, differs func(string)) error {
	count := 0
	err := r.scan(key{space}, key{space}, func(key, []byte) (bool, error) {
		count++
		return true, nil
	})
	if count > want {
		differs(fmt.Sprintf("key space %q has %d rows that the log does not give", space, count-want))
	}
	return err
}
