package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise"
	"github.com/premise/premise/serve/client"
	"github.com/premise/premise/serve/mcp"
)

const handshake = `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"pipe","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func put(id int, content string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"put","arguments":{"content":"%s"}}}`, id, content)
}

// pipe sends every line and ends the input at once. It returns the answers as an array.
func pipe(t *testing.T, store *premise.Store, lines ...string) reply {
	var out strings.Builder
	if err := mcp.Serve(t.Context(), client.Local(store), mcp.Stdio(strings.NewReader(handshake+strings.Join(lines, "\r\n")), &out)); err != nil {
		t.Fatal(err)
	}
	return reply{t, "[" + strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", ",") + "]"}
}

func TestWritesSentWithoutWaitingAreAllStored(t *testing.T) {
	for _, count := range []int{20, 500} {
		store := open(t)
		var lines []string
		for i := range count {
			lines = append(lines, put(i, fmt.Sprint("note ", i)))
		}
		pipe(t, store, lines...).has("#.result.structuredContent.op_id|#", fmt.Sprint(count))
		if got := len(must(store.List(t.Context(), premise.ListOptions{Limit: 1000})).Records); got != count {
			t.Errorf("%d of %d are stored", got, count)
		}
	}
}

func TestABadLineCostsOnlyAnError(t *testing.T) {
	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"method":`:         `{"id":7,"code":-32700}`,
		`hello`:                                     `{"id":null,"code":-32700}`,
		`{"id":7,"method":"ping"}`:                  `{"id":7,"code":-32600}`,
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`: `{"id":null,"code":-32600}`,
		`[]`: `{"id":null,"code":-32600}`,
		`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"erase"}}`: `{"id":7,"code":-32602}`,
		put(7, strings.Repeat("x", premise.MaxRequest+1<<20)):                      `{"id":7,"code":-32600}`,
	} {
		pipe(t, open(t), "", line, put(8, "after")).has("#(error).{id,error.code}", want).has("#(id==8).result.structuredContent.record.content", "after")
	}
}

func TestABatchIsAnsweredAsOne(t *testing.T) {
	const notification = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":99}}`
	answers := pipe(t, open(t), "["+notification+"]", "["+put(1, "one")+",5,"+notification+","+put(2, "two")+"]").has("#", "2")
	batch := reply{t, answers.at("#(#==3)")}
	batch.has("#(id==2).result.structuredContent.record.content", "two").has("#(error).error.code", "-32600")
}

// FuzzMessage checks that every answer is JSON, and that no line spoils the next.
func FuzzMessage(f *testing.F) {
	f.Add(put(1, "one"))
	f.Add("[" + put(1, "one") + `,5,{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}]`)
	f.Add(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"explain","arguments":{"id":"a","cursor":"1"}}}`)
	f.Add(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"get","arguments":{"id":"a","as_of":"2030-01-01","offset":2}}}`)
	f.Add(`{"jsonrpc":"2.0","id":"x","result":{}}`)
	store := must(premise.Open(f.TempDir(), nil))
	defer store.Close()
	must(store.Put(f.Context(), premise.Draft{ID: "a", Content: "a premise"}))
	f.Fuzz(func(t *testing.T, line string) {
		const last = `{"jsonrpc":"2.0","id":"the last of all","method":"ping"}`
		var out strings.Builder
		err := mcp.Serve(t.Context(), client.Local(store), mcp.Stdio(strings.NewReader(handshake+line+"\n"+last), &out))
		if err != nil || !strings.Contains(out.String(), `"the last of all"`) {
			t.Fatalf("%v, after %s", err, &out)
		}
		for answer := range strings.Lines(out.String()) {
			if !jsontext.Value(answer).IsValid() {
				t.Fatalf("an answer is %q", answer)
			}
		}
	})
}
