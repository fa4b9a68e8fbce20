package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os/exec"

	"github.com/go-json-experiment/json"
)

// mcpClient calls the tools of a server on standard input and output, one at a time.
type mcpClient struct {
	requests io.Writer
	replies  *bufio.Reader
	id       int
}

func (t *trial) newMCPClient(cmd *exec.Cmd) *mcpClient {
	c := &mcpClient{requests: must(cmd.StdinPipe()), replies: bufio.NewReaderSize(must(cmd.StdoutPipe()), 1<<20)}
	t.start(cmd)
	c.request("initialize", []byte(`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`))
	must(fmt.Fprintln(c.requests, `{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return c
}

// request returns the line that answers it, which is good until the next.
func (c *mcpClient) request(method string, params []byte) []byte {
	c.id++
	must(fmt.Fprintf(c.requests, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.id, method, params))
	for {
		if line := must(c.replies.ReadSlice('\n')); !bytes.Contains(line, []byte(`"method":"notifications/`)) {
			return line
		}
	}
}

// callTool returns the structured result of a tool, and the nanoseconds from
// sending the request to having read the reply.
func callTool[Result, Arguments any](c *mcpClient, name string, arguments Arguments) (Result, float64) {
	params := fmt.Appendf(nil, `{"name":%q,"arguments":%s}`, name, must(json.Marshal(arguments)))
	var line []byte
	took := timed(func() { line = c.request("tools/call", params) })
	var reply struct {
		Result struct {
			IsError bool    `json:"isError"`
			Content *Result `json:"structuredContent"`
		} `json:"result"`
	}
	if check(json.Unmarshal(line, &reply)); reply.Result.IsError || reply.Result.Content == nil {
		check(fmt.Errorf("tool %s: %s", name, bytes.TrimSpace(line)))
	}
	return *reply.Result.Content, took
}
