package premise_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/premise/premise"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "premise")
	check(err)
	defer os.RemoveAll(dir)

	store, err := premise.Open(dir, nil)
	check(err)
	defer store.Close()
	_, err = store.Put(ctx, premise.Draft{ID: "endpoint", Content: "The release API is at /v1."})
	check(err)
	_, err = store.Put(ctx, premise.Draft{ID: "deploy", Content: "POST to /v1/deploys.", Cites: []string{"endpoint"}})
	check(err)
	_, err = store.Forget(ctx, "endpoint", premise.ForgetOptions{Reason: "retired"})
	check(err)
	_, err = store.Get("deploy")
	fmt.Println(errors.Is(err, premise.ErrStale)) // true
	// Output: true
}

func ExampleStore_Get() {
	ctx, store, done := exampleStore()
	defer done()

	endpoint, err := store.Get("endpoint")
	check(err)
	_, err = store.Put(ctx, premise.Draft{
		ID: "health", Lane: "procedures", Content: "GET /v1/health first.",
		Cites: []string{endpoint.Ref()}, // the version that was read
	})
	check(err)
	fmt.Println(endpoint.Content)
	// Output: The release API is at /v1.
}

func ExampleError() {
	ctx, store, done := exampleStore()
	defer done()
	_, err := store.Forget(ctx, "endpoint", premise.ForgetOptions{Reason: "retired"})
	check(err)

	_, err = store.Get("deploy")
	if refusal, ok := errors.AsType[*premise.Error](err); ok && refusal.Code == premise.ErrStale {
		fmt.Println(refusal.Cause.ID, "was", refusal.Cause.Reason)
	}
	// Output: endpoint was retired
}

// A fact has changed, so what rested on it is worked out again.
func ExampleStore_Readmit() {
	ctx, store, done := exampleStore()
	defer done()
	_, err := store.Update(ctx, "endpoint", premise.Revision{Content: new("The release API is at /v2.")})
	check(err)

	why, err := store.Explain(ctx, "deploy")
	check(err)
	now := why.Premises[0].Replacement
	change, err := store.Readmit(ctx, "deploy", premise.ReadmitOptions{
		Content: new("POST to /v2/deploys."), Cites: []string{now.Ref},
	})
	check(err)
	fmt.Println(why.State, why.Path, now.Content)
	fmt.Println(change.Record.State, change.Record.Content)
	// Output:
	// stale [deploy endpoint] The release API is at /v2.
	// valid POST to /v2/deploys.
}

// A forget was a mistake, and is undone.
func ExampleStore_ReadmitOp() {
	ctx, store, done := exampleStore()
	defer done()
	mistake, err := store.Forget(ctx, "endpoint", premise.ForgetOptions{Reason: "retired"})
	check(err)

	_, err = store.Undelete(ctx, "endpoint", premise.UndeleteOptions{})
	check(err)
	repaired, err := store.ReadmitOp(ctx, mistake.OpID, premise.ReadmitOpOptions{})
	check(err)
	fmt.Println(repaired.Readmitted, "readmitted,", repaired.Remaining, "still stale")
	// Output: 1 readmitted, 0 still stale
}

func ExampleStore_Batch() {
	ctx, store, done := exampleStore()
	defer done()

	change, err := store.Batch(ctx, premise.BatchOptions{}, func(tx *premise.Store) error {
		if _, err := tx.Forget(ctx, "endpoint", premise.ForgetOptions{Reason: "moved"}); err != nil {
			return err
		}
		_, err := tx.Put(ctx, premise.Draft{ID: "endpoint-v2", Content: "The release API is at /v2."})
		return err
	})
	check(err)
	fmt.Println("stale:", change.Sample)
	// Output: stale: [deploy]
}

func ExampleStore_Check() {
	ctx, store, done := exampleStore()
	defer done()
	deploy, err := store.Get("deploy")
	check(err)
	cached := deploy.Ref()
	_, err = store.Forget(ctx, "endpoint", premise.ForgetOptions{Reason: "retired"})
	check(err)

	fmt.Println(store.Check(cached, "endpoint", "unknown"))
	// Output: [stale deleted not_found] <nil>
}

func ExampleStore_Search() {
	ctx, store, done := exampleStore()
	defer done()

	found, err := store.Search(ctx, "deploying", premise.SearchOptions{})
	check(err)
	for _, hit := range found.Hits {
		fmt.Println(hit.Record.Content)
	}
	// Output: POST to /v1/deploys.
}

func ExampleStore_Scope() {
	ctx, store, done := exampleStore()
	defer done()

	ann := store.As("agent").Scope("ann")
	_, err := ann.Put(ctx, premise.Draft{ID: "tea", Lane: "preferences", Content: "Likes green tea."})
	check(err)
	_, err = store.Scope("bo").Get("tea")
	fmt.Println(errors.Is(err, premise.ErrNotFound)) // true
	// Output: true
}

func ExampleStore_Follow() {
	ctx, store, done := exampleStore()
	defer done()
	_, err := store.Forget(ctx, "endpoint", premise.ForgetOptions{Reason: "retired"})
	check(err)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	evict := func(id string) { fmt.Println("evicted", id); stop() }

	var lastSeq uint64
	for event, err := range store.Follow(ctx, lastSeq, premise.EventFilter{Type: "sr_invalidated"}) {
		if err != nil {
			break // ctx has ended, or the store has closed
		}
		evict(event.RecordID)
	}
	// Output: evicted deploy
}

func ExampleRunEffect() {
	ctx, store, done := exampleStore()
	defer done()
	_, err := store.Put(ctx, premise.Draft{ID: "order-42", Content: "Order 42 arrived broken."})
	check(err)
	body := []byte(`{"amount": 70}`)
	refund := func(context.Context, premise.Begun) (receipt string, err error) { return "refund re_1", nil }
	wasRefunded := func(context.Context, premise.Effect) (applied bool, evidence string, err error) {
		return false, "", nil
	}

	opened, err := store.SessionOpen(ctx, premise.SessionOptions{Name: "refunds"})
	check(err)
	result, err := premise.RunEffect(ctx, store, premise.Intent{
		Session: opened.Session, Key: "refund:order-42", Target: "payments:/orders/42",
		Environment: "prod", Payload: body, Cites: []string{"order-42"},
	}, premise.Action{Do: refund, Probe: wasRefunded})
	check(err)
	manifest, err := store.SessionRelease(ctx, opened.Session)
	check(err)
	fmt.Println(result.Receipt, manifest.Effects[0].State)
	// Output: refund re_1 FULLY_COMMITTED
}

func ExampleSigner() {
	ctx, store, done := exampleStore()
	defer done()
	page, err := store.Get("endpoint")
	check(err)

	public, private, err := ed25519.GenerateKey(nil)
	check(err)
	_, err = store.KeyRegister(ctx, "crawler", public)
	check(err)

	signer := premise.Signer{Key: "crawler", Private: private}
	draft, err := signer.Sign(premise.Draft{ID: "menu", Content: "Café", Cites: []string{page.Ref()}})
	check(err)
	change, err := store.Put(ctx, draft)
	check(err)
	fmt.Println("signed by", change.Record.Provenance.Key)
	// Output: signed by crawler
}

func ExampleRestore() {
	ctx := context.Background()
	root, err := os.MkdirTemp("", "premise")
	check(err)
	defer os.RemoveAll(root)
	dir, newDir, archive := filepath.Join(root, "old"), filepath.Join(root, "new"), filepath.Join(root, "archive")
	file := new(bytes.Buffer)

	store, err := premise.Open(dir, &premise.Options{Archive: archive}) // remembered from now on
	check(err)
	_, err = store.Put(ctx, premise.Draft{Content: "The release API is at /v1."})
	check(err)
	summary, err := store.Export(ctx, file, premise.ExportOptions{}) // while the store is in use
	check(err)
	check(store.Close())

	// After the disk is lost:
	restored, err := premise.Restore(ctx, newDir, file, premise.RestoreOptions{Archive: archive})
	check(err)
	fmt.Println("same engine:", restored.Engine == summary.Engine, "gap:", restored.Gap)
	// Output: same engine: true gap: false
}

// exampleStore holds the fact "endpoint" and the procedure "deploy", which cites it.
func exampleStore() (ctx context.Context, store *premise.Store, done func()) {
	dir, err := os.MkdirTemp("", "premise")
	check(err)
	store, err = premise.Open(dir, nil)
	check(err)
	ctx = context.Background()
	_, err = store.Put(ctx, premise.Draft{ID: "endpoint", Content: "The release API is at /v1."})
	check(err)
	_, err = store.Put(ctx, premise.Draft{ID: "deploy", Lane: "procedures", Content: "POST to /v1/deploys.", Cites: []string{"endpoint"}})
	check(err)
	return ctx, store, func() { check(errors.Join(store.Close(), os.RemoveAll(dir))) }
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
