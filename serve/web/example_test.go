package web_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/premise/premise"
	"github.com/premise/premise/serve/web"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	dir, err := os.MkdirTemp("", "premise")
	check(err)
	defer os.RemoveAll(dir)
	store, err := premise.Open(dir, nil)
	check(err)
	defer store.Close()
	agent, err := store.TokenCreate(ctx, premise.TokenOptions{Profile: "agent"})
	check(err)
	const address = "localhost:0" // any free port

	listener, err := web.Listen(address, nil) // or with a *tls.Config
	check(err)
	stopped := make(chan error)
	go func() { stopped <- listener.Serve(ctx, web.Handler(store)) }()

	request, err := http.NewRequest(http.MethodPost, listener.URL()+"/api/v1/check", strings.NewReader(`{"ids": ["region"]}`))
	check(err)
	request.Header.Set("Authorization", "Bearer "+agent.Token)
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	check(err)
	fmt.Print(string(reply))
	stop()
	check(<-stopped)
	// Output: {"states":{"region":"not_found"}}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
