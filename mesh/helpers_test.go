package mesh_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/premise/premise"
	"github.com/premise/premise/mesh"
)

var testKey = mesh.Key{1, 2, 3}

// patience is for things that take a few seconds at most on an idle machine.
const patience = 90 * time.Second

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func eventually(t testing.TB, what string, attempt func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(min(time.Since(start)/4+time.Millisecond, 100*time.Millisecond)) {
		err := attempt()
		if err == nil {
			return
		}
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
	}
}

func waitingFor(engines ...string) premise.PeerWait {
	return premise.PeerWait{WaitFor: engines, WaitMS: int(patience.Milliseconds())}
}

// startBroker starts one server in this process.
func startBroker(t testing.TB, adjust ...func(*server.Options)) *server.Server {
	options := &server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true}
	for _, change := range adjust {
		change(options)
	}
	broker := must(server.NewServer(options))
	broker.Start()
	t.Cleanup(func() {
		broker.Shutdown()
		broker.WaitForShutdown()
	})
	if !broker.ReadyForConnections(patience) {
		t.Fatal("the broker did not start")
	}
	return broker
}

// open opens a store that is verified when the test ends.
func open(t testing.TB, dir string) *premise.Store {
	store := must(premise.Open(dir, nil))
	t.Cleanup(func() {
		if v, err := store.Verify(context.Background(), premise.VerifyOptions{}); !errors.Is(err, premise.ErrUnavailable) && !v.OK {
			t.Errorf("verify: %v %q", err, v.Problems)
		}
		store.Close()
	})
	return store
}

func join(t testing.TB, store *premise.Store, url string, options ...nats.Option) *mesh.Mesh {
	m := must(mesh.Join(t.Context(), store, mesh.Config{URL: url, Key: testKey, Options: options}))
	t.Cleanup(func() {
		if err := m.Close(); err != nil {
			t.Error(err)
		}
	})
	return m
}

// joined opens a new store in a mesh.
func joined(t testing.TB, url string, options ...nats.Option) *premise.Store {
	store := open(t, t.TempDir())
	join(t, store, url, options...)
	return store
}

func statusOf(store *premise.Store) func() (premise.MeshStatus, error) {
	return func() (premise.MeshStatus, error) { return store.MeshStatus(context.Background()) }
}

func nameOf(store *premise.Store) string { return must(statusOf(store)()).Engine }

func awaitState(t testing.TB, store *premise.Store, id string, want premise.State) {
	t.Helper()
	eventually(t, fmt.Sprintf("%q is %s", id, want), func() error {
		got := must(store.Check(id))[0]
		return unless(got == want, "it is %s; %+v", got, must(statusOf(store)()))
	})
}

func awaitProblem(t testing.TB, status func() (premise.MeshStatus, error), text string) {
	t.Helper()
	eventually(t, fmt.Sprintf("%q is reported", text), func() error {
		got, err := status()
		found := slices.ContainsFunc(got.Problems, func(p premise.MeshProblem) bool { return strings.Contains(p.Message, text) })
		return unless(found, "%+v, %v", got.Problems, err)
	})
}
