package resp

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// echoing serves a connection that repeats the last word of each command, and
// returns the client's end and a channel for the error that ends it.
func echoing(limits *Limits) (net.Conn, chan error) {
	client, server := net.Pipe()
	ended := make(chan error, 1)
	go func() {
		conn := NewConn(server, limits)
		var err error
		for err == nil {
			var words [][]byte
			if words, err = conn.Next(); words != nil {
				conn.Out = append(conn.Out, words[len(words)-1]...)
			} else if err == nil {
				err = conn.Fill()
			}
		}
		conn.Close()
		ended <- err
	}()
	return client, ended
}

// The clock here is synctest's, so no minute really passes.
func TestOnlyAClientThatStallsIsDropped(t *testing.T) {
	large := frame("ECHO", strings.Repeat("x", 4*ownBuffer))
	for name, c := range map[string]struct {
		sent    string
		dropped bool
	}{
		"idle":                    {"", false},
		"in a small request":      {large[:100], false},
		"in a large request":      {large[:2*ownBuffer], true},
		"not reading":             {frame("PING"), true},
		"not reading and sending": {frame("PING") + large, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				limits := &Limits{Command: 1 << 20, Shared: 4 << 20}
				client, ended := echoing(limits)
				defer client.Close()
				if _, err := io.WriteString(client, c.sent); err != nil {
					t.Fatal(err)
				}
				if time.Sleep(patience - time.Second); len(ended) > 0 {
					t.Fatalf("dropped early: %v", <-ended)
				}
				if time.Sleep(2 * time.Second); c.dropped != (len(ended) > 0) {
					t.Fatalf("dropped: %v", !c.dropped)
				}
				if c.dropped && !errors.Is(<-ended, os.ErrDeadlineExceeded) || limits.held.Load() != 0 {
					t.Fatalf("the wrong error, or %d bytes still held", limits.held.Load())
				}
			})
		})
	}
}

func TestASlowReaderIsNotDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 1 << 20
		client, ended := echoing(&Limits{Command: 2 * size, Shared: 8 * size})
		defer client.Close()
		if _, err := io.WriteString(client, frame("ECHO", strings.Repeat("x", size))); err != nil {
			t.Fatal(err)
		}
		for range 8 {
			time.Sleep(patience / 2)
			if _, err := io.CopyN(io.Discard, client, size/8); err != nil {
				t.Fatalf("%v: %v", err, <-ended)
			}
		}
	})
}
