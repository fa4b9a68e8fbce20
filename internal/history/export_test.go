package history

import (
	"bytes"

	"github.com/cockroachdb/pebble/v2"
)

// Rows returns every key and its value, in order.
func (d *DB) Rows() (rows [][2][]byte, err error) {
	iter, err := d.pebble.NewIter(nil)
	if err != nil {
		return nil, err
	}
	for ok := iter.First(); ok; ok = iter.Next() {
		rows = append(rows, [2][]byte{bytes.Clone(iter.Key()), bytes.Clone(iter.Value())})
	}
	return rows, iter.Close()
}

// SetRow changes a value, beneath Pebble's checksums.
func (d *DB) SetRow(key, value []byte) error {
	defer d.DropReaders()
	return d.pebble.Set(key, value, pebble.NoSync)
}

// HeadRows counts the rows that a start steps over to read the heads.
func (d *DB) HeadRows() (rows int, err error) {
	iter, err := d.pebble.NewIter(&pebble.IterOptions{LowerBound: key{spaceHeads}, UpperBound: key{spaceHeads + 1}})
	if err != nil {
		return 0, err
	}
	for ok := iter.First(); ok; ok = iter.Next() {
	}
	return int(iter.Stats().InternalStats.PointCount), iter.Close()
}
