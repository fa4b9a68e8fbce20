// Package mcp offers a store's operations as tools of the Model Context Protocol.
//
//	err := mcp.Serve(ctx, client.Local(store.As("agent")), mcp.Stdio(os.Stdin, os.Stdout))
//
// Tools have the names and fields of their operations. The adapter adds what a
// model cannot be trusted to carry: which version of each record it read, and
// its session in the side-effect ledger. It also keeps replies small.
package mcp

import (
	"cmp"
	"context"
	"runtime/debug"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// Serve answers one MCP client until it disconnects or ctx ends. The client
// acts with the profile and scope of store, whose principal is set to name it,
// so give each call a store of its own.
func Serve(ctx context.Context, store client.Client, transport sdk.Transport) error {
	return newAdapter(store, maxPins).serve(ctx, transport)
}

// An adapter is the state of one client's connection.
type adapter struct {
	store     client.Client
	pins      *pins
	session   session
	firstCall sync.Once
	principal string // set by the first call
}

func newAdapter(store client.Client, pinLimit int) *adapter {
	return &adapter{store: store, pins: newPins(pinLimit)}
}

func (a *adapter) serve(ctx context.Context, transport sdk.Transport) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "premise", Title: "Premise", Version: version()}, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	for _, t := range tools {
		// The untyped form of AddTool validates nothing. The operation does, with better messages.
		server.AddTool(t.describe(), a.handler(t))
	}
	server.AddReceivingMiddleware(a.announce)
	err := server.Run(ctx, transport)
	return cmp.Or(a.release(ctx), err)
}

func (a *adapter) handler(t *tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		notice := ""
		a.firstCall.Do(func() {
			a.principal = principal(request.ClientInfo())
			a.store.SetPrincipal(a.principal)
			notice = a.notice(ctx) // again, since some clients never show a model the instructions
		})
		result := a.result(ctx, t, request.Params.Arguments)
		if notice != "" {
			result.Content = append(result.Content, &sdk.TextContent{Text: notice})
		}
		return result, nil
	}
}

func (a *adapter) result(ctx context.Context, t *tool, arguments []byte) *sdk.CallToolResult {
	reply, err := a.call(ctx, t, arguments)
	if err != nil {
		// No structured content: clients hold it to the output schema even in an error.
		return &sdk.CallToolResult{IsError: true, Content: text(t.refusal(err))}
	}
	return &sdk.CallToolResult{Content: text(reply), StructuredContent: reply}
}

func text(value jsontext.Value) []sdk.Content {
	return []sdk.Content{&sdk.TextContent{Text: string(value)}}
}

// call runs a tool's operation and returns the reply as the client is to see it.
func (a *adapter) call(ctx context.Context, t *tool, arguments []byte) (jsontext.Value, error) {
	args, err := parseArguments(arguments)
	if err != nil {
		return nil, err
	}
	window, err := t.window(args)
	if err != nil {
		return nil, err
	}
	a.bindCites(args)
	var reply []byte
	if t.run != nil {
		reply, err = t.run(ctx, a, args)
	} else {
		reply, err = a.send(ctx, t.Operation, args)
	}
	if err != nil {
		return nil, err
	}
	reply, shown, err := window.trim(reply)
	if err == nil && ctx.Err() == nil { // nobody reads the reply to a cancelled call
		a.pins.note(shown, args.has("content"))
	}
	return reply, err
}

func (a *adapter) send(ctx context.Context, op *serve.Operation, args arguments) ([]byte, error) {
	return a.store.Call(ctx, op.Name, args.encode())
}

func (t *tool) refusal(err error) jsontext.Value {
	whole := serve.ErrorJSON(err)
	if trimmed, _, err := (window{wholeText: t.single}).trim(whole); err == nil {
		return trimmed
	}
	return whole
}

// principal leaves out the client's version, so that one revocation finds all that it wrote.
func principal(info *sdk.Implementation) string {
	const longest = 200
	name := ""
	if info != nil {
		name = strings.Join(strings.FieldsFunc(cut(info.Name, longest), func(r rune) bool { return !unicode.IsPrint(r) }), " ")
	}
	if name = strings.TrimSpace(name); name == "" {
		name = "unnamed"
	}
	return "mcp:" + name
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
