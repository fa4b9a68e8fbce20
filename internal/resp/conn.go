package resp

import (
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"
)

const (
	firstBuffer = 4 << 10
	// ownBuffer is how much input a connection may hold without drawing on the shared budget.
	ownBuffer = 64 << 10
	spillSize = 64 << 10

	// A write that makes no progress for stallAfter is blocked on its client.
	stallAfter = 20 * time.Millisecond
	// patience is how long a client may keep memory in use without sending or reading.
	patience = time.Minute
	linger   = 2 * time.Second
)

// Limits bound the memory of the connections that share them.
type Limits struct {
	Command int // bytes in one command
	Shared  int // bytes of input that all may hold together, beyond a small buffer each

	held atomic.Int64
}

// Conn reads commands and writes replies. It belongs to one goroutine.
type Conn struct {
	// Out is the replies not yet sent. Append to it, then call [Conn.Spill].
	Out []byte

	conn    net.Conn
	limits  *Limits
	in      []byte // read so far; in[next:] is not parsed yet
	next    int
	need    int // the least size of the incomplete command at in[next:]
	args    [][]byte
	backlog [][]byte // read while a write was blocked; it follows in
	err     error    // the first failed write
}

// NewConn takes charge of conn.
func NewConn(conn net.Conn, limits *Limits) *Conn {
	c := &Conn{conn: conn, limits: limits, in: make([]byte, 0, firstBuffer)}
	c.err = conn.SetWriteDeadline(time.Now().Add(stallAfter))
	return c
}

// Next returns the next command that has fully arrived, or nil if there is
// none. Its words are valid until the next call of Next or Fill.
func (c *Conn) Next() ([][]byte, error) {
	for c.err == nil && len(c.in)-c.next >= max(c.need, 1) {
		args, size, err := parse(c.in[c.next:], c.args[:0], c.limits.Command)
		if err != nil {
			return nil, err
		}
		c.args, c.need = args, size
		if size > len(c.in)-c.next {
			break
		}
		c.next, c.need = c.next+size, 0
		if len(args) > 0 {
			return args, nil
		}
	}
	return nil, nil
}

// Fill sends the replies so far and waits for more input.
func (c *Conn) Fill() error {
	if err := c.Flush(); err != nil {
		return err
	}
	if err := c.makeRoom(); err != nil {
		return err
	}
	room := c.in[len(c.in):cap(c.in)]
	if len(c.backlog) > 0 {
		c.in = c.in[:len(c.in)+c.takeBacklog(room)]
		return nil
	}
	if cap(c.in) > ownBuffer {
		_ = c.conn.SetReadDeadline(time.Now().Add(patience)) // the read reports a closed connection
		defer c.clearReadDeadline()
	}
	n, err := c.conn.Read(room)
	c.in = c.in[:len(c.in)+n]
	if n > 0 {
		return nil
	}
	return err
}

func (c *Conn) clearReadDeadline() { _ = c.conn.SetReadDeadline(time.Time{}) }

// makeRoom drops parsed input and sizes the buffer. It grows as bytes arrive,
// never on the strength of a declared length.
func (c *Conn) makeRoom() error {
	rest, size := c.in[c.next:], cap(c.in)
	switch {
	case len(rest) == size:
		size = min(2*size, c.limits.Command+1)
	case size > ownBuffer && len(rest) < ownBuffer:
		size = ownBuffer
	case size < ownBuffer && len(c.in) == size: // a deep pipeline: take more of it at a time
		size *= 2
	}
	if size != cap(c.in) {
		if !c.limits.take(max(size, ownBuffer) - max(cap(c.in), ownBuffer)) {
			return ErrBusy
		}
		c.in, c.args = append(make([]byte, 0, size), rest...), nil
	} else if c.next > 0 {
		c.in = append(c.in[:0], rest...)
	}
	c.next = 0
	return nil
}

// take draws n bytes from the shared budget, or gives them back if n is negative.
func (l *Limits) take(n int) bool {
	if l.held.Add(int64(n)) > int64(l.Shared) && n > 0 {
		l.held.Add(-int64(n))
		return false
	}
	return true
}

// Spill sends the replies so far if they have grown large. A failure is reported by Fill.
func (c *Conn) Spill() {
	if len(c.Out) >= spillSize {
		_ = c.Flush()
	}
}

// Flush sends the replies so far.
func (c *Conn) Flush() error {
	if c.err == nil && len(c.Out) > 0 {
		c.err = c.write(c.Out)
	}
	if c.Out = c.Out[:0]; cap(c.Out) > 4*spillSize {
		c.Out = nil
	}
	return c.err
}

// write leaves its deadline standing between calls, since setting one for every
// reply would cost more than the lookup. So only a second timeout means a stall.
func (c *Conn) write(data []byte) error {
	for range 2 {
		n, err := c.conn.Write(data)
		if err == nil || !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		data = data[n:]
		_ = c.conn.SetWriteDeadline(time.Now().Add(stallAfter))
	}
	return c.writeStalled(data)
}

// Close sends the replies so far and closes the connection.
func (c *Conn) Close() {
	_ = c.Flush()
	_ = c.conn.Close()
	c.limits.take(ownBuffer - max(cap(c.in), ownBuffer) - len(c.backlog)*backlogChunk)
	c.in, c.backlog = nil, nil
}

// Discard sends the replies so far, and ignores input for a moment. A client
// that is still sending a refused request would otherwise see a broken pipe
// in place of the refusal.
func (c *Conn) Discard() {
	if c.Flush() != nil {
		return
	}
	if half, ok := c.conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
	_ = c.conn.SetReadDeadline(time.Now().Add(linger))
	_, _ = io.Copy(io.Discard, c.conn)
}
