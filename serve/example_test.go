package serve_test

import (
	"context"
	"fmt"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func ExampleAttach() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "premise")
	check(err)
	defer os.RemoveAll(dir)
	store, err := premise.Open(dir, nil)
	check(err)
	defer store.Close()
	_, err = store.Put(ctx, premise.Draft{ID: "region", Content: "We deploy to eu-west-1."})
	check(err)

	server, err := serve.Attach(store)
	check(err)
	defer server.Close() // before the store

	elsewhere := redis.NewClient(&redis.Options{Network: "unix", Addr: server.Path()})
	defer elsewhere.Close()
	fmt.Println(elsewhere.Get(ctx, "region").Val())
	// Output: We deploy to eu-west-1.
}

// An adapter of your own needs only the table.
func ExampleOperation_Call() {
	dir, err := os.MkdirTemp("", "premise")
	check(err)
	defer os.RemoveAll(dir)
	store, err := premise.Open(dir, nil)
	check(err)
	defer store.Close()

	op, err := serve.Find("check")
	check(err)
	reply, err := op.Call(context.Background(), store, []byte(`{"ids": ["region"]}`))
	check(err)
	fmt.Println(string(reply))
	// Output: {"states":{"region":"not_found"}}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
