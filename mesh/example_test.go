package mesh_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/premise/premise"
	"github.com/premise/premise/mesh"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "premise")
	check(err)
	defer os.RemoveAll(dir)
	const user, password = "engine", "secret"
	broker, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, Username: user, Password: password, NoSigs: true,
	})
	check(err)
	broker.Start()
	defer broker.Shutdown()
	broker.ReadyForConnections(time.Minute)
	url, secret := broker.ClientURL(), strings.Repeat("5e", 32)

	var stores []*premise.Store
	for _, name := range []string{"here", "there"} {
		store, err := premise.Open(filepath.Join(dir, name), nil)
		check(err)
		defer store.Close()
		key, err := mesh.ParseKey(secret)
		check(err)
		m, err := mesh.Join(ctx, store, mesh.Config{URL: url, Key: key, Options: []nats.Option{nats.UserInfo(user, password)}})
		check(err)
		defer m.Close() // before the store, so that the last commits are published
		stores = append(stores, store)
	}

	_, err = stores[0].Put(ctx, premise.Draft{ID: "region", Content: "We deploy to eu-west-1."})
	check(err)
	_, err = stores[1].Feed(ctx, premise.FeedOptions{EventFilter: premise.EventFilter{Type: "sr_synced"}, Wait: time.Minute})
	check(err)
	region, err := stores[1].Get("region")
	check(err)
	fmt.Println(region.Content)
	// Output: We deploy to eu-west-1.
}
