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
	reply, err := c.readReply()
	if refusal, ok := errors.AsType[*premise.Error](err); err == nil || ok && refusal.Message != ShuttingDown {
		return reply, err
	}
	return nil, &LostError{Sent: true, Err: errors.New(err.Error())}
}

func (c *Conn) readReply() ([][]byte, error) {
	var reply [][]byte
	for count := 1; len(reply) < count; {
		line, err := c.in.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		text := bytes.TrimRight(line[1:], "\r\n")
		length, _ := strconv.ParseUint(string(text), 10, 31)
		switch line[0] {
		case redcon.Error:
			return nil, decodeError(text)
		case redcon.String:
			reply = append(reply, text)
		case redcon.Array:
			count = max(int(length), 1)
		case redcon.Bulk:
			bulk := make([]byte, length+2)
			if _, err := io.ReadFull(c.in, bulk); err != nil {
				return nil, err
			}
			reply = append(reply, bulk[:length])
		default:
			return nil, fmt.Errorf("unexpected reply %.40q", line)
		}
	}
	return reply, nil
}

func decodeError(line []byte) error {
	_, object, _ := bytes.Cut(line, []byte(" "))
	refusal := new(premise.Error)
	if json.Unmarshal(object, refusal) != nil {
		return fmt.Errorf("unexpected error %.200q", line)
	}
	return refusal
}
