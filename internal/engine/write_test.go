package engine

import (
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/internal/state"
)

func put(tx *state.Txn, id, content string) error {
	return tx.Do(&commit.Op{
		Kind: commit.Put, ID: id, Lane: "facts", Stamp: tx.Now,
		Version: &commit.Version{Ordinal: 1, ContentStamp: tx.Now}, Text: &commit.Text{Content: content},
	})
}

// On a full disk the log's mark cannot be replaced, while a record still fits in
// the zeros that were written for it.
func TestAForgetThatIsSyncedWhileATrimFailsStaysInForce(t *testing.T) {
	var full atomic.Bool
	syncing, synced := make(chan struct{}), make(chan struct{})
	holdSync := sync.OnceFunc(func() {
		close(syncing)
		<-synced
	})
	e, err := Open(Config{Dir: t.TempDir(), Tuning: Tuning{Hook: func(step durable.Step) error {
		switch {
		case !full.Load() || filepath.Base(filepath.Dir(step.Path)) != LogDir:
		case strings.Contains(step.Path, "MARK"):
			return syscall.ENOSPC
		case step.Op == durable.OpSync:
			holdSync()
		}
		return nil
	}}})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	if err := e.Write(t.Context(), System, func(tx *state.Txn) error { return put(tx, "a", "a fact") }); err != nil {
		t.Fatal(err)
	}
	num := e.State.Graph.Find("a").Num

	full.Store(true)
	forgot, snapped := make(chan error), make(chan error, 1)
	go func() {
		forgot <- e.Write(t.Context(), System, func(tx *state.Txn) error { return tx.Do(tx.OpOn(tx.Graph.Find("a"), commit.Forget)) })
	}()
	<-syncing
	go func() { snapped <- e.Snapshot() }()
	time.Sleep(200 * time.Millisecond) // a snapshot that does not wait for the sync gets ahead of it
	close(synced)
	if forgetErr, snapshotErr := <-forgot, <-snapped; forgetErr != nil || snapshotErr == nil {
		t.Fatalf("the forget gave %v, and the snapshot %v", forgetErr, snapshotErr)
	}
	if e.State.Graph.Alive(num) {
		t.Error("an acknowledged forget was taken back")
	}
}
