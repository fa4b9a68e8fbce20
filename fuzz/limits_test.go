package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
)

// expectRefusal checks that an error is the one for an excess, and is brief.
func (e excess) expectRefusal(t *testing.T, err error) {
	t.Helper()
	code := cmp.Or(e.code, premise.ErrTooLarge)
	if refusal, ok := errors.AsType[*premise.Error](err); !ok || refusal.Code != code || !strings.Contains(refusal.Message, e.says) || len(refusal.Message) > 1000 {
		t.Errorf("got %.400v; want a brief %s that says %q", shown(err), code, e.says)
	}
}

func TestLimitsOfRequests(t *testing.T) {
	l := newLimited(t)
	for n := range premise.MaxSteps {
		succeed(t, l.conn.call(t.Context(), "effect_step", object{"op_id": l.effect, "attempt": 1, "step": fmt.Sprint(n)}, nil))
	}
	l.seq = l.conn.stats(t).AuditSeq
	for _, e := range excessiveRequests(l.session, l.effect) {
		l.tryCall(t, e)
	}
	l.conn.verify(t)
}

func TestLimitsOfPolicies(t *testing.T) {
	l := newLimited(t)
	for _, e := range excessivePolicies() {
		l.try(t, e.name+"/file", func(t *testing.T, ctx context.Context) {
			e.expectRefusal(t, l.command(t, ctx, l.dir, strings.NewReader(e.request), "policy", "set", "-"))
		})
		e.op, e.request = "policy_set", shown(object{"text": e.request})
		l.tryCall(t, e)
	}
	l.conn.verify(t)
}

// toolsWithLimits are the operations in these tests that MCP offers.
var toolsWithLimits = []string{"put", "forget", "search", "check", "effect_begin", "effect_finish", "effect_resolve"}

// tryCall sends a request through every interface that takes it.
func (l *limited) tryCall(t *testing.T, e excess) {
	l.try(t, e.name+"/socket", func(t *testing.T, ctx context.Context) {
		conn := dialStore(t, l.dir)
		defer conn.Close()
		_, err := conn.Do(ctx, []byte("CALL"), []byte(e.op), []byte(e.request))
		e.expectRefusal(t, err)
	})
	l.try(t, e.name+"/HTTP", func(t *testing.T, ctx context.Context) {
		e.expectRefusal(t, l.post(t, ctx, e.op, strings.NewReader(e.request)))
	})
	l.try(t, e.name+"/call", func(t *testing.T, ctx context.Context) {
		e.expectRefusal(t, l.command(t, ctx, l.dir, strings.NewReader(e.request), "call", e.op, "-"))
	})
	if slices.Contains(toolsWithLimits, e.op) {
		l.try(t, e.name+"/MCP", func(t *testing.T, ctx context.Context) {
			// The adapter has a session of its own, and opens it for any effect.
			arguments := strings.Replace(e.request, `"session":"`+l.session+`"`, `"idempotent":false`, 1)
			answer := l.askMCP(t, ctx, strings.NewReader(toolCall(e.op, arguments)))
			if !answer.Result.IsError || len(answer.Result.Content) == 0 {
				t.Fatalf("got %.400s", shown(answer))
			}
			e.expectRefusal(t, refusalIn(answer.Result.Content[0].Text))
			l.skipSessionEvents(t)
		})
	}
}

// skipSessionEvents excuses the opening and release of the adapter's session.
func (l *limited) skipSessionEvents(t *testing.T) {
	var page premise.FeedPage
	succeed(t, l.conn.call(t.Context(), "feed", object{"since_seq": l.seq}, &page))
	for _, event := range page.Events {
		if event.Seq == l.seq+1 && strings.HasPrefix(event.Type, "session_") {
			l.seq++
		}
	}
}

func (l *limited) post(t *testing.T, ctx context.Context, op string, body io.Reader) error {
	status, reply := fetch(t, l.newRequest(t, http.MethodPost, "/api/v1/"+op, body).WithContext(ctx))
	err := refusalIn(reply)
	if errors.Is(err, premise.ErrTooLarge) != (status == http.StatusRequestEntityTooLarge) {
		t.Errorf("the status is %d", status)
	}
	return err
}

func toolCall(name, arguments string) string {
	return `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + "}}"
}

type mcpAnswer struct {
	ID     int `json:"id"`
	Result struct {
		IsError bool `json:"isError"`
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	} `json:"result"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

// askMCP returns the answer to one message, after which a ping must still work.
func (l *limited) askMCP(t *testing.T, ctx context.Context, message io.Reader) (answer mcpAnswer) {
	const (
		hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` +
			"\n" + `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
		ping = "\n" + `{"jsonrpc":"2.0","id":3,"method":"ping"}` + "\n"
	)
	output, status := l.run(t, ctx, l.dir, io.MultiReader(strings.NewReader(hello), message, strings.NewReader(ping)), "mcp")
	pinged := false
	for line := range strings.Lines(output) {
		var next mcpAnswer
		succeed(t, json.Unmarshal([]byte(line), &next))
		if pinged = pinged || next.ID == 3; next.ID != 1 && next.ID != 3 {
			answer = next
		}
	}
	if status != 0 || !pinged {
		t.Errorf("the adapter ended with status %d, having printed %.1000s", status, output)
	}
	return answer
}
