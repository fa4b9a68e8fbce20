package commit

import (
	"crypto/sha256"
	"fmt"

	"github.com/premise/premise/internal/codec"
)

// Entry is a commit as one engine's log holds it.
type Entry struct {
	Commit []byte
	// Texts holds each operation's sealed text by position: empty where there
	// is none, or none any longer. The slice may stop short.
	Texts [][]byte
	// Foreign marks a commit that was received, not written here.
	Foreign bool
	// Withheld has bit i set if operation i arrived without its text. Replay
	// needs that to tell a text that never came from one erased since.
	Withheld uint64
	// Key is the token key of a foreign stream, beside its first commit.
	Key *TokenKey
}

const (
	entryForeign = 1 << iota
	entryHasKey
)

// Append appends the entry. Entries can be read back to back.
func (e *Entry) Append(w *codec.Writer) {
	var flags byte
	if e.Foreign {
		flags |= entryForeign
	}
	if e.Key != nil {
		flags |= entryHasKey
	}
	w.Byte(flags)
	w.Uint(e.Withheld)
	if e.Key != nil {
		w.Raw(e.Key[:])
	}
	w.Bytes(e.Commit)
	w.Count(len(e.Texts))
	for _, text := range e.Texts {
		w.Bytes(text)
	}
}

// ReadEntry reads one entry, which aliases the reader's input.
func ReadEntry(r *codec.Reader) Entry {
	flags := r.Byte()
	e := Entry{Foreign: flags&entryForeign != 0, Withheld: r.Uint()}
	if flags&entryHasKey != 0 {
		e.Key = new(TokenKey)
		r.Fill(e.Key[:])
	}
	e.Commit = r.Bytes()
	count := r.Count()
	if r.Require(flags <= entryForeign|entryHasKey && count <= MaxOps); r.Err() == nil && count > 0 {
		e.Texts = make([][]byte, count)
	}
	for i := range e.Texts {
		e.Texts[i] = r.Bytes()
	}
	return e
}

// Size returns the length of the commit and its texts.
func (e *Entry) Size() int {
	size := len(e.Commit)
	for _, text := range e.Texts {
		size += len(text)
	}
	return size
}

// Text returns the sealed text of operation i, or nil.
func (e *Entry) Text(i int) []byte {
	if i >= len(e.Texts) || len(e.Texts[i]) == 0 {
		return nil
	}
	return e.Texts[i]
}

// Open decodes the whole entry, and attaches to each operation its text once
// that has been checked against the hash in the commit.
func (e *Entry) Open() (*Commit, []Op, error) {
	c, err := Decode(e.Commit)
	if err != nil {
		return nil, nil, err
	}
	ops, err := c.Ops()
	for i := 0; err == nil && i < len(ops); i++ {
		if sealed := e.Text(i); sealed != nil {
			err = ops[i].attach(sealed)
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("commit %s: %w", c.ID.Name(EventPrefix), err)
	}
	return c, ops, nil
}

func (op *Op) attach(sealed []byte) (err error) {
	if sha256.Sum256(sealed) != op.TextHash {
		return fmt.Errorf("the text of %q does not match its hash", op.ID)
	}
	if op.Text, err = DecodeText(sealed); err != nil {
		return err
	}
	if op.Kind.IsVersion() && (op.Text.Content == "" || len(op.Text.Content) > MaxContent) {
		return fmt.Errorf("the content of %q is empty or too large", op.ID)
	}
	return nil
}

// Keyed returns an entry of an engine's log as another engine needs it: the
// first commit of one of that engine's own streams comes with its token key.
func (e Entry) Keyed(own TokenKey) Entry {
	header := codec.NewReader(e.Commit)
	header.Byte()
	if !e.Foreign && ReadEventID(&header).N == 0 {
		e.Key = new(own)
	}
	return e
}
