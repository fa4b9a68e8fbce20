// Package codec reads and writes the fields that Premise's binary formats are
// made of: varints, fixed-width bytes and length-prefixed strings.
package codec

import (
	"encoding/binary"
	"errors"
	"math"
)

// ErrMalformed reports bytes that no encoder of ours wrote.
var ErrMalformed = errors.New("malformed encoding")

// Writer appends fields to a byte slice.
type Writer []byte

func (w *Writer) Byte(b byte)      { *w = append(*w, b) }
func (w *Writer) Uint(n uint64)    { *w = binary.AppendUvarint(*w, n) }
func (w *Writer) Uint32(n uint32)  { w.Uint(uint64(n)) }
func (w *Writer) Int(n int64)      { *w = binary.AppendVarint(*w, n) }
func (w *Writer) Fixed64(n uint64) { *w = binary.BigEndian.AppendUint64(*w, n) }
func (w *Writer) Raw(b []byte)     { *w = append(*w, b...) }
func (w *Writer) Count(n int)      { w.Uint(uint64(n)) }

func (w *Writer) Bytes(b []byte) {
	w.Count(len(b))
	w.Raw(b)
}

func (w *Writer) Text(s string) {
	w.Count(len(s))
	*w = append(*w, s...)
}

// Bool writes b and returns it, so that it can guard an optional field.
func (w *Writer) Bool(b bool) bool {
	if b {
		w.Byte(1)
	} else {
		w.Byte(0)
	}
	return b
}

// Reader consumes fields. After the first fault every field is zero, so a
// decoder checks once, at its end.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader reads from data, which the results of Raw and Bytes alias.
func NewReader(data []byte) Reader { return Reader{rest: data} }

// Require fails the reader unless ok.
func (r *Reader) Require(ok bool) {
	if !ok {
		r.rest, r.failed = nil, true
	}
}

// More reports whether any bytes remain.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Rest returns the bytes that remain, without consuming them.
func (r *Reader) Rest() []byte { return r.rest }

// Err reports whether any field so far was malformed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// Done is Err, and also fails if bytes remain.
func (r *Reader) Done() error {
	r.Require(!r.More())
	return r.Err()
}

func (r *Reader) Uint() uint64 {
	if len(r.rest) > 0 && r.rest[0] < 0x80 {
		return uint64(r.Byte())
	}
	n, size := binary.Uvarint(r.rest)
	r.Require(size > 0)
	r.rest = r.rest[max(size, 0):]
	return n
}

func (r *Reader) Uint32() uint32 {
	n := r.Uint()
	r.Require(n <= math.MaxUint32)
	return uint32(n)
}

func (r *Reader) Int() int64 {
	zigzag := r.Uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Count reads the length of a list. No item is shorter than a byte, so a
// forged length cannot ask for more items than the input has bytes.
func (r *Reader) Count() int {
	n := r.Uint()
	if r.Require(n <= uint64(len(r.rest))); r.failed {
		return 0
	}
	return int(n)
}

// Raw reads n bytes, or returns nil if there are fewer.
func (r *Reader) Raw(n int) []byte {
	if r.Require(n <= len(r.rest)); r.failed {
		return nil
	}
	field := r.rest[:n:n]
	r.rest = r.rest[n:]
	return field
}

func (r *Reader) Byte() byte {
	if len(r.rest) == 0 {
		r.failed = true
		return 0
	}
	b := r.rest[0]
	r.rest = r.rest[1:]
	return b
}

func (r *Reader) Fixed64() uint64 {
	var field [8]byte
	r.Fill(field[:])
	return binary.BigEndian.Uint64(field[:])
}

// Fill reads len(into) bytes.
func (r *Reader) Fill(into []byte) { copy(into, r.Raw(len(into))) }

func (r *Reader) Bool() bool    { return r.Byte() != 0 }
func (r *Reader) Bytes() []byte { return r.Raw(r.Count()) }
func (r *Reader) Text() string  { return string(r.Bytes()) }

// TextLike is Text, but allocates nothing if the field equals likely.
func (r *Reader) TextLike(likely string) string {
	if field := r.Bytes(); string(field) != likely {
		return string(field)
	}
	return likely
}

// WriteList writes a count and then each item.
func WriteList[T any](w *Writer, items []T, write func(*Writer, T)) {
	w.Count(len(items))
	for _, item := range items {
		write(w, item)
	}
}

// ReadList reads what WriteList wrote. An empty list is nil.
func ReadList[T any](r *Reader, read func(*Reader) T) []T {
	var items []T
	for n := r.Count(); n > 0 && !r.failed; n-- {
		items = append(items, read(r))
	}
	return items
}
