package mcp_test

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/premise/premise"
	"github.com/premise/premise/serve/client"
	"github.com/premise/premise/serve/mcp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T) *premise.Store {
	store := must(premise.Open(t.TempDir(), nil))
	t.Cleanup(func() { store.Close() })
	return store
}

// fill imports count records, the ith as line returns it.
func fill(t *testing.T, store *premise.Store, count int, line func(i int) string) {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintln(&lines, line(i))
	}
	must(store.Import(t.Context(), strings.NewReader(lines.String()), premise.ImportOptions{}))
}

// An agent is the SDK's client. It holds every result to its tool's output schema.
type agent struct {
	*sdk.ClientSession
	t       *testing.T
	schemas map[string]*jsonschema.Resolved
	leave   func() // disconnects, and waits for the server to end
}

func connect(t *testing.T, store *premise.Store) *agent {
	return connectWithPins(t, store, mcp.MaxPins)
}

func connectWithPins(t *testing.T, store *premise.Store, pins int) *agent {
	requests, toServer := io.Pipe()
	replies, toClient := io.Pipe()
	ended := make(chan error)
	go func() {
		ended <- mcp.ServeWithPins(context.Background(), client.Local(store.As("agent")), mcp.Stdio(requests, toClient), pins)
	}()
	c := sdk.NewClient(&sdk.Implementation{Name: "test\nclient", Version: "1"}, nil)
	a := &agent{ClientSession: must(c.Connect(t.Context(), &sdk.IOTransport{Reader: replies, Writer: toServer}, nil)), t: t}
	a.leave = sync.OnceFunc(func() {
		a.Close()
		if err := <-ended; err != nil {
			t.Errorf("Serve: %v", err)
		}
	})
	t.Cleanup(a.leave)
	a.schemas = map[string]*jsonschema.Resolved{}
	for _, tool := range must(a.ListTools(t.Context(), nil)).Tools {
		var schema jsonschema.Schema
		if err := json.Unmarshal(must(json.Marshal(tool.OutputSchema)), &schema); err != nil {
			t.Fatal(err)
		}
		a.schemas[tool.Name] = must(schema.Resolve(nil))
	}
	return a
}

func (a *agent) send(tool, args string) *sdk.CallToolResult {
	return must(a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: jsontext.Value(args)}))
}

// call returns the reply of a call that must succeed.
func (a *agent) call(tool, args string) reply {
	a.t.Helper()
	result := a.send(tool, args)
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError {
		a.t.Fatalf("%s %.200s: %s", tool, args, text)
	}
	if err := a.schemas[tool].Validate(result.StructuredContent); err != nil {
		a.t.Errorf("%s: %v\n%.1000s", tool, err, text)
	}
	if !reflect.DeepEqual(gjson.Parse(text).Value(), result.StructuredContent) {
		a.t.Errorf("%s: the text %.1000s is not the structured content", tool, text)
	}
	return reply{a.t, text}
}

// refused returns the error object of a call that must be refused with code.
func (a *agent) refused(code premise.Code, tool, args string) reply {
	a.t.Helper()
	result := a.send(tool, args)
	r := reply{a.t, result.Content[0].(*sdk.TextContent).Text}
	if !result.IsError || result.StructuredContent != nil || r.at("code") != string(code) || r.at("message") == "" {
		a.t.Fatalf("%s %.200s: got %.1000s, want %s", tool, args, r.text, code)
	}
	return r
}

type reply struct {
	t    *testing.T
	text string
}

// at returns what a gjson path selects.
func (r reply) at(path string) string { return gjson.Get(r.text, path).String() }

func (r reply) has(path, want string) reply {
	r.t.Helper()
	if got := r.at(path); got != want {
		r.t.Errorf("%s is %.200q, want %.200q, in %.1000s", path, got, want, r.text)
	}
	return r
}

func (r reply) within(bytes int) reply {
	r.t.Helper()
	if len(r.text) > bytes {
		r.t.Errorf("a reply of %d bytes, want at most %d: %.1000s", len(r.text), bytes, r.text)
	}
	return r
}

// pages follows a tool's cursor, and returns all that path selects. args has a %q for the cursor.
func (a *agent) pages(tool, args, cursor, path string) (all []string) {
	a.t.Helper()
	for {
		page := a.call(tool, fmt.Sprintf(args, cursor))
		for _, item := range gjson.Get(page.text, path).Array() {
			all = append(all, item.String())
		}
		if cursor = page.at("next"); cursor == "" {
			return all
		}
	}
}
