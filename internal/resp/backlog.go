package resp

import (
	"io"
	"slices"
	"time"
)

const backlogChunk = 32 << 10

// writeStalled writes to a client that is not reading. Many clients send a whole
// pipeline before they read any reply, so input is set aside meanwhile, up to a
// limit; otherwise each side would wait for the other.
func (c *Conn) writeStalled(data []byte) error {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		c.readAhead()
	}()
	var err error
	for part := range slices.Chunk(data, spillSize) { // so that a slow reader is not taken for none
		_ = c.conn.SetWriteDeadline(time.Now().Add(patience))
		if _, err = c.conn.Write(part); err != nil {
			break
		}
	}
	_ = c.conn.SetWriteDeadline(time.Now().Add(stallAfter))
	_ = c.conn.SetReadDeadline(time.Now())
	<-stopped
	c.clearReadDeadline()
	return err
}

// readAhead ends at any error. One that lasts is met again by Fill.
func (c *Conn) readAhead() {
	for len(c.backlog)*backlogChunk < c.limits.Shared/4 && c.limits.take(backlogChunk) {
		chunk := make([]byte, backlogChunk)
		n, err := io.ReadFull(c.conn, chunk)
		if n == 0 {
			c.limits.take(-backlogChunk)
			return
		}
		if c.backlog = append(c.backlog, chunk[:n]); err != nil {
			return
		}
	}
}

func (c *Conn) takeBacklog(into []byte) int {
	n := copy(into, c.backlog[0])
	if c.backlog[0] = c.backlog[0][n:]; len(c.backlog[0]) == 0 {
		c.backlog[0], c.backlog = nil, c.backlog[1:]
		c.limits.take(-backlogChunk)
	}
	return n
}
