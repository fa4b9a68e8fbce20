//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/premise/premise"
)

func TestOnlyALargeStoreOnATerminalIsKeptOpenUnasked(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name            string
		large, terminal bool
		flags           []string
		kept, told      bool
	}{
		{name: "small", terminal: true},
		{name: "script", large: true},
		{name: "declined", large: true, terminal: true, flags: []string{"--keep-open=false"}},
		{name: "person", large: true, terminal: true, kept: true, told: true},
		{name: "asked", flags: []string{"--keep-open"}, kept: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			sh := newMCPStore(t) // whose clean-up ends the server
			sh.run("put", "a fact", "--id", "a")
			if ballast := filepath.Join(sh.dir, "ballast"); c.large {
				if err := errors.Join(os.WriteFile(ballast, nil, 0o600), os.Truncate(ballast, largeStore)); err != nil {
					t.Fatal(err)
				}
			}
			for _, told := range []bool{c.told, false} {
				var shown string
				if args := append(c.flags, "get", "a"); c.terminal {
					shown, _ = sh.onTerminal("", args...)
				} else {
					shown = sh.run(args...)
				}
				if !strings.Contains(shown, "a fact") || strings.Contains(shown, "stays open") != told {
					t.Errorf("it printed %q", shown)
				}
			}
			store, err := premise.Open(sh.dir, nil)
			if errors.Is(err, premise.ErrLocked) != c.kept {
				t.Errorf("opening it afterwards: %v", err)
			}
			if err == nil {
				store.Close()
			}
		})
	}
}
