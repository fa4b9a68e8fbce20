package mcp_test

import (
	"fmt"
	"strings"
	"testing"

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
