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

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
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
	goMod := strings.Replace(readFile(t, checkout, "go.mod"), module, "example.com/agent", 1) +
		"\nrequire " + module + " v0.0.0\nreplace " + module + " => \"" + filepath.ToSlash(root) + "\"\n"
	for name, content := range map[string]string{"go.mod": goMod, "go.sum": readFile(t, checkout, "go.sum"), "main.go": readFile(t, checkout, "examples/embed/main.go")} {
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
