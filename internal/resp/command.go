// Package resp is the server's end of a Redis protocol connection, in bounded
// memory and without allocating for a command.
//
// Replies are encoded, and inline commands split, by tidwall/redcon. Arrays are
// framed here: redcon's Reader copies every command and has no size limit, and
// both of its parsers panic on some declared lengths.
package resp

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tidwall/redcon"
)

const (
	// MaxArgs is how many words one command may have.
	MaxArgs = 1 << 17
	// maxInline is small because redcon allocates a line's length for each word in it.
	maxInline = 4 << 10
	maxDigits = 20
)

// After any of these errors the rest of the input cannot be understood.
var (
	ErrMalformed = errors.New("the request is not in the Redis protocol")
	ErrTooLarge  = errors.New("the request is too large")
	ErrBusy      = errors.New("too many large requests are in progress; try again shortly")
)

// parse reads the command at the start of in, appending its words to args. A
// size beyond len(in) means that the command is incomplete, and has at least that many bytes.
func parse(in []byte, args [][]byte, maxSize int) (_ [][]byte, size int, err error) {
	if in[0] != '*' {
		return parseInline(in, args)
	}
	count, size, err := parseLength(in, 0, '*', MaxArgs, "words")
	for ; count > 0 && err == nil && size <= len(in); count-- {
		var length, start int
		length, start, err = parseLength(in, size, '$', maxSize, "bytes")
		if size = start + length + 2; err != nil {
			break
		}
		switch {
		case size > maxSize:
			err = beyond(maxSize, "bytes")
		case start > len(in):
			return args, start, nil
		case size > len(in):
		case in[size-2] != '\r' || in[size-1] != '\n':
			err = fmt.Errorf("%w: a word is longer than its declared length", ErrMalformed)
		default:
			args = append(args, in[start:start+length])
		}
	}
	return args, size, err
}

// parseLength reads a line such as "$12\r\n" at in[at:], and returns where it
// ends: beyond len(in) if it is incomplete.
func parseLength(in []byte, at int, mark byte, limit int, unit string) (length, end int, err error) {
	if at < len(in) && in[at] != mark {
		return 0, 0, fmt.Errorf("%w: expected %q, got %q", ErrMalformed, mark, in[at])
	}
	for i := at + 1; i < len(in); i++ {
		switch c := in[i]; {
		case '0' <= c && c <= '9' && i-at <= maxDigits:
			if length = length*10 + int(c-'0'); length > limit {
				return 0, 0, beyond(limit, unit)
			}
		case c == '\r' && i+1 == len(in):
		case c == '\r' && in[i+1] == '\n' && i > at+1:
			return length, i + 2, nil
		default:
			return 0, 0, fmt.Errorf("%w: %q must be followed by a length and CRLF", ErrMalformed, mark)
		}
	}
	return 0, len(in) + 1, nil
}

// parseInline reads a command as a person types it.
func parseInline(in []byte, args [][]byte) (_ [][]byte, size int, err error) {
	if in[0] == '$' { // redcon would take it for another protocol
		return nil, 0, fmt.Errorf("%w: expected '*', got '$'", ErrMalformed)
	}
	size = bytes.IndexByte(in[:min(len(in), maxInline)], '\n') + 1
	switch {
	case size == 0 && len(in) >= maxInline:
		return nil, 0, beyond(maxInline, "bytes in an inline command")
	case size == 0:
		return args, len(in) + 1, nil
	}
	if _, args, _, _, err = redcon.ReadNextCommand(in[:size], args); err != nil {
		return nil, 0, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return args, size, nil
}

func beyond(limit int, unit string) error {
	return fmt.Errorf("%w: it has more than %d %s; split it, or use import", ErrTooLarge, limit, unit)
}
