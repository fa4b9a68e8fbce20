package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// startServer returns "premise serve" once it takes connections.
func (sh shell) startServer(args ...string) *exec.Cmd {
	sh.Helper()
	server := sh.command(append([]string{"serve"}, args...)...)
	stderr, err := server.StderrPipe()
	if err != nil {
		sh.Fatal(err)
	}
	if err := server.Start(); err != nil {
		sh.Fatal(err)
	}
	sh.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "Serving on") {
			return server
		}
		sh.Log(lines.Text())
	}
	sh.Fatal("the server did not start")
	return nil
}

func TestAcknowledgedWritesSurviveSIGKILL(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.run("put", "the first", "--id", "fact 0")
	for round := 1; round <= 5; round++ {
		server := sh.startServer()
		c, err := client.Connect(t.Context(), sh.dir, client.Options{})
		if err != nil {
			t.Fatal(err)
		}
		old, fresh := fmt.Sprint("fact ", round-1), fmt.Sprint("fact ", round)
		if _, err := client.Do(t.Context(), c, serve.Forget, serve.ForgetRequest{ID: old, ForgetOptions: premise.ForgetOptions{Reason: "old"}}); err != nil {
			t.Fatal(err)
		}
		if _, err := client.Do(t.Context(), c, serve.Put, premise.Draft{ID: fresh, Content: fresh}); err != nil {
			t.Fatal(err)
		}
		if err := server.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = server.Wait()
		c.Close()

		var after serve.CheckReply
		if sh.decode(&after, "check", old, fresh); after.States[old] != premise.Deleted || after.States[fresh] != premise.Valid {
			t.Fatalf("after the kill: %v", after.States)
		}
	}
	sh.run("verify")
}

func TestCommandsStartedTogetherAllGetTheirTurn(t *testing.T) {
	t.Parallel()
	const commands = 12
	sh := newShell(t)
	var all sync.WaitGroup
	for i := range commands {
		all.Go(func() {
			if out, err := sh.command("put", fmt.Sprint("fact ", i)).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	all.Wait()
	var stats premise.Stats
	if sh.decode(&stats, "stats"); stats.Records[premise.Valid] != commands {
		t.Errorf("records: %v", stats.Records)
	}
}
