package client_test

import (
	"context"
	"fmt"
	"os"

	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "premise")
	check(err)
	defer os.RemoveAll(dir)

	c, err := client.Connect(ctx, dir, client.Options{Profile: "agent"})
	check(err)
	defer c.Close()
	_, err = client.Do(ctx, c, serve.Put, serve.PutRequest{ID: "region", Content: "We deploy to eu-west-1."})
	check(err)
	reply, err := client.Do(ctx, c, serve.Get, serve.GetRequest{ID: "region"})
	check(err)
	fmt.Println(reply.Record.Content)
	// Output: We deploy to eu-west-1.
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
