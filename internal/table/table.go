// Package table keeps small keyed state that commits change: each change can
// be undone until it is durable, and then becomes a row of the snapshot.
package table

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Journal collects the changes of one transaction.
type Journal struct {
	undo []func()
	Rows []Row
}

// OnUndo registers how to take back a change made outside any table.
func (j *Journal) OnUndo(undo func()) { j.undo = append(j.undo, undo) }

// Undo takes back every change, newest first.
func (j *Journal) Undo() {
	for _, undo := range slices.Backward(j.undo) {
		undo()
	}
}

// Row is a change to one key of one table.
type Row interface {
	// Slot is comparable, and equal for changes to the same key.
	Slot() Slot
	// Encode returns the row's key, and its value or nil if it was deleted.
	Encode() (key, value []byte, err error)
}

// Slot identifies a key of a table.
type Slot struct {
	table string
	key   any
}

// Table is a map whose values are treated as immutable, and stored as JSON.
// Keys reach the snapshot's key space, which erasure cannot clean, so they
// must hold no erasable text.
type Table[K comparable, V any] struct {
	name string
	rows map[K]V
	// OnChange, if set, keeps a derived index in step. It sees every change,
	// undo and load; before or after is nil where there is no row.
	OnChange func(key K, before, after *V)
	// Sound, if set, says whether a loaded value is safe to use.
	Sound func(V) bool
}

// Set knows every table of a store, so that a snapshot can fill them.
type Set struct {
	tables map[string]stored
}

type stored interface {
	load(key, value []byte) error
	all() iter.Seq[Row]
}

// New adds an empty table to a set. The name is part of the format.
func New[K comparable, V any](set *Set, name string) *Table[K, V] {
	t := &Table[K, V]{name: name, rows: map[K]V{}}
	if set.tables == nil {
		set.tables = map[string]stored{}
	}
	set.tables[name] = t
	return t
}

const nameEnd = 0

// Load puts an encoded row back into its table.
func (s *Set) Load(key, value []byte) error {
	end := slices.Index(key, nameEnd)
	if end < 0 || s.tables[string(key[:end])] == nil {
		return fmt.Errorf("row %q belongs to no table", key)
	}
	return s.tables[string(key[:end])].load(key[end+1:], value)
}

// All yields every row of every table, in no order.
func (s *Set) All() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for _, t := range s.tables {
			for row := range t.all() {
				if !yield(row) {
					return
				}
			}
		}
	}
}

// Get returns the value of a key.
func (t *Table[K, V]) Get(key K) (V, bool) {
	value, ok := t.rows[key]
	return value, ok
}

// Len returns the number of rows.
func (t *Table[K, V]) Len() int { return len(t.rows) }

// All yields the rows in no order.
func (t *Table[K, V]) All() iter.Seq2[K, V] { return maps.All(t.rows) }

// Set stores a value.
func (t *Table[K, V]) Set(j *Journal, key K, value V) { t.change(j, key, &value) }

// Delete removes a key.
func (t *Table[K, V]) Delete(j *Journal, key K) { t.change(j, key, nil) }

func (t *Table[K, V]) change(j *Journal, key K, value *V) {
	before := t.store(key, value)
	j.OnUndo(func() { t.store(key, before) })
	j.Rows = append(j.Rows, &row[K, V]{t.name, key, value})
}

func (t *Table[K, V]) store(key K, after *V) (before *V) {
	if value, ok := t.rows[key]; ok {
		before = &value
	}
	if after == nil {
		delete(t.rows, key)
	} else {
		t.rows[key] = *after
	}
	if t.OnChange != nil {
		t.OnChange(key, before, after)
	}
	return before
}

func (t *Table[K, V]) load(encodedKey, encodedValue []byte) error {
	var key K
	var value V
	if err := json.Unmarshal(encodedKey, &key); err != nil {
		return err
	}
	if err := json.Unmarshal(encodedValue, &value); err != nil {
		return err
	}
	if jsontext.Value(encodedValue).Kind() == jsontext.KindNull || t.Sound != nil && !t.Sound(value) {
		return fmt.Errorf("row %s of table %s is malformed", encodedKey, t.name)
	}
	t.store(key, &value)
	return nil
}

func (t *Table[K, V]) all() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for key, value := range t.rows {
			if !yield(&row[K, V]{t.name, key, &value}) {
				return
			}
		}
	}
}

type row[K comparable, V any] struct {
	table string
	key   K
	value *V
}

func (r *row[K, V]) Slot() Slot { return Slot{r.table, r.key} }

func (r *row[K, V]) Encode() (key, value []byte, err error) {
	if key, err = json.Marshal(r.key); err == nil && r.value != nil {
		value, err = json.Marshal(r.value, json.Deterministic(true))
	}
	return slices.Concat([]byte(r.table), []byte{nameEnd}, key), value, err
}

// Snapshot looks up a row by its encoded key.
type Snapshot func(key []byte) (value []byte, found bool, err error)

// GetFrom returns the value that a snapshot has for a key. It does not touch
// the table's rows, so it needs no lock.
func (t *Table[K, V]) GetFrom(snapshot Snapshot, key K) (value V, found bool, err error) {
	encoded, _, err := (&row[K, V]{table: t.name, key: key}).Encode()
	if err == nil {
		encoded, found, err = snapshot(encoded)
	}
	if found {
		err = json.Unmarshal(encoded, &value)
	}
	return value, found, err
}
