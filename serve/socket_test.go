package serve_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

func TestCommands(t *testing.T) {
	_, server := served(t)
	c := dial(t, server)
	c.say(`call put '{"id":"a","content":"alpha"}'`, `"op_id"`)
	c.say(`CALL put '{"id":"b","content":"beta","cites":["a"]}'`, `"op_id"`)
	c.say(`CALL put '{"id":"c","content":"gamma"}'`, `"op_id"`)
	c.say("get b", "beta")
	c.say(`CALL forget '{"id":"a","reason":"r"}'`, `"invalidated":1`)
	c.say("GET b", `-STALE {"code":"stale"`)
	c.say("GET x", "$-1")
	c.say("MGET a b c x", "*4", "$-1", "$-1", "gamma", "$-1")
	c.say("HELLO 4", "-NOPROTO")
	c.say("HELLO 3 SETNAME me", "%6", "server", "premise", "version", ".", "mode", "standalone", "role", "master", "proto", ":3", "modules", "*0")
	c.say("GET x", "_")
	c.say("GET", "-INVALID")
	c.say("SET a b", "-INVALID")
	c.say("SELECT 0", "+OK")
	c.say("SELECT 1", "-INVALID")
	c.say("NEXT", "-INVALID")
	c.say("HANDOVER", "-DENIED")
	c.say("QUIT\r\nPING", "+OK", "EOF")
}

func TestMGetNeverShowsHalfACascade(t *testing.T) {
	store, server := served(t)
	c := dial(t, server)
	for round := range 50 {
		fact, rule := fmt.Sprint("fact", round), fmt.Sprint("rule", round)
		must(store.Put(t.Context(), premise.Draft{ID: fact, Content: "x"}))
		must(store.Put(t.Context(), premise.Draft{ID: rule, Content: "x", Cites: []string{fact}}))
		const count = 4000
		request := frame(append(append([]string{"MGET"}, slices.Repeat([]string{rule}, count-1)...), fact)...)
		c.send(request)
		must(store.Forget(t.Context(), fact, premise.ForgetOptions{Reason: "r"}))
		c.expect(fmt.Sprint("*", count))
		c.expect(slices.Repeat([]string{c.next()}, count-1)...)
	}
}

func TestSteppingDown(t *testing.T) {
	store, server := served(t)
	must(store.Scope("bo").Put(t.Context(), premise.Draft{ID: "bo's", Content: "secret"}))
	for _, stepUp := range []string{"AS PROFILE operator", "AS SCOPE bo", "AS PRINCIPAL other", "AS SCOPE ''", "AS SCOPE", "AUTH guess", "HELLO 3 AUTH default guess"} {
		c := dial(t, server)
		c.say("AS PROFILE agent SCOPE ann PRINCIPAL tool", "+OK")
		c.send(frame("GET", "bo's"))
		c.expect("$-1")
		c.say(`CALL put '{"content":"x"}'`, `"profile":"agent","principal":"tool"`)
		c.say("STREAM import", "-DENIED")
		c.say(stepUp, "-")
		c.send(frame("GET", "bo's"))
		c.expect("-DENIED")
	}
	c := dial(t, server)
	c.say("AS PROFILE agnet\r\nCALL put '{\"id\":\"x\",\"content\":\"x\"}'", "agnet", "-DENIED")
	c.say("AS PROFILE agent\r\nGET x", "+OK", "$-1")
}

func TestPipelinedWritesKeepTheirOrder(t *testing.T) {
	_, server := served(t)
	c := dial(t, server)
	c.send(frame("CALL", "put", `{"id":"a","content":"1"}`) + frame("CALL", "put", `{"id":"a","content":"2"}`) +
		frame("CALL", "batch", `{"ops":[{"op":"put","args":{"id":"b","content":"3","cites":["a"],"scope":"ann"}}]}`) +
		frame("CALL", "put", `{`) + frame("GET", "b") + frame("CALL", "update", `{"id":"b","content":"4"}`) +
		frame("CALL", "forget", `{"id":"a","reason":"r"}`) + frame("GET", "b") + frame("CALL", "put", `{"content":"last"}`) + "*x")
	c.expect(`"op_id"`, "-CONFLICT", `"results"`, "-INVALID", "3", `"version":2`, `"invalidated":1`, "-STALE", "last", "-INVALID", "EOF")
}

func TestAPipelineMayBeSentWholeBeforeAnyReplyIsRead(t *testing.T) {
	store, server := served(t)
	content := strings.Repeat("x", 100)
	must(store.Put(t.Context(), premise.Draft{ID: "a", Content: content}))
	c := dial(t, server)
	const count = 100_000
	c.send(strings.Repeat(frame("GET", "a"), count) + frame("PING"))
	for range count {
		c.expect(content)
	}
	c.expect("+PONG")
}

func TestBadInputHarmsNobodyElse(t *testing.T) {
	store, server := served(t)
	must(store.Put(t.Context(), premise.Draft{ID: "big", Content: strings.Repeat("x", premise.MaxContent)}))
	dial(t, server).send(strings.Repeat(frame("GET", "big"), 1000)) // and never reads
	dial(t, server).send("*2\r\n$3\r\nGET\r\n$100\r\nhalf")         // and never goes on
	stalled := dial(t, server)
	stalled.say("STREAM import", "*2", "")

	for input, want := range map[string]string{
		"*1\r\n$-5\r\n":                  "-INVALID",
		"*2\r\nGET\r\n":                  "-INVALID",
		"*1\r\n$9223372036854775807\r\n": "-TOO_LARGE",
		"*999999999999\r\n":              "-TOO_LARGE",
		frame("CALL", "put", strings.Repeat(" ", 20<<20)): "-TOO_LARGE",
	} {
		c := dial(t, server)
		c.send(input)
		c.expect(want, "EOF")
	}
	c := dial(t, server)
	c.send(frame("CALL", "put", `{"content":`) + frame("CALL", "put", strings.Repeat(" ", premise.MaxRequest+1)) + frame("CALL", "put", `{"content":"fine"}`))
	c.expect("-INVALID", "-TOO_LARGE", `"op_id"`)
	stalled.Close()
}

func TestAClientThatVanishesChangesNothing(t *testing.T) {
	store, server := served(t)
	c := dial(t, server)
	c.say("PING", "+PONG")
	c.send(strings.TrimSuffix(frame("CALL", "put", `{"content":"cut short"}`), "\r\n"))
	c.Close()

	c = dial(t, server)
	c.send(frame("STREAM", "import"))
	for sent := false; ; {
		c.expect("*2")
		event, _ := c.next(), c.next()
		if event != "input" {
			c.send(frame("NEXT"))
		} else if sent = !sent; sent {
			c.send(frame("NEXT", strings.Repeat("{\"content\":\"a whole line\"}\n", 1000)))
		} else {
			break
		}
	}
	c.Close()
	eventually(t, "both sessions end", server.Idle)
	if page := must(store.List(t.Context(), premise.ListOptions{})); len(page.Records) != 0 {
		t.Errorf("stored %v", page.Records[0])
	}
}

func TestConnectionsAreBounded(t *testing.T) {
	store, server := served(t)
	server.SetMaxConnections(1)
	first := dial(t, server)
	first.say("PING", "+PONG")
	dial(t, server).expect("-BUSY", "EOF")
	if _, err := client.Connect(t.Context(), store.Dir(), client.Options{Wait: 1}); err == nil {
		t.Error("a second client connected")
	}
	first.Close()
	eventually(t, "the first session ends", server.Idle)
	dial(t, server).say("PING", "+PONG")
}

func TestShutdown(t *testing.T) {
	store, server := served(t)
	idle, waiting := dial(t, server), dial(t, server)
	idle.say("PING", "+PONG")
	waiting.send(frame("CALL", "put", `{"id":"a","content":"a"}`) + frame("CALL", "test_wait") + frame("CALL", "put", `{"id":"b","content":"b"}`))
	<-serve.Waiting
	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	idle.expect("EOF")
	waiting.expect(`"id":"a"`, "shutting down", `"id":"b"`, "EOF")
	if _, err := os.Lstat(server.Path()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the socket is still there: %v", err)
	}
	must(store.Get("b"))
}

func TestAFeedWaitsOnlyForAClientThatIsThere(t *testing.T) {
	_, server := served(t)
	gone, halfClosed := dial(t, server), dial(t, server)
	gone.send(frame("PING") + frame("CALL", "feed", `{"wait_ms":300000}`))
	gone.expect("+PONG")
	gone.Close()
	halfClosed.send(frame("CALL", "feed", `{"wait_ms":1500}`))
	_ = halfClosed.CloseWrite()
	halfClosed.expect(`"events":[]`, "EOF")
	eventually(t, "both sessions have ended", server.Idle)
}

func TestAFeedFromPastTheEndIsRefusedWithoutWaiting(t *testing.T) {
	_, server := served(t)
	c := dial(t, server)
	c.send(frame("CALL", "feed", `{"since_seq":1,"wait_ms":300000}`))
	c.expect("the last event is 0")
}

func TestTheSocketIsPrivateInADirectoryOfAnyLength(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 50))
	store, _ := servedIn(t, dir)
	if mode := must(os.Lstat(filepath.Join(dir, "premise.sock"))).Mode(); mode != os.ModeSocket|0o600 {
		t.Errorf("the socket's mode is %v", mode)
	}
	if _, err := serve.Attach(store); err == nil {
		t.Error("a second server took the socket")
	}
	step(t, connect(t, store, client.Options{}), "put", `{"id":"a","content":"a"}`)
	must(store.Get("a"))
}

// getter returns a function that sends depth GETs at once and reads their replies.
func getter(t testing.TB, id string, depth int) func() {
	store, server := served(t)
	content := strings.Repeat("x", 200)
	must(store.Put(t.Context(), premise.Draft{ID: "known", Content: content}))
	size := map[string]int{"known": len("$200\r\n" + content + "\r\n"), "unknown": len("$-1\r\n")}[id]
	c, request, reply := dial(t, server), []byte(strings.Repeat(frame("GET", id), depth)), make([]byte, size*depth)
	return func() {
		must(c.Write(request))
		must(io.ReadFull(c.UnixConn, reply))
	}
}

func TestGetDoesNotAllocate(t *testing.T) {
	for _, id := range []string{"known", "unknown"} {
		if allocs := testing.AllocsPerRun(1000, getter(t, id, 10)); allocs != 0 {
			t.Errorf("GET of an %s id: %v allocations for ten", id, allocs)
		}
	}
}

func BenchmarkGet(b *testing.B) {
	for _, depth := range []int{1, 100} {
		b.Run(fmt.Sprint("depth=", depth), func(b *testing.B) {
			get := getter(b, "known", depth)
			for b.Loop() {
				get()
			}
		})
	}
}

func FuzzSocket(f *testing.F) {
	for _, op := range serve.Operations() {
		f.Add(op.Name, `{"id":"a","scope":"s"}`, "GET a\r\nMGET a b\r\n")
	}
	f.Add("put", `{"id":"a","content":"x","expires_at":"2100-01-01","properties":{"a":"b"}}`, "*1\r\n$-1\r\n")
	f.Add("batch", `{"ops":[{"op":"forget","args":{"id":"a","reason":"r"}}]}`, "HELLO 3 AUTH a b\r\nAS PROFILE agent\r\n")
	f.Add("search", `{"query":"x","limit":-1,"cursor":"?"}`, "STREAM import {}\r\nNEXT\r\nNEXT '{\"content\":\"x\"}'\r\nNEXT\r\n")
	_, server := served(f)
	f.Fuzz(func(t *testing.T, op, request, rest string) {
		if strings.Contains(op+rest, "test_") {
			t.Skip("test_wait never returns")
		}
		c := dial(t, server)
		c.send(frame("CALL", op, request) + frame("PING"))
		if reply := c.next(); !utf8.ValidString(reply) || !strings.HasSuffix(reply, "}") {
			t.Fatalf("the reply is %q", reply)
		}
		c.expect("+PONG")
		_, _ = io.WriteString(c, rest) // the server may hang up part way
		_ = c.CloseWrite()
		if _, err := io.Copy(io.Discard, c.in); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("the server neither answered nor hung up")
		}
	})
}
