//go:build unix

package main

import (
	"bufio"
	"os"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
)

func TestFeedFollowsAcrossServers(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.run("put", "before the feed", "--id", "early")
	feed := sh.command("feed", "--json", "--since-seq", "0")
	feed.Stderr = t.Output()
	stdout, err := feed.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := feed.Start(); err != nil {
		t.Fatal(err)
	}
	lines, seq := bufio.NewScanner(stdout), uint64(0)
	wantNext := func(id string) {
		t.Helper()
		var event premise.Event
		if seq++; !lines.Scan() || json.Unmarshal(lines.Bytes(), &event) != nil || event.Seq != seq || event.RecordID != id {
			t.Fatalf("event %d is %q, want one of %s", seq, lines.Text(), id)
		}
	}
	wantNext("early")
	sh.run("put", "through the background server", "--id", "shared")
	wantNext("shared")
	sh.startServer()
	sh.run("put", "after a takeover", "--id", "late")
	wantNext("late")

	if err := feed.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := feed.Wait(); err != nil {
		t.Errorf("on SIGINT: %v", err)
	}
}
