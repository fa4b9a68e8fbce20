package history

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
)

// Reader sees the history as it was at one moment. It pins files, and so holds
// up an erasure, for as long as it is open.
type Reader struct {
	db *DB
	// iter is the iterator that moved last. whole ranges over every key.
	iter, whole *pebble.Iterator
	// spaces has iterators that each stay within one key space, and so near the
	// keys that they last found.
	spaces   ['z' - 'a' + 1]*pebble.Iterator
	key      key
	last     *Stored
	peeked   peeked
	excerpt  peeked
	versions headDecoder
	query    *queryFacts // nil unless the reader serves queries
	faulted  bool
}

// Read calls read with a reader. It must not call Read itself.
func (d *DB) Read(read func(*Reader) error) (err error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	r, err := d.newReader()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, r.close()) }()
	return read(r)
}

func (d *DB) newReader() (*Reader, error) {
	if d.pebble == nil {
		return nil, ErrClosed
	}
	iter, err := d.pebble.NewIter(nil)
	if err != nil {
		return nil, d.explain(err)
	}
	return &Reader{db: d, iter: iter, whole: iter, key: make(key, 0, 32)}, nil
}

// enter makes iter the iterator for a key space. One of its own repays opening
// only for the commits, or in a reader that is used again.
func (r *Reader) enter(space byte) (err error) {
	if r.query == nil && space != spaceCommits {
		r.iter = r.whole
		return nil
	}
	iter := &r.spaces[space-'a']
	if *iter == nil {
		bounds := &pebble.IterOptions{LowerBound: []byte{space}, UpperBound: []byte{space + 1}}
		if *iter, err = r.whole.Clone(pebble.CloneOptions{IterOptions: bounds}); err != nil {
			return r.db.explain(err)
		}
	}
	r.iter = *iter
	return nil
}

func (r *Reader) close() error {
	err := r.whole.Close()
	for _, iter := range r.spaces {
		if iter != nil {
			err = cmp.Or(err, iter.Close())
		}
	}
	return r.db.explain(err)
}

func (r *Reader) err() error {
	if err := r.iter.Error(); err != nil {
		r.faulted = true
		return r.db.explain(err)
	}
	return nil
}

// Damaged reports something that was read from the history and makes no sense.
func (r *Reader) Damaged(err error) error { return r.db.damaged(err) }

// get returns a value that is good until the reader next moves.
func (r *Reader) get(k key) (value []byte, found bool, err error) {
	if err := r.enter(k[0]); err != nil {
		return nil, false, err
	}
	if r.iter.SeekGE(k) && bytes.Equal(r.iter.Key(), k) {
		return r.iter.Value(), true, nil
	}
	return nil, false, r.err()
}

// scan visits the keys from first on that have a prefix. visit must not move
// the reader.
func (r *Reader) scan(prefix, first key, visit func(k key, value []byte) (more bool, err error)) error {
	if err := r.enter(prefix[0]); err != nil {
		return err
	}
	for ok := r.iter.SeekGE(first); ok && bytes.HasPrefix(r.iter.Key(), prefix); ok = r.iter.Next() {
		if more, err := visit(r.iter.Key(), r.iter.Value()); !more || err != nil {
			return err
		}
	}
	return r.err()
}

// scanBack is scan for the keys below a bound, highest first.
func (r *Reader) scanBack(prefix, bound key, visit func(k key, value []byte) (more bool, err error)) error {
	if err := r.enter(prefix[0]); err != nil {
		return err
	}
	for ok := r.iter.SeekLT(bound); ok && bytes.HasPrefix(r.iter.Key(), prefix); ok = r.iter.Prev() {
		if more, err := visit(r.iter.Key(), r.iter.Value()); !more || err != nil {
			return err
		}
	}
	return r.err()
}

// missing explains why something that must exist was not found: by the read's
// error if there was one, and otherwise as damage.
func (r *Reader) missing(readErr, what error) error {
	if readErr != nil {
		return readErr
	}
	return r.db.damaged(what)
}

// decoded reports a value that was not read exactly to its end as damage.
func (r *Reader) decoded(in *codec.Reader) error {
	if err := in.Done(); err != nil {
		return r.missing(r.err(), fmt.Errorf("key %x: %w", r.iter.Key(), err))
	}
	return nil
}

// Retired returns a replaced version, without its text or its record's notes.
func (r *Reader) Retired(g *index.Graph, num uint32) (*index.Head, error) {
	r.key = r.key.in(spaceRetired).u32(num)
	value, found, err := r.get(r.key)
	if !found {
		return nil, r.missing(err, fmt.Errorf("version %d is missing", num))
	}
	head, err := r.decodeVersion(value, g.Owner(num), num)
	if err == nil && head.Death() == nil {
		return nil, r.db.damaged(fmt.Errorf("version %d: %w", num, codec.ErrMalformed))
	}
	return head, err
}
