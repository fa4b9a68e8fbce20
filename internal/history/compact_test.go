package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/link"
)

func TestOldCopiesOfHeadsAreCompactedAway(t *testing.T) {
	const dependents = 40_000 // enough for several levels, and more than one compaction takes
	ctx, store := t.Context(), must(premise.Open(t.TempDir(), nil))
	defer store.Close()
	var lines strings.Builder
	for n := range dependents {
		fmt.Fprintf(&lines, `{"id": "%d", "content": "%0500d", "cites": ["hub"]}`+"\n", n, n)
	}
	must(store.Put(ctx, premise.Draft{ID: "hub", Content: "a premise"}))
	must(store.Import(ctx, strings.NewReader(lines.String()), premise.ImportOptions{}))
	engine := must(link.EngineOf(store))
	must(0, engine.Snapshot())
	must(0, engine.History.CompactHeads(ctx)) // to the lowest level, as in an old store
	must(store.Forget(ctx, "hub", premise.ForgetOptions{Reason: "wrong", Confirm: true}))
	must(0, engine.Snapshot())

	for deadline := time.Now().Add(time.Minute); must(engine.History.HeadRows()) != dependents+1; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d rows hold %d heads", must(engine.History.HeadRows()), dependents+1)
		}
	}
	if verified := must(store.Verify(ctx, premise.VerifyOptions{})); !verified.OK {
		t.Fatal(verified.Problems)
	}
}
