// Package bundle writes and reads an engine's whole log as one stream.
//
//	bundle   magic  zstd(header  (item | filler)...  trailer)
//	frame    kind:1  length  body
//	header   origin  token-key:16  has-text:1
//	item     time  ends-unit:1  entry
//	filler   random bytes
//	trailer  a signed checkpoint, whose digest covers the header and the items
//
// A reader refuses a bundle that unpacks to far more than it has taken in,
// before it spends the memory. A writer adds filler where a log is repetitive
// enough to look like that, so every bundle that was written can be read.
package bundle

import (
	"bytes"
	"fmt"

	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

// Magic starts every bundle, and ends with the format's version.
const Magic = signature + " bundle 1\n"

const signature = "\x89premise"

// Starts reports whether a file begins as a bundle of any version does.
func Starts(file []byte) bool { return bytes.HasPrefix(file, []byte(signature)) }

// Header says whose log a bundle holds.
type Header struct {
	Origin string
	// TokenKey made the tokens of the engine's own streams. The key of any other
	// stream is beside its first commit.
	TokenKey commit.TokenKey
	HasText  bool
}

// Item is a commit with its place in an atomic change.
type Item struct {
	commit.Entry
	// Time is when the recording engine made the change.
	Time     int64
	EndsUnit bool
}

// Append appends the item. Items can be read back to back.
func (i *Item) Append(w *codec.Writer) {
	w.Int(i.Time)
	w.Bool(i.EndsUnit)
	i.Entry.Append(w)
}

// ReadItem reads one item, which aliases the reader's input.
func ReadItem(r *codec.Reader) Item {
	return Item{Time: r.Int(), EndsUnit: r.Bool(), Entry: commit.ReadEntry(r)}
}

// Check decodes the item's operations, and checks its texts against them.
func (i *Item) Check() error {
	if _, _, err := i.Open(); err != nil {
		return damaged(err)
	}
	return nil
}

// Error reports bytes that are not a sound bundle.
type Error struct {
	Reason   string
	TooLarge bool
}

func (e *Error) Error() string { return "the bundle " + e.Reason }

func damaged(cause any) *Error { return &Error{Reason: fmt.Sprintf("is damaged: %v", cause)} }

const (
	frameHeader = 1 + iota
	frameItem
	frameFiller
	frameTrailer
)

const (
	maxFrame   = 64 << 20
	windowSize = 1 << 20

	// Each compressed byte pays for this many plain bytes, or this many events:
	// a few bytes of bitmap can stand for millions.
	bytesPerByte  = 100
	eventsPerByte = 4
	freeBytes     = 16 << 10
)

// owed returns how many compressed bytes must come before so much content.
func owed(plain, events uint64) uint64 {
	return max(plain/bytesPerByte, events/eventsPerByte, freeBytes) - freeBytes
}
