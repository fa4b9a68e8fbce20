package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/web"
)

// door is an interface to a store. call returns nanoseconds, and stops the case
// if it is refused.
type door struct {
	name   string
	offers func(*serve.Operation) bool
	call   func(op *serve.Operation, request string) float64
}

const (
	goDoor    = "Go"
	aloneDoor = "CLI, no server"
)

var doorNames = []string{goDoor, "Socket", "HTTP", "MCP", "CLI", aloneDoor}

func always(*serve.Operation) bool { return true }

// brief leaves to Go and the command what streams or reads the whole store.
func brief(op *serve.Operation) bool { return !op.Streams && op != serve.Verify.Operation }

// doors serves the scene's store from this process.
func (s *scene) doors(binary string) []door {
	server := must(serve.Attach(s.store.Store))
	s.cleanup(server.Close)
	return []door{{goDoor, always, s.callGo}, s.socketDoor(server), s.httpDoor(), s.mcpDoor(binary), s.commandDoor("CLI", binary)}
}

// callGo times the store's own method, with no JSON.
func (s *scene) callGo(op *serve.Operation, request string) float64 {
	call, stream := must(op.Bind([]byte(request))), serve.Stream{Out: io.Discard}
	if op.Streams {
		stream.In = s.arrivals()
	}
	return timed(func() { must(call(s.ctx, s.store.Store, stream)) })
}

func (s *scene) socketDoor(server *serve.Server) door {
	link := s.socketPath()
	check(os.Symlink(server.Path(), link))
	c := newRESPClient(s.dial(link))
	return door{"Socket", brief, func(op *serve.Operation, request string) float64 {
		return timed(func() {
			c.queue("CALL", op.Name, request)
			c.flush()
			c.reply()
		})
	}}
}

func (s *scene) httpDoor() door {
	server, token := httptest.NewServer(web.Handler(s.store.Store)), s.fill("token")
	s.cleanup(func() error { server.Close(); return nil })
	return door{"HTTP", brief, func(op *serve.Operation, request string) float64 {
		post := must(http.NewRequestWithContext(s.ctx, http.MethodPost, server.URL+"/api/v1/"+op.Name, strings.NewReader(request)))
		post.Header.Set("Authorization", "Bearer "+token)
		post.Header.Set("Content-Type", "application/json")
		return timed(func() {
			reply, err := server.Client().Do(post)
			check(err)
			defer reply.Body.Close()
			if body := must(io.ReadAll(reply.Body)); reply.StatusCode != http.StatusOK {
				check(fmt.Errorf("%s: %s", reply.Status, body))
			}
		})
	}}
}

func (s *scene) mcpDoor(binary string) door {
	c := s.newMCPClient(exec.Command(binary, "--dir", s.store.dir, "--profile", "operator", "mcp"))
	type tool struct {
		Name string `json:"name"`
	}
	var listed struct {
		Result struct {
			Tools []tool `json:"tools"`
		} `json:"result"`
	}
	check(json.Unmarshal(c.request("tools/list", []byte("{}")), &listed))
	offers := func(op *serve.Operation) bool { return slices.Contains(listed.Result.Tools, tool{op.Name}) }
	return door{"MCP", offers, func(op *serve.Operation, request string) float64 {
		_, took := callTool[jsontext.Value](c, op.Name, jsontext.Value(request))
		return took
	}}
}

func (s *scene) commandDoor(name, binary string) door {
	return door{name, always, func(op *serve.Operation, request string) float64 {
		cmd := exec.CommandContext(s.ctx, binary, "--dir", s.store.dir, "call", op.Name, request)
		var printed bytes.Buffer
		if cmd.Stdout, cmd.Stderr = &printed, &printed; op.Streams {
			cmd.Args, cmd.Stdin, cmd.Stdout = append(cmd.Args[:3], op.Name, "-"), s.arrivals(), io.Discard
		}
		return timed(func() {
			if err := cmd.Run(); err != nil {
				check(fmt.Errorf("%w: %s", err, &printed))
			}
		})
	}}
}
