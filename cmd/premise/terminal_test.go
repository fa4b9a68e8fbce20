//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// onTerminal runs a command on an 80-column pseudo-terminal, with some keys typed ahead.
func (sh shell) onTerminal(typed string, args ...string) (screen string, status int) {
	sh.Helper()
	cmd := sh.command(args...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		sh.Fatal(err)
	}
	defer terminal.Close()
	if _, err := terminal.WriteString(typed); err != nil {
		sh.Fatal(err)
	}
	out, _ := io.ReadAll(terminal) // Linux ends the output with an error
	_ = cmd.Wait()
	return strings.ReplaceAll(string(out), "\r\n", "\n"), cmd.ProcessState.ExitCode()
}

func (sh shell) file(content string) string {
	path := filepath.Join(sh.TempDir(), "input")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		sh.Fatal(err)
	}
	return path
}

func TestStoredTextNeverControlsATerminal(t *testing.T) {
	t.Parallel()
	const controls = "\x1b\a\r\b\x7f\u009b\u0085\u202e\u2066\u200f\u061c\u2028"
	const content = "hostile " + controls + "[2J 配送 👩‍💻\n\tsecond line"
	sh := newShell(t)
	sh.run("put", content, "--id", "root")
	sh.run("put", content, "--id", "derived", "--cite", "root")
	if got := sh.run("get", "root"); got != content {
		t.Errorf("piped content is %q, want %q", got, content)
	}
	var reply serve.GetReply
	if screen, _ := sh.onTerminal("", "--json", "get", "root"); json.Unmarshal([]byte(screen), &reply) != nil || reply.Record.Content != content {
		t.Errorf("escaping changed the JSON: %s", screen)
	}
	for _, args := range [][]string{
		{"get", "root"}, {"get", "root", "--long"}, {"get", "root", "--json"}, {"call", "get", `{"id": "root"}`},
		{"list"}, {"search", "hostile"}, {"update", "root", content + "!"}, {"explain", "derived"}, {"explain", "derived", "--json"},
		{"get", "x" + controls}, {"check", "x" + controls}, {"x" + controls}, {"list", "--x" + controls}, {"import", "x" + controls},
	} {
		screen, _ := sh.onTerminal("", args...)
		if screen == "" || strings.ContainsAny(screen, controls) {
			t.Errorf("%q printed %q", args, screen)
		}
	}
	if screen, _ := sh.onTerminal("", "get", "root"); !strings.Contains(screen, `\x1b\a\r\b\x7f\u009b`) || !strings.HasSuffix(screen, "配送 👩‍💻\n\tsecond line!\n") {
		t.Errorf("get printed %q", screen)
	}
}

func TestTablesFitTheTerminal(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.run("put", strings.Repeat("住所", 100), "--id", "配送先")
	want := "ID      LANE   STATE  CONTENT\n配送先  facts  valid  " + strings.Repeat("住所", 14) + "…\n"
	if screen, _ := sh.onTerminal("", "list"); screen != want {
		t.Errorf("got\n%swant\n%s", screen, want)
	}
}

func TestABulkRevocationNeedsAYes(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	var lines strings.Builder
	lines.WriteString(`{"id": "hub", "subject": "the hub", "content": "hub"}` + "\n")
	for i := range 1200 {
		fmt.Fprintf(&lines, `{"id": "d%d", "content": "dependent", "cites": ["hub"]}`+"\n", i)
	}
	hub, replacement := sh.file(lines.String()), sh.file(`{"subject": "the hub", "content": "a new hub"}`)

	for name, args := range map[string][]string{"forget": {"forget", "hub", "--reason", "wrong"}, "import": {"import", replacement}} {
		sh := shell{t, filepath.Join(sh.dir, name)}
		if screen, _ := sh.onTerminal("", "import", hub); !strings.Contains(screen, "committing") || !strings.HasSuffix(screen, "Imported 1201 records.\n") {
			t.Errorf("import showed %q", screen)
		}
		if out, _ := sh.command(args...).CombinedOutput(); !strings.Contains(string(out), "add --confirm") {
			t.Errorf("%s without a terminal printed %s", name, out)
		}
		for _, step := range []struct {
			typed         string
			status, stale int
		}{{"\n", 3, 0}, {"no\n", 3, 0}, {"\x04", 3, 0}, {"y\n", 0, 1200}} {
			screen, status := sh.onTerminal(step.typed, args...)
			var stats premise.Stats
			sh.decode(&stats, "stats")
			if !strings.Contains(screen, "This affects 1200 other records") || status != step.status || stats.Records[premise.Stale] != step.stale {
				t.Errorf("%s, answered %q: status %d, records %v\n%s", name, step.typed, status, stats.Records, screen)
			}
		}
	}
}
