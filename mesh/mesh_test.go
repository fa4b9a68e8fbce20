package mesh_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/premise/premise"
	"github.com/premise/premise/mesh"
)

var testKey = mesh.Key{1, 2, 3}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startBroker(t testing.TB) *server.Server {
	broker := must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true}))
	broker.Start()
	t.Cleanup(func() {
		broker.Shutdown()
		broker.WaitForShutdown()
	})
	if !broker.ReadyForConnections(time.Minute) {
		t.Fatal("the broker did not start")
	}
	return broker
}

// joined opens a new store in a mesh. It is verified when the test ends.
func joined(t testing.TB, url string) *premise.Store {
	store := must(premise.Open(t.TempDir(), nil))
	m := must(mesh.Join(t.Context(), store, mesh.Config{URL: url, Key: testKey}))
	t.Cleanup(func() {
		if v, err := store.Verify(context.Background(), premise.VerifyOptions{}); err != nil || !v.OK {
			t.Errorf("verify: %v %q", err, v.Problems)
		}
		if err := errors.Join(m.Close(), store.Close()); err != nil {
			t.Error(err)
		}
	})
	return store
}

func awaitState(t testing.TB, store *premise.Store, id string, want premise.State) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); must(store.Check(id))[0] != want; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%q is %s, want %s; %+v", id, must(store.Check(id))[0], want, must(store.MeshStatus(t.Context())))
		}
	}
}

func TestAForgetOnOneEngineInvalidatesOnAnother(t *testing.T) {
	url, ctx := startBroker(t).ClientURL(), t.Context()
	a, b := joined(t, url), joined(t, url)
	must(a.Put(ctx, premise.Draft{ID: "fact", Content: "true for now"}))
	awaitState(t, b, "fact", premise.Valid)
	must(b.Put(ctx, premise.Draft{ID: "lesson", Content: "derived", Cites: []string{"fact"}}))
	awaitState(t, a, "lesson", premise.Valid)

	must(a.Forget(ctx, "fact", premise.ForgetOptions{Reason: "over", PeerWait: premise.PeerWait{WaitFor: []string{premise.AllPeers}, WaitMS: 60_000}}))
	if _, err := b.Get("lesson"); !errors.Is(err, premise.ErrStale) {
		t.Fatalf("after the wait, the peer answers %v", err)
	}
}

func TestANewEngineCatchesUpWithoutWhatWasErased(t *testing.T) {
	url, ctx := startBroker(t).ClientURL(), t.Context()
	a, b := joined(t, url), joined(t, url)
	var file strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&file, `{"id":"r%d","content":"record %[1]d"}`+"\n", i)
	}
	must(a.Import(ctx, strings.NewReader(file.String()), premise.ImportOptions{}))
	must(a.Put(ctx, premise.Draft{ID: "large", Content: strings.Repeat("x", premise.MaxContent), Cites: []string{"r7"}}))
	awaitState(t, b, "large", premise.Valid)
	must(b.Erase(ctx, "r7", premise.EraseOptions{Reason: "asked to", Cascade: new(false)}))
	awaitState(t, a, "r7", premise.Erased)
	time.Sleep(time.Second)

	late := joined(t, url)
	awaitState(t, late, "r7", premise.Erased)
	awaitState(t, late, "large", premise.Stale)
	awaitState(t, late, "r8", premise.Valid)
	for _, store := range []*premise.Store{a, b, late} {
		if problems := must(store.MeshStatus(ctx)).Problems; len(problems) > 0 {
			t.Errorf("problems: %+v", problems)
		}
	}
}

func TestAnotherKeyIsRefused(t *testing.T) {
	url := startBroker(t).ClientURL()
	joined(t, url)
	store := must(premise.Open(t.TempDir(), nil))
	defer store.Close()
	_, err := mesh.Join(t.Context(), store, mesh.Config{URL: url, Key: mesh.Key{9}})
	if !errors.Is(err, premise.ErrInvalid) || must(store.MeshStatus(t.Context())).Joined {
		t.Fatalf("join with another key: %v", err)
	}
}
