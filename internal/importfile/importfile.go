// Package importfile reads a file of records to import: JSON Lines or one JSON
// array of put requests, or a memory file of the MCP reference server, each with
// or without gzip. It checks the form of the file; admission is left to the store.
package importfile

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/premise/premise/internal/wire"
)

// DefaultMaxLine is the limit used when [Options.MaxLine] is zero.
const DefaultMaxLine = 16 << 20

// Options adjust [Read]. The zero value is ready to use.
type Options struct {
	// IgnoreFields names top-level fields to drop from every record.
	IgnoreFields []string
	// Progress is called now and then, on the goroutine that called Read, with
	// the number of non-blank lines or array elements read so far.
	Progress func(lines int)
	// MaxLine bounds, in bytes, a line, an array element and a run of blanks.
	MaxLine int
}

// Put is one record to import. The puts of a file share backing memory, so copy
// any string that outlives the import.
type Put struct {
	Line       int             `json:"-"` // where the record starts, counted from 1
	ID         string          `json:"id"`
	Lane       string          `json:"lane"`
	Content    string          `json:"content"`
	Scope      wire.Scope      `json:"scope"`
	Subject    string          `json:"subject"`
	Authority  string          `json:"authority"`
	Source     string          `json:"source"`
	Cites      wire.IDs        `json:"cites"`
	Adjusts    wire.IDs        `json:"adjusts"`
	Properties wire.Properties `json:"properties"`
	ExpiresAt  time.Time       `json:"expires_at"`
	Signature  *Signature      `json:"signature"`
	Latest     bool            `json:"latest"`
}

// Signature is a tool's signature over a record, and the key that made it.
type Signature struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// File is the records of a file that was read to its end without a fault.
type File struct {
	parts [][]Put
}

// Len returns the number of records.
func (f *File) Len() int {
	n := 0
	for _, part := range f.parts {
		n += len(part)
	}
	return n
}

// Puts yields the records in file order. The pointers stay valid, and are the same on every pass.
func (f *File) Puts() iter.Seq[*Put] {
	return func(yield func(*Put) bool) {
		for _, part := range f.parts {
			for i := range part {
				if !yield(&part[i]) {
					return
				}
			}
		}
	}
}

// Error is the earliest fault in a file.
type Error struct {
	Line     int
	Field    string // empty if the fault is in no one field
	Message  string // names the field, but not the line
	TooLarge bool   // a limit was passed
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Read reads all of r. A fault in the file is an [*Error]; a failure of r itself is returned as it is.
func Read(r io.Reader, opts Options) (*File, error) {
	opts.MaxLine = cmp.Or(max(opts.MaxLine, 0), DefaultMaxLine)
	if opts.Progress == nil {
		opts.Progress = func(int) {}
	}
	in := &source{reader: r}
	file, err := read(in, opts)
	if err != nil && in.failure != nil {
		return nil, in.failure
	}
	return file, err
}

func read(in io.Reader, opts Options) (*File, error) {
	records, err := newSplitter(in, opts.MaxLine)
	if err != nil {
		return nil, err
	}
	if records.next() && isMemoryItem(records.record.text) {
		return readMemory(records, opts)
	}
	return readPuts(records, opts)
}
