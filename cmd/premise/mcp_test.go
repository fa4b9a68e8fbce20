package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// mcpStore is an empty directory that "premise mcp" processes share.
type mcpStore struct{ shell }

func newMCPStore(t *testing.T) mcpStore {
	s := mcpStore{newShell(t)}
	t.Cleanup(func() { // take over from the background server, so that it has left before its directory goes
		ctx, stop := context.WithCancel(context.Background())
		defer stop()
		if err := serve.Run(ctx, serve.Config{Dir: s.dir, Ready: func(string) { stop() }}); err != nil {
			t.Error(err)
		}
	})
	return s
}

type mcpAgent struct {
	*sdk.ClientSession
	t *testing.T
}

func (s mcpStore) start(name string, flags ...string) (mcpAgent, error) {
	cmd := exec.Command("premise", append(flags, "--dir", s.dir, "mcp")...)
	session, err := sdk.NewClient(&sdk.Implementation{Name: name}, nil).Connect(s.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	if err == nil {
		s.Cleanup(func() { session.Close() })
	}
	return mcpAgent{session, s.T}, err
}

// expect calls a tool, and looks for each of want in its reply or refusal.
func (a mcpAgent) expect(tool string, args map[string]string, want ...string) {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		a.t.Errorf("%s: %v", tool, err)
		return
	}
	for _, part := range want {
		if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, part) {
			a.t.Errorf("%s %v: no %s in %s", tool, args, part, text)
		}
	}
}

func TestMCPServersShareAnEmptyDirectory(t *testing.T) {
	t.Parallel()
	s := newMCPStore(t)
	agents := make([]mcpAgent, 4)
	var started sync.WaitGroup
	for i := range agents {
		started.Go(func() {
			var err error
			if agents[i], err = s.start(fmt.Sprint("agent", i)); err != nil {
				t.Error(err)
				return
			}
			for j := range 20 {
				started.Go(func() {
					agents[i].expect("put", map[string]string{"id": fmt.Sprint(i, "/", j), "content": "note"}, `"op_id"`)
				})
			}
		})
	}
	if started.Wait(); t.Failed() {
		return
	}
	for i, leaver := range agents {
		for writer := range agents {
			leaver.expect("get", map[string]string{"id": fmt.Sprint(writer, "/19")}, fmt.Sprintf(`"profile":"agent","principal":"mcp:agent%d"`, writer))
		}
		leaver.expect("put", map[string]string{"content": "last words"}, `"op_id"`)
		if err := leaver.Close(); err != nil {
			t.Errorf("server %d ended with %v", i, err)
		}
	}
	shell, err := client.Connect(t.Context(), s.dir, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer shell.Close()
	if page, err := client.Do(t.Context(), shell, serve.List, serve.ListRequest{}); err != nil || len(page.Records) != 84 {
		t.Errorf("%d of 84 records are stored: %v", len(page.Records), err)
	}
}

func TestMCPIdentity(t *testing.T) {
	t.Parallel()
	s := newMCPStore(t)
	ana, err := s.start("app", "--scope", "ana", "--profile", "operator")
	if err != nil {
		t.Fatal(err)
	}
	bo, err := s.start("app", "--scope", "bo")
	if err != nil {
		t.Fatal(err)
	}
	ana.expect("put", map[string]string{"id": "diet", "content": "vegan"}, `"scope":"ana"`, `"profile":"operator"`)
	bo.expect("get", map[string]string{"id": "diet"}, `"code":"not_found"`)
	if _, err := s.start("app", "--profile", "nobody"); err == nil {
		t.Error("an unknown profile was served")
	}
}

func TestMCPTypeScript(t *testing.T) {
	t.Parallel()
	s := newMCPStore(t)
	const examples = checkout + "/examples/node"
	if _, err := os.Stat(examples + "/node_modules/@modelcontextprotocol/sdk"); err != nil && os.Getenv("PREMISE_TEST_CLIENTS") != "1" {
		t.Skip("run npm ci in examples/node")
	}
	const want = `POST the build to api.example.com/deploy
would go stale: deploy
get: stale
now: The API is at api.example.org
check: valid
again: done
done on that belief: deploy:build-7
`
	out, err := exec.CommandContext(t.Context(), "node", examples+"/mcp.mjs", "premise", "--dir", s.dir, "mcp").CombinedOutput()
	if err != nil || string(out) != want {
		t.Errorf("%v\n%s", err, out)
	}
}
