package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readCheckout(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(checkout, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	prompt       = regexp.MustCompile(`(?m)^\$ `)
	// varying matches what differs from run to run.
	varying = regexp.MustCompile(`\b(op|ref|sr|log|cor)_[0-9a-f]+|\d{4}-\d\d-\d\dT[\d:.]+Z`)
)

// TestTranscripts runs the console blocks of a page in order, on one store, and compares what they print.
func TestTranscripts(t *testing.T) {
	for _, page := range []string{"README.md", "docs/cli.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			dir, blocks := t.TempDir(), consoleBlock.FindAllStringSubmatch(readCheckout(t, page), -1)
			if len(blocks) == 0 {
				t.Fatal("the page has no transcript")
			}
			for _, block := range blocks {
				for _, step := range prompt.Split(block[1], -1)[1:] {
					line, want, _ := strings.Cut(step, "\n")
					cmd := exec.Command("sh", "-c", line)
					cmd.Dir, cmd.Env = checkout, append(os.Environ(), "PREMISE_DIR="+dir)
					got, _ := cmd.CombinedOutput() // a refusal is part of the transcript
					if varying.ReplaceAllString(string(got), "") != varying.ReplaceAllString(want, "") {
						t.Errorf("$ %s\n%s\nbut the page shows\n%s", line, got, want)
					}
				}
			}
		})
	}
}

func TestMakeDemo(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil || testing.Short() {
		t.Skip("it builds the product with make")
	}
	t.Parallel()
	out := mustOutput(t, exec.Command("make", "-C", checkout, "demo"))
	if !regexp.MustCompile(`(?s)To roll back.*3 records went stale.*"rollback" is stale.*reason +retired`).MatchString(out) {
		t.Errorf("the demo printed\n%s", out)
	}
}

func TestAnotherModuleEmbedsTheLibrary(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	t.Parallel()
	const module = "github.com/premise/premise"
	root, err := filepath.Abs(checkout)
	dir := t.TempDir()
	// It starts with our requirements, so that it builds from the module cache alone.
	goMod := strings.Replace(readCheckout(t, "go.mod"), module, "example.com/agent", 1) +
		"\nrequire " + module + " v0.0.0\nreplace " + module + " => \"" + filepath.ToSlash(root) + "\"\n"
	for name, content := range map[string]string{"go.mod": goMod, "go.sum": readCheckout(t, "go.sum"), "main.go": readCheckout(t, "examples/embed/main.go")} {
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	goTool := func(args ...string) string {
		cmd := exec.Command("go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=mod -trimpath")
		return mustOutput(t, cmd)
	}
	const want = "deploy: POST the build to /v1/deploys.\ninvalidated: 1\ndeploy is stale: endpoint was retired\n"
	if got := goTool("run", "."); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if unwanted := regexp.MustCompile(`.*(cobra|modelcontextprotocol|nats-io|redcon).*`).FindAllString(goTool("list", "-deps"), -1); unwanted != nil {
		t.Errorf("the library brings in %v", unwanted)
	}
}
