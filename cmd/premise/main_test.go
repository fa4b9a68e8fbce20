package main

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"
)

const checkout = "../.."

var programs = map[string]func(){"premise": main}

// TestMain puts this binary on the PATH as each of programs, so that tests run real processes.
func TestMain(m *testing.M) { testscript.Main(m, programs) }

// TestScripts runs testdata/*.txtar, each with a store of its own and $MEMORY, the example memory.
func TestScripts(t *testing.T) {
	memory, err := filepath.Abs(checkout + "/examples/memory.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PREMISE_DIR", filepath.Join(env.WorkDir, "store"))
			env.Setenv("MEMORY", memory)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": scriptExits, "capture": scriptCapture, "await": scriptAwait},
	})
}

// shell runs commands on a store of its own.
type shell struct {
	*testing.T
	dir string
}

func newShell(t *testing.T) shell { return shell{t, filepath.Join(t.TempDir(), "store")} }

func (sh shell) command(args ...string) *exec.Cmd {
	return exec.CommandContext(sh.Context(), "premise", append([]string{"--dir", sh.dir}, args...)...)
}

// run returns the standard output of a command that must succeed.
func (sh shell) run(args ...string) string {
	sh.Helper()
	return mustOutput(sh.T, sh.command(args...))
}

// decode runs a command with --json, and reads its reply.
func (sh shell) decode(reply any, args ...string) {
	sh.Helper()
	if err := json.Unmarshal([]byte(sh.run(append([]string{"--json"}, args...)...)), reply); err != nil {
		sh.Fatal(err)
	}
}

func mustOutput(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}
