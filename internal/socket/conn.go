package socket

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/redcon"

	"github.com/premise/premise"
)

// ShuttingDown is the message of a call that a server's shutdown cancelled.
const ShuttingDown = "the server is shutting down; connect again"

// The server answers STREAM and NEXT with one of these and a payload.
const (
	EventInput    = "input"    // send bytes with the next NEXT; none ends the input
	EventOutput   = "output"   // the payload is more output
	EventProgress = "progress" // the payload is a progress object
	EventDone     = "done"     // the payload is the reply
)

// LostError reports a connection that broke. It cannot be used again.
type LostError struct {
	Sent bool // if not, the command certainly did not run
	Err  error
}

func (e *LostError) Error() string {
	return "lost the connection to the store's server: " + e.Err.Error()
}

func (e *LostError) Unwrap() error { return e.Err }

// Conn sends one command at a time.
type Conn struct {
	conn net.Conn
	in   *bufio.Reader
}

// Dial connects to dir's socket.
func Dial(ctx context.Context, dir string) (*Conn, error) {
	return withAddress(dir, func(address string) (*Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", address)
		if err != nil {
			return nil, err
		}
		return &Conn{conn, bufio.NewReader(conn)}, nil
	})
}

// Close closes the connection.
func (c *Conn) Close() { _ = c.conn.Close() }

// Do sends a command and returns the strings of its reply: at least one. An
// error is the server's [*premise.Error] or a [*LostError].
func (c *Conn) Do(ctx context.Context, words ...[]byte) ([][]byte, error) {
	defer context.AfterFunc(ctx, c.Close)()
	command := redcon.AppendArray(make([]byte, 0, 256), len(words))
	for _, word := range words {
		command = redcon.AppendBulk(command, word)
	}
	if _, err := c.conn.Write(command); err != nil {
		return nil, &LostError{Err: err}
	}
	reply, err := readReply(c.in)
	if refusal, ok := errors.AsType[*premise.Error](err); err == nil || ok && refusal.Message != ShuttingDown {
		return reply, err
	}
	return nil, &LostError{Sent: true, Err: errors.New(err.Error())}
}

// readReply reads a string, an array of strings or an error.
func readReply(in *bufio.Reader) ([][]byte, error) {
	var reply [][]byte
	for count, first := 1, true; len(reply) < count; first = false {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		text := bytes.TrimRight(line[1:], "\r\n")
		switch length, notLength := strconv.ParseUint(string(text), 10, 31); {
		case line[0] == redcon.Error && first:
			return nil, decodeError(text)
		case line[0] == redcon.String:
			reply = append(reply, text)
		case line[0] == redcon.Array && first && notLength == nil && length > 0:
			count = int(length)
		case line[0] == redcon.Bulk && notLength == nil:
			bulk, err := readBulk(in, int(length))
			if err != nil {
				return nil, err
			}
			reply = append(reply, bulk)
		default:
			return nil, fmt.Errorf("unexpected reply %.40q", line)
		}
	}
	return reply, nil
}

// readBulk allocates once for an ordinary reply. Past trustedLength it takes
// memory only as bytes arrive.
func readBulk(in *bufio.Reader, length int) ([]byte, error) {
	const trustedLength = 4 << 20
	bulk := []byte{}
	for have := 0; have < length; have = len(bulk) {
		bulk = append(bulk, make([]byte, min(length-have, max(have, trustedLength)))...)
		if _, err := io.ReadFull(in, bulk[have:]); err != nil {
			return nil, err
		}
	}
	end, err := in.ReadSlice('\n')
	if err == nil && string(end) != "\r\n" {
		err = errors.New("a reply is longer than its declared length")
	}
	return bulk, err
}

func decodeError(line []byte) error {
	_, object, _ := bytes.Cut(line, []byte(" "))
	refusal := new(premise.Error)
	if json.Unmarshal(object, refusal) != nil || refusal.Code == "" {
		return fmt.Errorf("unexpected error %.200q", line)
	}
	return refusal
}
