package commit

import (
	"crypto/rand"
	"crypto/sha256"

	"github.com/premise/premise/internal/codec"
)

const saltSize = 16

// Text is the erasable part of an operation.
type Text struct {
	// Content is a version's content, a correction's text, a property's value,
	// or the erasable fields of an operation that has a Payload.
	Content    string
	Subject    string
	Scope      string
	Signature  []byte
	Properties []string
}

// Salts hands out random salts, fetched in bulk. The zero value is ready.
type Salts struct {
	pool [64 * saltSize]byte
	left int
}

func (s *Salts) next() []byte {
	if s.left == 0 {
		rand.Read(s.pool[:]) // never fails
		s.left = len(s.pool)
	}
	s.left -= saltSize
	return s.pool[s.left : s.left+saltSize]
}

// Seal appends the text under a fresh salt, and returns the hash of what it
// appended.
func (t *Text) Seal(w *codec.Writer, salts *Salts) Hash {
	start := len(*w)
	w.Raw(salts.next())
	WriteText(w, t)
	return sha256.Sum256((*w)[start:])
}

// WriteText writes a text without a salt.
func WriteText(w *codec.Writer, t *Text) {
	w.Text(t.Content)
	w.Text(t.Subject)
	w.Text(t.Scope)
	w.Bytes(t.Signature)
	w.Count(len(t.Properties))
	for _, property := range t.Properties {
		w.Text(property)
	}
}

// ReadText reads what WriteText wrote. The result does not alias it.
func ReadText(r *codec.Reader) *Text {
	t := &Text{Content: r.Text(), Subject: r.Text(), Scope: r.Text()}
	t.Signature = append(t.Signature, r.Bytes()...)
	t.Properties = codec.ReadList(r, (*codec.Reader).Text)
	return t
}

// DecodeText reads a sealed text. The result does not alias it.
func DecodeText(sealed []byte) (*Text, error) {
	r := codec.NewReader(sealed)
	r.Raw(saltSize)
	t := ReadText(&r)
	return t, r.Done()
}
