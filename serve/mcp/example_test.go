package mcp_test

import (
	"context"
	"os"
	"strings"

	"github.com/premise/premise"
	"github.com/premise/premise/serve/client"
	"github.com/premise/premise/serve/mcp"
)

// A program that is an MCP server passes os.Stdin and os.Stdout.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "premise")
	check(err)
	defer os.RemoveAll(dir)
	store, err := premise.Open(dir, nil)
	check(err)
	defer store.Close()
	in, out := strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}`+"\n"), os.Stdout

	err = mcp.Serve(ctx, client.Local(store.As("agent")), mcp.Stdio(in, out))
	check(err)
	// Output: {"jsonrpc":"2.0","id":1,"result":{}}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
