package serve_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// need skips the test unless the probe succeeds. PREMISE_TEST_CLIENTS=1 makes that a failure.
func need(t *testing.T, probe ...string) {
	cmd := exec.Command(probe[0], probe[1:]...)
	cmd.Dir = "../examples/node"
	if err := cmd.Run(); err != nil {
		if os.Getenv("PREMISE_TEST_CLIENTS") == "1" {
			t.Fatalf("%q: %v", probe, err)
		}
		t.Skipf("%q: %v", probe, err)
	}
}

func run(t *testing.T, input, want string, command ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
		t.Fatalf("%q: %v\n%s\nwant %s", command, err, out, want)
	}
}

func TestPythonAndNodeClients(t *testing.T) {
	const refused = "POST the build to api.example.com/deploy\nstale: endpoint retired\n"
	python := []string{"/usr/bin/python3", "-c", "import redis"}
	node := []string{"node", "-e", "require.resolve('redis'); require.resolve('ioredis')"}
	for _, test := range []struct {
		probe        []string
		script, want string
	}{
		{python, "../examples/python/remember.py", refused},
		{python, "../examples/python/gate_vectors.py", "['Refund an order within 30 days']\n['Ask a manager before you refund a gift card']\n"},
		{python, "testdata/pipeline.py", "True None\n2 [b'one', None, [b'two']]\n20000 True 0\n"},
		{node, "../examples/node/remember.mjs", refused},
		{node, "../examples/node/pipeline.mjs", "99 of 100 are valid\n"},
	} {
		t.Run(strings.TrimPrefix(test.script, "../"), func(t *testing.T) {
			t.Parallel()
			need(t, test.probe...)
			_, server := served(t)
			run(t, "", test.want, test.probe[0], test.script, server.Path())
		})
	}
}

func TestRedisCLI(t *testing.T) {
	need(t, "redis-cli", "--version")
	_, server := served(t)
	cli := func(input, want string, args ...string) {
		t.Helper()
		run(t, input, want, append([]string{"redis-cli", "-s", server.Path()}, args...)...)
	}
	cli("", `"op_id"`, "CALL", "put", `{"id": "region", "content": "We deploy to eu-west-1"}`)
	cli("", "We deploy to eu-west-1", "GET", "region")
	cli("", "(nil)", "-3", "--no-raw", "GET", "unknown")
	cli("PING\nGET region\n", "PONG\nWe deploy to eu-west-1\n")
	cli(strings.Repeat(frame("CALL", "put", `{"content":"x","cites":["region"]}`), 500), "errors: 0, replies: 500", "--pipe")
	cli("", `"invalidated":500`, "CALL", "forget", `{"id": "region", "reason": "moved"}`)
	cli("", `DELETED {"code":"deleted"`, "GET", "region")
}

func TestGoRedis(t *testing.T) {
	_, server := served(t)
	ctx := t.Context()
	c := redis.NewClient(&redis.Options{Network: "unix", Addr: server.Path()})
	defer c.Close()
	must(c.TxPipelined(ctx, func(p redis.Pipeliner) error {
		p.Do(ctx, "CALL", "put", `{"id":"a","content":"alpha"}`)
		p.Do(ctx, "CALL", "put", `{"id":"b","content":"beta","cites":["a"]}`)
		p.Do(ctx, "CALL", "update", `{"id":"a","content":"omega"}`)
		return nil
	}))
	if got := fmt.Sprint(must(c.MGet(ctx, "a", "b", "c").Result())); got != "[omega <nil> <nil>]" {
		t.Errorf("MGET: %s", got)
	}
	if err := c.Get(ctx, "b").Err(); !redis.HasErrorPrefix(err, "STALE {") {
		t.Errorf("GET of a stale record: %v", err)
	}
	if err := c.Get(ctx, "c").Err(); !errors.Is(err, redis.Nil) {
		t.Errorf("GET of an unknown id: %v", err)
	}
}
