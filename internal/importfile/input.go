package importfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/premise/premise/internal/wire"
)

const gzipMagic = "\x1f\x8b"

// source remembers a failure of the caller's reader, to tell it from damage to the file.
type source struct {
	reader  io.Reader
	failure error
}

func (s *source) Read(p []byte) (int, error) {
	if s.failure != nil {
		return 0, s.failure
	}
	n, err := s.reader.Read(p)
	if err != io.EOF {
		s.failure = err
	}
	return n, err
}

// An import is held in memory, so a gzipped one must pay for it. Each compressed
// byte buys this much text, and one record, which takes far more than its line.
const (
	bytesPerByte = 200
	freeBytes    = 32 << 20
	freeRecords  = 100_000
)

// counter counts the bytes that are read through it.
type counter struct {
	io.Reader
	count int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

// unpacker is the text of a gzipped file.
type unpacker struct {
	counter
	packed *counter
}

// isBomb reports whether the text so far, which has some records, is more than was paid for.
func (u *unpacker) isBomb(records int) bool {
	return u.count > freeBytes+bytesPerByte*u.packed.count || int64(records) > freeRecords+u.packed.count
}

// decompress returns the text in r, which may be gzipped.
func decompress(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	// A failed Peek fails again at the next Read.
	if head, _ := buffered.Peek(len(gzipMagic)); string(head) != gzipMagic {
		return buffered, nil
	}
	packed := &counter{Reader: buffered}
	text, err := gzip.NewReader(packed)
	if err != nil {
		return nil, damagedGzip(1, err)
	}
	return &unpacker{counter{Reader: text}, packed}, nil
}

func damagedGzip(line int, err error) *Error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return &Error{Line: line, Message: "the gzip data is cut short; copy or compress the file again"}
	}
	return &Error{Line: line, Message: fmt.Sprintf("the gzip data is corrupt (%v); copy or compress the file again", err)}
}

// textStart returns the length of any byte order mark at the head of a file, and
// refuses the wide encodings: JSON starts with an ASCII character, which they pad with zeros.
func textStart(head []byte) (int, error) {
	if bytes.HasPrefix(head, []byte(wire.BOM)) {
		return len(wire.BOM), nil
	}
	first := head[:min(len(head), 2)]
	if string(first) == "\xff\xfe" || string(first) == "\xfe\xff" || bytes.IndexByte(first, 0) >= 0 {
		return 0, &Error{Line: 1, Message: "the file is UTF-16 or UTF-32, or is not text; save it as UTF-8"}
	}
	return 0, nil
}
