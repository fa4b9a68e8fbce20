package serve_test

import (
	"bufio"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/redcon"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// served returns a new store with its server, in a directory short enough for any client to reach.
func served(t testing.TB) (*premise.Store, *serve.Server) {
	dir := must(os.MkdirTemp("", "premise"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	return servedIn(t, dir)
}

func servedIn(t testing.TB, dir string) (*premise.Store, *serve.Server) {
	store := must(premise.Open(dir, nil))
	server := must(serve.Attach(store))
	t.Cleanup(func() {
		for _, closer := range []io.Closer{server, store} {
			if err := closer.Close(); err != nil {
				t.Error(err)
			}
		}
	})
	return store, server
}

func connect(t testing.TB, store *premise.Store, opts client.Options) client.Client {
	c := must(client.Connect(t.Context(), store.Dir(), opts))
	t.Cleanup(func() { c.Close() })
	return c
}

// bothWays runs a test in process and over the socket.
func bothWays(t *testing.T, test func(*testing.T, client.Client)) {
	t.Run("local", func(t *testing.T) {
		store, _ := served(t)
		test(t, client.Local(store))
	})
	t.Run("socket", func(t *testing.T) {
		store, _ := served(t)
		test(t, connect(t, store, client.Options{}))
	})
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// A rawConn shows the protocol as it is on the wire.
type rawConn struct {
	*net.UnixConn
	t  testing.TB
	in *bufio.Reader
}

func dial(t testing.TB, server *serve.Server) rawConn {
	conn := must(net.DialUnix("unix", nil, &net.UnixAddr{Name: server.Path()}))
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return rawConn{conn, t, bufio.NewReader(conn)}
}

func frame(words ...string) string {
	out := redcon.AppendArray(nil, len(words))
	for _, word := range words {
		out = redcon.AppendBulkString(out, word)
	}
	return string(out)
}

func (c rawConn) send(data string) { must(io.WriteString(c, data)) }

// next returns the next line, a bulk string's text, or "EOF".
func (c rawConn) next() string {
	line, err := c.in.ReadString('\n')
	if err != nil {
		return err.Error()
	}
	line = strings.TrimSuffix(line, "\r\n")
	if line[0] != '$' || line == "$-1" {
		return line
	}
	bulk := make([]byte, must(strconv.Atoi(line[1:]))+2)
	must(io.ReadFull(c.in, bulk))
	return string(bulk[:len(bulk)-2])
}

// expect checks that the next replies contain these texts.
func (c rawConn) expect(wants ...string) {
	c.t.Helper()
	for _, want := range wants {
		if got := c.next(); !strings.Contains(got, want) {
			c.t.Fatalf("got %.300q, want %.300q", got, want)
		}
	}
}

// say sends an inline command and checks its replies.
func (c rawConn) say(command string, wants ...string) {
	c.t.Helper()
	c.send(command + "\r\n")
	c.expect(wants...)
}
