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

// decompress returns the text in r, which may be gzipped.
func decompress(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	// A failed Peek fails again at the next Read.
	if head, _ := buffered.Peek(len(gzipMagic)); string(head) != gzipMagic {
		return buffered, nil
	}
	text, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, damagedGzip(1, err)
	}
	return text, nil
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
