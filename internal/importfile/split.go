package importfile

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

const windowSize = 256 << 10

// record is the undecoded text of one line or array element.
type record struct {
	text    []byte
	line    int
	element int // counted from 1 in an array, otherwise 0
}

// splitter cuts a stream into records without decoding them, and holds at most
// about twice maxLine bytes of it.
type splitter struct {
	record record // the current one; its text lasts until the next call of next
	count  int    // records so far
	done   bool   // there is no current record
	err    error  // why, unless the file simply ended

	in      io.Reader
	inErr   error // what ended in
	buffer  []byte
	window  []byte // the unread part of buffer
	line    int    // of the window's first byte
	maxLine int
	inArray bool
}

func newSplitter(in io.Reader, maxLine int) (*splitter, error) {
	text, err := decompress(in)
	if err != nil {
		return nil, err
	}
	s := &splitter{in: text, buffer: make([]byte, windowSize), line: 1, maxLine: maxLine}
	s.fill()
	start, err := textStart(s.window)
	if err != nil {
		return nil, err
	}
	s.window = s.window[start:]
	s.inArray = s.skipBlanks() && s.take('[')
	return s, nil
}

// next moves to the next record, and reports whether there is one.
func (s *splitter) next() bool {
	if s.inArray {
		s.done = !s.nextElement()
	} else {
		s.done = !s.skipBlanks() || !s.cut(lineEnd)
	}
	return !s.done
}

func (s *splitter) nextElement() bool {
	const unclosed = "the array has no closing ]; the file may be cut short"
	switch {
	case !s.skipBlanks():
		return s.refuse(unclosed)
	case s.take(']'):
		return s.skipBlanks() && s.refuse("more text follows the array; give one array, or one object a line")
	case s.count > 0 && !s.take(','):
		return s.refuse("expected a comma or ] after an array element")
	case !s.skipBlanks():
		return s.refuse(unclosed)
	case s.window[0] == ']':
		return s.refuse("remove the comma before the closing ]")
	case s.window[0] != '{':
		return s.refuse(fmt.Sprintf("array element %d is not a JSON object", s.count+1))
	case !s.cut(objectEnd):
		return false
	}
	s.record.element = s.count
	return true
}

// cut makes a record of the window's start. end gives its length, or -1 if it needs more text.
func (s *splitter) cut(end func([]byte) int) bool {
	n := end(s.window)
	// The spare byte is for the CR of a CRLF.
	for n < 0 && len(s.window)-1 <= s.maxLine && s.fill() {
		n = end(s.window)
	}
	if n < 0 {
		n = len(s.window) // too long, or the last; the decoder explains an unfinished one
	}
	text := bytes.TrimSuffix(s.window[:n], []byte("\r"))
	if len(text) > s.maxLine {
		return s.tooLarge(s.line, "the record is longer than %d bytes; split it, or look for a missing line break, quote or brace")
	}
	s.record = record{text: text, line: s.line}
	s.count++
	s.line += bytes.Count(text, []byte("\n"))
	s.window = s.window[n:]
	return s.err == nil
}

// skipBlanks reports whether any text follows the blanks.
func (s *splitter) skipBlanks() bool {
	line := s.line
	for skipped := 0; s.err == nil; {
		n := blanks(s.window)
		s.line += bytes.Count(s.window[:n], []byte("\n"))
		s.window = s.window[n:]
		if skipped += n; skipped > s.maxLine {
			return s.tooLarge(line, "more than %d bytes of blanks follow; remove them")
		}
		if len(s.window) > 0 || !s.fill() {
			return len(s.window) > 0
		}
	}
	return false
}

func (s *splitter) take(c byte) (found bool) {
	if found = s.window[0] == c; found {
		s.window = s.window[1:]
	}
	return found
}

// fill extends the window, and reports whether it grew. It reads until the
// buffer is full, so that a long record is rescanned only when the buffer doubles.
func (s *splitter) fill() bool {
	if text, gzipped := s.in.(*unpacker); gzipped && text.isBomb(s.count) && s.err == nil {
		s.err = &Error{Line: s.line, Message: "the gzip data unpacks to far more than any ordinary file of its size; if you trust it, unpack it first", TooLarge: true}
		return false
	}
	kept := len(s.window)
	if s.inErr == nil {
		if kept == len(s.buffer) {
			size := kept + min(kept, max(s.maxLine-kept, 0)+windowSize)
			s.buffer = slices.Grow(s.buffer, size-kept)[:size]
		}
		filled := copy(s.buffer, s.window)
		for filled < len(s.buffer) && s.inErr == nil {
			var n int
			n, s.inErr = s.in.Read(s.buffer[filled:])
			filled += n
		}
		s.window = s.buffer[:filled]
	}
	grew := len(s.window) > kept
	if !grew && s.inErr != io.EOF && s.err == nil { //nolint:errorlint // only a bare io.EOF is a clean end
		s.err = damagedGzip(s.line, s.inErr)
	}
	return grew
}

// refuse records a fault, unless an earlier one explains it, and returns false.
func (s *splitter) refuse(message string) bool {
	if s.err == nil {
		s.err = &Error{Line: s.line, Message: message}
	}
	return false
}

func (s *splitter) tooLarge(line int, format string) bool {
	s.err = &Error{Line: line, Message: fmt.Sprintf(format, s.maxLine), TooLarge: true}
	return false
}

// blanks counts the JSON white space that starts text.
func blanks(text []byte) int {
	for i, c := range text {
		if c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return i
		}
	}
	return len(text)
}

// lineEnd finds the end of a line, or of an indented object (as jq prints them)
// if the line holds only its opening brace.
func lineEnd(text []byte) int {
	n := bytes.IndexByte(text, '\n')
	if n > 0 && text[0] == '{' && blanks(text[1:n]) == n-1 {
		return objectEnd(text)
	}
	return n
}

// objectEnd finds the end of the object that starts text, by matching braces.
func objectEnd(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i + 1
			}
		case '"':
			if i = closingQuote(text, i); i < 0 {
				return -1
			}
		}
	}
	return -1
}

// closingQuote finds the quote that matches the one at text[open], or returns -1.
func closingQuote(text []byte, open int) int {
	for i := open; ; {
		n := bytes.IndexByte(text[i+1:], '"')
		if n < 0 {
			return -1
		}
		i += n + 1
		escapes := 0
		for text[i-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return i
		}
	}
}
