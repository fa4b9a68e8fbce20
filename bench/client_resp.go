package main

import (
	"bufio"
	"fmt"
	"net"
	"strconv"
)

// respClient speaks just enough of the Redis protocol, and allocates nothing,
// so that what is timed is the server.
type respClient struct {
	conn    net.Conn
	replies *bufio.Reader
	queued  []byte
}

func newRESPClient(conn net.Conn) *respClient {
	return &respClient{conn: conn, replies: bufio.NewReaderSize(conn, 2<<20)}
}

func (c *respClient) queue(words ...string) {
	c.header('*', len(words))
	for _, word := range words {
		c.header('$', len(word))
		c.queued = append(append(c.queued, word...), "\r\n"...)
	}
}

func (c *respClient) header(kind byte, n int) {
	c.queued = append(strconv.AppendInt(append(c.queued, kind), int64(n), 10), "\r\n"...)
}

func (c *respClient) flush() {
	must(c.conn.Write(c.queued))
	c.queued = c.queued[:0]
}

// reply returns a string, which is good until the next call, or nil for null.
func (c *respClient) reply() []byte {
	line := must(c.replies.ReadSlice('\n'))
	kind, text := line[0], line[1:len(line)-2]
	if kind == '+' {
		return text
	}
	if kind != '$' {
		check(fmt.Errorf("the server replied %q", line))
	}
	size := must(strconv.Atoi(string(text)))
	if size < 0 {
		return nil
	}
	bulk := must(c.replies.Peek(size + 2))
	must(c.replies.Discard(size + 2))
	return bulk[:size]
}

// getAll sends its GETs in one write, and sums the lengths of the replies.
func (c *respClient) getAll(ids []string) (sum int) {
	for _, id := range ids {
		c.queue("GET", id)
	}
	c.flush()
	for range ids {
		sum += len(c.reply())
	}
	return sum
}

func (c *respClient) content(id string) string {
	c.queue("GET", id)
	c.flush()
	return string(c.reply())
}
