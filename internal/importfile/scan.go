package importfile

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/internal/wire"
)

const (
	textBlock = 64 << 10 // bytes
	listBlock = 4 << 10  // strings
)

// scanner is a shortcut past [decode] for ordinary records: it uses no reflection,
// and packs strings and lists into shared blocks. It never refuses a record. It
// gives up on whatever is wrong or rare, and FuzzScanner holds it to decode's answer on the rest.
type scanner struct {
	rest     []byte
	unquoted []byte   // scratch
	items    []string // scratch
	text     strings.Builder
	lists    []string
}

// scan reports whether it decoded all of text into put.
func (s *scanner) scan(text []byte, put *Put) bool {
	s.rest = text
	if !s.take('{') {
		return false
	}
	var seen uint
	for more := true; more; more = s.take(',') {
		name, ok := s.quoted()
		if !ok || !s.take(':') {
			return false
		}
		bit, ok := s.field(name, put)
		if !ok || seen&(1<<bit) != 0 {
			return false
		}
		seen |= 1 << bit
	}
	return s.take('}') && blanks(s.rest) == len(s.rest)
}

// field reads the value of the named field, and returns a number unique to that field.
func (s *scanner) field(name []byte, put *Put) (bit uint, ok bool) {
	switch string(name) {
	case "id":
		return 0, s.string(&put.ID) || s.word("null")
	case "lane":
		return 1, s.string(&put.Lane) || s.word("null")
	case "content":
		return 2, s.string(&put.Content)
	case "scope":
		return 3, s.string((*string)(&put.Scope)) && put.Scope != ""
	case "subject":
		return 4, s.string(&put.Subject) || s.word("null")
	case "authority":
		return 5, s.string(&put.Authority) || s.word("null")
	case "source":
		return 6, s.string(&put.Source) || s.word("null")
	case "cites":
		return 7, s.word("null") || s.list((*[]string)(&put.Cites))
	case "adjusts":
		return 8, s.word("null") || s.list((*[]string)(&put.Adjusts))
	case "properties":
		return 9, s.word("null") || s.properties(put)
	case "expires_at":
		return 10, s.word("null") || s.expiry(put)
	case "latest":
		put.Latest = s.word("true")
		return 11, put.Latest || s.word("false")
	}
	return 0, false
}

func (s *scanner) properties(put *Put) bool {
	ok := s.list((*[]string)(&put.Properties))
	for _, property := range put.Properties {
		ok = ok && wire.IsProperty(property)
	}
	return ok
}

func (s *scanner) expiry(put *Put) bool {
	text, ok := s.quoted()
	if !ok {
		return false
	}
	var err error
	put.ExpiresAt, err = wire.ParseTime(string(text))
	return err == nil
}

func (s *scanner) list(into *[]string) bool {
	if !s.take('[') {
		return false
	}
	s.items = s.items[:0]
	for !s.take(']') {
		var item string
		if len(s.items) == wire.MaxItems || len(s.items) > 0 && !s.take(',') || !s.string(&item) {
			return false
		}
		s.items = append(s.items, item)
	}
	n := len(s.items)
	if len(s.lists) <= n {
		s.lists = make([]string, max(n, listBlock))
	}
	*into, s.lists = s.lists[:n:n], s.lists[n:]
	copy(*into, s.items)
	return true
}

func (s *scanner) string(into *string) bool {
	value, ok := s.quoted()
	if !ok {
		return false
	}
	if s.text.Cap()-s.text.Len() < len(value) {
		s.text.Reset()
		s.text.Grow(max(len(value), textBlock))
	}
	start := s.text.Len()
	s.text.Write(value)
	*into = s.text.String()[start:]
	return true
}

// quoted reads a string, which lasts until the next call. If it fails, it has read only blanks.
func (s *scanner) quoted() ([]byte, bool) {
	if !s.at('"') {
		return nil, false
	}
	text := s.rest
	if end := 1 + plainBytes(text[1:]); end < len(text) && text[end] == '"' {
		s.rest = text[end+1:]
		return text[1:end], true
	}
	end := closingQuote(text, 0)
	if end < 0 {
		return nil, false
	}
	var err error
	if s.unquoted, err = jsontext.AppendUnquote(s.unquoted[:0], text[:end+1]); err != nil {
		return nil, false
	}
	s.rest = text[end+1:]
	return s.unquoted, true
}

// plainBytes counts the leading bytes that stand for themselves in a JSON string:
// ASCII but for quotes, backslashes and control codes.
func plainBytes(text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(text); i += 8 {
		// Each term sets the high bit of a byte that is special. A borrow can
		// mark later bytes too, but never an earlier one.
		w := binary.LittleEndian.Uint64(text[i:])
		if special := (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & highs; special != 0 {
			return i + bits.TrailingZeros64(special)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] < 0x80 && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

// at skips blanks and reports whether c comes next.
func (s *scanner) at(c byte) bool {
	s.rest = s.rest[blanks(s.rest):]
	return len(s.rest) > 0 && s.rest[0] == c
}

func (s *scanner) take(c byte) (found bool) {
	if found = s.at(c); found {
		s.rest = s.rest[1:]
	}
	return found
}

func (s *scanner) word(w string) (found bool) {
	if found = s.at(w[0]) && len(s.rest) >= len(w) && string(s.rest[:len(w)]) == w; found {
		s.rest = s.rest[len(w):]
	}
	return found
}
