package history

import (
	"fmt"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

// claims writes each change of a subject's holder.
func (b *batch) claims(put sink) error {
	rows := map[string][]byte{}
	for _, unit := range b.units {
		for _, claim := range unit.Claims {
			var w codec.Writer
			w.Uint32(claim.Record)
			rows[string(key{}.subject(claim.Subject).u64(claim.Seq))] = w
		}
	}
	return putSorted(put, rows)
}

// Holder returns the record that held a subject at seq, or 0.
func (r *Reader) Holder(subject commit.Token, seq uint64) (record uint32, err error) {
	r.key = r.key.subject(subject).u64(seq + 1)
	err = r.scanBack(r.key[:len(r.key)-8], r.key, func(_ key, value []byte) (bool, error) {
		in := codec.NewReader(value)
		record = in.Uint32()
		in.Require(r.db.extent.hasRecord(record))
		return false, r.decoded(&in)
	})
	if err != nil {
		return 0, err
	}
	return record, nil
}

// Version returns a version that this reader has seen enter the graph. Its text
// and its record's notes may be missing, and its death may lie in the future.
func (r *Reader) Version(g *index.Graph, num uint32) (*index.Head, error) {
	record := g.Owner(num)
	if head, _ := g.ReadRecord(record); head != nil && head.Num == num {
		return head, nil
	}
	// If it was replaced after this reader was opened, it is still the head here.
	r.key = r.key.in(spaceRetired).u32(num)
	value, found, err := r.get(r.key)
	if !found && err == nil {
		value, found, err = r.get(r.key.in(spaceHeads).u32(record))
	}
	if !found {
		return nil, r.missing(err, fmt.Errorf("version %d is missing", num))
	}
	return r.decodeVersion(value, record, num)
}

func (r *Reader) decodeVersion(row []byte, record, num uint32) (*index.Head, error) {
	head, err := r.versions.decode(row)
	if err != nil || head.Num != num || !r.db.extent.holds(head) {
		return nil, r.db.damaged(fmt.Errorf("version %d: %w", num, codec.ErrMalformed))
	}
	head.Record = record
	return head, nil
}

// TableRow returns the value of a table's row, which is good until the reader
// next moves.
func (r *Reader) TableRow(k []byte) (value []byte, found bool, err error) {
	r.key = append(r.key.in(spaceTables), k...)
	return r.get(r.key)
}
