package fuzz

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/socket"
)

// forEver reads as its text, again and again.
type forEver struct {
	text string
	at   int
}

func (r *forEver) Read(into []byte) (n int, err error) {
	for n < len(into) {
		copied := copy(into[n:], r.text[r.at:])
		n, r.at = n+copied, (r.at+copied)%len(r.text)
	}
	return n, nil
}

// endless is a start, and then a text that never stops repeating.
func endless(start, repeated string) io.Reader {
	return io.MultiReader(strings.NewReader(start), &forEver{text: strings.Repeat(repeated, 1+4096/len(repeated))})
}

// gzipped compresses about 1 MiB of a text. Such members can follow each other.
func gzipped(t *testing.T, repeated string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, strings.Repeat(repeated, 1+(1<<20)/len(repeated)))
	succeed(t, err)
	succeed(t, w.Close())
	return packed.String()
}

// bundleBomb compresses one frame of zeros.
func bundleBomb(t *testing.T, kind byte, size int) string {
	w, err := zstd.NewWriter(nil, zstd.WithWindowSize(1<<20))
	succeed(t, err)
	return string(w.EncodeAll(append(binary.AppendUvarint([]byte{kind}, uint64(size)), make([]byte, size)...), nil))
}

func TestLimitsOfImports(t *testing.T) {
	l := newLimited(t)
	tryFile := func(e excess, start, repeated string) {
		file := func() io.Reader {
			if repeated == "" {
				return strings.NewReader(start)
			}
			return endless(start, repeated)
		}
		l.try(t, e.name+"/socket", func(t *testing.T, ctx context.Context) {
			conn := dialStore(t, l.dir)
			defer conn.Close()
			e.expectRefusal(t, conn.importFile(ctx, file(), new(premise.ImportSummary)))
		})
		l.try(t, e.name+"/HTTP", func(t *testing.T, ctx context.Context) { e.expectRefusal(t, l.post(t, ctx, "import", file())) })
		l.try(t, e.name+"/command", func(t *testing.T, ctx context.Context) {
			dir := t.TempDir() // with no server, so that the command does the work
			e.expectRefusal(t, l.command(t, ctx, dir, file(), "import", "-"))
			if page, err := openVerified(t, dir, nil).List(ctx, premise.ListOptions{}); err != nil || len(page.Records) > 0 {
				t.Errorf("%d records were imported (%v)", len(page.Records), err)
			}
		})
	}
	const sound = `{"content":"sound"}` + "\n"
	for _, e := range excessivePuts() {
		tryFile(e, sound+e.request, "")
	}
	tryFile(excess{name: "lanes", says: "1000"}, strings.Join(numbered(`{"content":"text","lane":"n%d"}`, premise.MaxLanes+1), "\n"), "")

	line, bomb := excess{says: "16777216"}, excess{says: "unpacks"}
	named := func(e excess, name string) excess { e.name = name; return e }
	tryFile(named(line, "endless line"), sound+`{"content":"`, "x")
	tryFile(named(line, "endless blanks"), sound, "\n")
	tryFile(named(line, "endless nesting"), "[", `{"a":`)
	tryFile(named(line, "gzip of one line"), "", gzipped(t, "x"))
	tryFile(named(bomb, "gzip of large records"), "", gzipped(t, putWith("content", past(100_000))+"\n"))
	tryFile(named(bomb, "gzip of small records"), "", gzipped(t, "{}\n"))
	tryFile(named(bomb, "gzip of a memory file"), "", gzipped(t, `{"type":"entity","name":"a","entityType":"b","observations":["c"]}`+"\n"))
	const header, filler = 1, 3
	tryFile(named(bomb, "bundle with a vast frame"), bundle.Magic+bundleBomb(t, header, 32<<20), "")
	tryFile(named(bomb, "bundle with endless filler"), bundle.Magic, bundleBomb(t, filler, 1<<20))
	l.conn.verify(t)
}

func TestLimitsOfFraming(t *testing.T) {
	l := newLimited(t)
	for name, input := range map[string]io.Reader{
		"endless inline command": endless("GET ", "x"),
		"endless word":           endless("*2\r\n$3\r\nGET\r\n$99999999999\r\n", "x"),
		"endless words":          endless("*131073\r\n", "$1\r\nx\r\n"),
		"endless large words":    endless("*1000\r\n", "$1000000\r\n"+past(999_999)+"\r\n"),
	} {
		l.try(t, name+"/socket", func(t *testing.T, _ context.Context) {
			conn := l.dialRaw(t)
			go io.Copy(conn, input) //nolint:errcheck // it ends when the server hangs up
			expectReply(t, conn, "-TOO_LARGE")
		})
	}
	deepest := `{"content":` + strings.Repeat("[", premise.MaxRequest-100)
	l.try(t, "deepest nesting/socket", func(t *testing.T, ctx context.Context) {
		_, err := l.conn.Do(ctx, []byte("CALL"), []byte("put"), []byte(deepest))
		excess{says: "deep"}.expectRefusal(t, err)
	})
	l.try(t, "endless body/HTTP", func(t *testing.T, ctx context.Context) {
		excess{says: "16"}.expectRefusal(t, l.post(t, ctx, "put", endless(`{"content":"`, "x")))
	})
	l.try(t, "headers/HTTP", func(t *testing.T, ctx context.Context) {
		request := l.newRequest(t, http.MethodPost, "/api/v1/stats", nil).WithContext(ctx)
		request.Header.Set("Padding", past(40<<10)) // net/http allows 4 KiB over
		response, err := http.DefaultClient.Do(request)
		succeed(t, err)
		if response.Body.Close(); response.StatusCode != http.StatusRequestHeaderFieldsTooLarge {
			t.Errorf("the status is %d", response.StatusCode)
		}
	})
	for _, args := range [][]string{{"call", "put", "-"}, {"put", "-"}, {"policy", "set", "-"}} {
		l.try(t, "endless input/"+args[0], func(t *testing.T, ctx context.Context) {
			excess{says: "16"}.expectRefusal(t, l.command(t, ctx, l.dir, endless("", "x"), args...))
		})
	}
	// The adapter passes over a long line to reach the next, so this one ends.
	for name, c := range map[string]struct {
		message io.Reader
		says    string
	}{
		"line of 384 MiB": {io.LimitReader(endless("", "x"), peakCeiling), "16 MiB"},
		"deepest nesting": {strings.NewReader(toolCall("put", deepest)), "JSON-RPC"},
		"batch":           {strings.NewReader(crammed("[", "0", "]")), "10000"},
	} {
		l.try(t, name+"/MCP", func(t *testing.T, ctx context.Context) {
			if answer := l.askMCP(t, ctx, c.message); !strings.Contains(answer.Error.Message, c.says) {
				t.Errorf("got %.400s", shown(answer))
			}
		})
	}
}

func TestLimitsOfConnections(t *testing.T) {
	l := newLimited(t)
	l.try(t, "unread replies", func(t *testing.T, _ context.Context) {
		conn := l.dialRaw(t)
		commands, sent := bytes.Repeat([]byte("GET large\r\n"), 100_000), 0
		for err := error(nil); err == nil && sent < peakCeiling; sent += len(commands) {
			succeed(t, conn.SetWriteDeadline(time.Now().Add(time.Second)))
			_, err = conn.Write(commands)
		}
		if sent > 80<<20 {
			t.Errorf("the server took %d MiB of commands", sent>>20)
		}
		expectReply(t, conn, fmt.Sprint("$", premise.MaxContent))
	})
	l.try(t, "connections", func(t *testing.T, _ context.Context) {
		for range 4096 {
			l.dialRaw(t)
		}
		expectReply(t, l.dialRaw(t), "-BUSY")
	})

	l = newLimited(t)
	l.ceiling = 2 * peakCeiling // 256 MiB in transit, and buffers that were outgrown
	l.try(t, "requests in transit", func(t *testing.T, _ context.Context) {
		unfinished := []byte("*2\r\n$4\r\nECHO\r\n$16000000\r\n" + past(15_000_000))
		var last net.Conn
		for range 17 {
			last = l.dialRaw(t)
			_, _ = last.Write(unfinished) // the reply tells
		}
		expectReply(t, last, "-BUSY")
	})
}

func (l *limited) dialRaw(t *testing.T) net.Conn {
	conn, err := net.Dial("unix", filepath.Join(l.dir, socket.Name))
	succeed(t, err)
	t.Cleanup(func() { conn.Close() })
	succeed(t, conn.SetDeadline(time.Now().Add(limitsPatience)))
	return conn
}

func expectReply(t *testing.T, conn net.Conn, start string) {
	t.Helper()
	if reply, err := bufio.NewReader(conn).ReadString('\n'); !strings.HasPrefix(reply, start) {
		t.Errorf("got %.300q (%v), want %s", reply, err, start)
	}
}
