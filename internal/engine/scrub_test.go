package engine

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/internal/filescan"
	"github.com/premise/premise/internal/state"
)

func TestAnInterruptedErasureIsFinishedAtTheNextStart(t *testing.T) {
	dir := t.TempDir()
	var broken atomic.Bool
	hook := func(step durable.Step) error {
		if broken.Load() && step.Op == durable.OpRemove {
			return errors.New("the disk is gone")
		}
		return nil
	}
	e, err := Open(Config{Dir: dir, Tuning: Tuning{Hook: hook}})
	if err != nil {
		t.Fatal(err)
	}
	broken.Store(true)
	err = e.Write(t.Context(), System, func(tx *state.Txn) error {
		return errors.Join(put(tx, "a", "a-secret"), tx.Do(tx.OpOn(tx.Graph.Find("a"), commit.Erase)))
	})
	if err != nil {
		t.Fatal(err)
	}
	if e.Scrub(t.Context()) == nil || e.Close() == nil {
		t.Fatal("the scrub did not notice the broken disk")
	}
	if paths, err := filescan.Find(dir, "a-secret"); err != nil || len(paths) == 0 {
		t.Fatalf("the control found no text before the start: %v", err)
	}

	if e, err = Open(Config{Dir: dir}); err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	if paths, err := filescan.Find(dir, "a-secret"); err != nil || len(paths) > 0 {
		t.Fatalf("after the start, the text is in %q: %v", paths, err)
	}
}
