package fuzz

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/premise/premise/internal/socket"
)

const (
	soakHub     = "hub" // is cited by every dependent, and never dies
	soakContent = 200   // bytes
	soakID      = 16    // bytes at most
)

// A soakClient has one connection at a time, and its own few records.
type soakClient struct {
	*soak
	dice
	ctx  context.Context
	conn storeConn

	name   string
	minted int
}

// rest paces a client to about one call a second. It is false once the soak is over.
func (c *soakClient) rest() bool {
	return c.sleep(time.Duration(c.Int64N(int64(2 * time.Second))))
}

func (c *soakClient) sleep(d time.Duration) bool {
	select {
	case <-c.ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (c *soakClient) check(what string, err error) {
	if err != nil && c.ctx.Err() == nil {
		c.Errorf("%s: %v", what, err)
		c.stop()
	}
}

// call is for what must succeed.
func (c *soakClient) call(op string, request object) (reply struct {
	OpID    string `json:"op_id"`
	Session string `json:"session"`
	LastSeq int    `json:"last_seq"`
},
) {
	if c.rest() {
		c.calls.Add(1)
		c.check(op, c.conn.call(c.ctx, op, request, &reply))
	}
	return reply
}

// connected does some work on a new connection.
func (c *soakClient) connected(work func()) {
	conn, err := socket.Dial(c.ctx, c.dir)
	if c.check("connecting", err); err == nil {
		c.connections.Add(1)
		c.conn = storeConn{conn}
		defer conn.Close()
		work()
	}
}

// content has a word that no other has, for the search index to let go of.
func (c *soakClient) content() string {
	return fmt.Sprintf("deploy w%016x %s", c.Uint64(), strings.Repeat("to the region ", 13))[:soakContent]
}

// work changes a fact and two records that rest on it, and repairs them.
func (c *soakClient) work() {
	fact, dependents := c.name, []string{c.name + "a", c.name + "b"}
	for left := 1 + c.IntN(20); left > 0 && c.ctx.Err() == nil; left-- {
		switch roll := c.IntN(100); {
		case roll < 35:
			c.call("update", object{"id": fact, "content": c.content()})
			for _, id := range dependents {
				c.call("readmit", object{"id": id, "content": c.content(), "cites": []string{fact, soakHub}, "latest": true})
			}
			c.versions.Add(3)
		case roll < 50:
			forgotten := c.call("forget", object{"id": fact, "reason": "by mistake"})
			c.call("undelete", object{"id": fact})
			c.call("readmit", object{"op_id": forgotten.OpID})
			c.versions.Add(3)
		case roll < 55:
			c.call("forget", object{"id": c.putNew(), "reason": "no longer needed"})
		case roll < 56:
			if id := c.putNew(); c.erases() && c.oneIn(5) {
				c.call("erase", object{"id": id, "reason": "on request"})
				c.erasures.Add(1)
			}
		case roll < 57:
			c.runEffect(fact)
		case roll < 65:
			c.call("search", object{"query": "deploy region"})
		case roll < 68:
			c.call("audit", object{"action": "trace", "sr_id": fact, "limit": 5})
		default:
			c.call("get", object{"id": pick(c.dice, dependents)})
		}
	}
}

func (c *soakClient) mint() string {
	c.minted++
	return fmt.Sprint(c.name, "/", c.minted)
}

func (c *soakClient) putNew() string {
	id := c.mint()
	c.call("put", object{"id": id, "content": c.content()})
	return id
}

func (c *soakClient) runEffect(premise string) {
	session, key := c.call("session_open", object{}).Session, c.mint()
	begun := c.call("effect_begin", object{
		"session": session, "key": key, "target": "orders/" + key, "environment": "test", "payload": key,
		"cites": premise, "latest": true, "lease_ms": time.Hour.Milliseconds(),
	})
	c.call("effect_finish", object{"op_id": begun.OpID, "attempt": 1, "state": "FULLY_COMMITTED", "receipt": "paid"})
	c.call("session_release", object{"session": session})
	c.effects.Add(1)
}

// follow reads the feed, more slowly than it grows.
func (c *soakClient) follow() {
	for since := 0; !c.oneIn(100) && c.ctx.Err() == nil; {
		since = c.call("feed", object{"since_seq": since, "wait_ms": 1000, "limit": 20}).LastSeq
	}
}

// misbehave leaves a connection in some awkward state.
func (c *soakClient) misbehave() {
	conn, err := net.Dial("unix", filepath.Join(c.dir, socket.Name))
	if c.check("connecting", err); err != nil {
		return
	}
	c.connections.Add(1)
	defer conn.Close()
	defer context.AfterFunc(c.ctx, func() { conn.Close() })()
	const bigRequest = "*2\r\n$4\r\nECHO\r\n$1000000\r\n"
	switch c.IntN(12) {
	case 0: // it never reads
		c.stall(conn, strings.Repeat("GET "+soakHub+"\r\n", 5000))
	case 1:
		c.stall(conn, bigRequest+strings.Repeat("x", 70_000))
	default: // it leaves in the middle of something
		_, err := conn.Write([]byte(pick(c.dice, []string{
			"", bigRequest, "STREAM import\r\nNEXT {\r\n", "STREAM export\r\n",
			`CALL feed '{"sr_id":"never written","wait_ms":300000}'` + "\r\n",
		})))
		c.check("sending", err)
		c.sleep(time.Duration(c.Int64N(int64(min(c.length/2, 20*time.Second)))))
	}
}

// stall sends something, and then waits for the server to hang up.
func (c *soakClient) stall(conn net.Conn, sent string) {
	_, err := conn.Write([]byte(sent))
	c.check("sending", err)
	for deadline := time.Now().Add(3 * time.Minute); err == nil && c.sleep(time.Second); {
		if _, err = conn.Write(nil); time.Now().After(deadline) {
			c.check("a stalled connection is still open", os.ErrDeadlineExceeded)
		}
	}
	if err != nil && !errors.Is(err, net.ErrClosed) {
		c.hungUp.Add(1)
	}
}
