// Refund shows an agent being killed in mid-payment, and its successor finding
// out what happened instead of paying again.
//
//	go run ./examples/refund
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"

	"github.com/premise/premise"
)

func main() {
	var err error
	if len(os.Args) == 3 {
		err = agent(context.Background(), os.Args[1], os.Args[2])
	} else {
		err = story()
	}
	if err != nil {
		log.Fatal(err)
	}
}

// story runs a payment service that does not deduplicate, and the agent twice.
func story() error {
	dir, err := os.MkdirTemp("", "refund")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	var refunds atomic.Int32
	first, kill := context.WithCancel(context.Background())
	defer kill()
	payments := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && refunds.Add(1) == 1 {
			fmt.Println("payments: refunded; the agent is killed before it hears so")
			kill()
			<-r.Context().Done()
		}
		if refunds.Load() > 0 {
			fmt.Fprintf(w, "refund re_%d", refunds.Load())
		}
	}))
	defer payments.Close()

	for _, ctx := range []context.Context{first, context.Background()} {
		cmd := exec.CommandContext(ctx, os.Args[0], dir, payments.URL+"/orders/42/refund")
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil && ctx.Err() == nil {
			return err
		}
	}
	fmt.Println("payments: refunds made:", refunds.Load())
	return nil
}

// agent refunds order 42. It remembers nothing from one run to the next.
func agent(ctx context.Context, dir, url string) error {
	store, err := premise.Open(dir, nil)
	if err != nil {
		return err
	}
	defer store.Close()
	if _, err := store.Put(ctx, premise.Draft{ID: "order-42", Content: "Order 42 arrived broken."}); err != nil {
		return err
	}
	sessions, err := takeOver(ctx, store)
	if err != nil {
		return err
	}

	intent := premise.Intent{
		Session: sessions[0], Key: "refund:order-42", Target: "payments:/orders/42", Environment: "demo",
		Payload: []byte("19.99 EUR"), Cites: []string{"order-42"},
	}
	result, err := premise.RunEffect(ctx, store, intent, premise.Action{
		Do: func(ctx context.Context, _ premise.Begun) (string, error) {
			fmt.Println("agent: paying")
			return request(ctx, http.MethodPost, url)
		},
		Probe: func(ctx context.Context, _ premise.Effect) (bool, string, error) {
			fmt.Println("agent: asking the payment service what happened")
			refund, err := request(ctx, http.MethodGet, url)
			return refund != "", refund, err
		},
	})
	if err != nil {
		return err
	}
	fmt.Printf("agent: %s, with the receipt %q\n", result.Status, result.Receipt)

	for _, session := range sessions {
		manifest, err := store.SessionRelease(ctx, session)
		if err != nil {
			return err
		}
		fmt.Println("agent: released a session; effects in its manifest:", len(manifest.Effects))
	}
	return nil
}

// takeOver returns a new session, and then its predecessor if that left an
// effect behind. Only one agent runs at a time here, so that one must be gone.
func takeOver(ctx context.Context, store *premise.Store) ([]string, error) {
	opened, err := store.SessionOpen(ctx, premise.SessionOptions{Name: "refunds"})
	if err != nil || len(opened.Unresolved) == 0 {
		return []string{opened.Session}, err
	}
	left := opened.Unresolved[0]
	fmt.Printf("agent: an earlier session left %s %s\n", left.Key, left.State)
	if _, err := store.SessionRelease(ctx, left.Session); errors.Is(err, premise.ErrUnresolved) {
		fmt.Println("agent: that session cannot be released yet")
	}
	if _, err := store.SessionRelease(ctx, opened.Session); err != nil {
		return nil, err
	}
	opened, err = store.SessionOpen(ctx, premise.SessionOptions{Name: "refunds", Resumes: left.Session})
	return []string{opened.Session, left.Session}, err
}

func request(ctx context.Context, method, url string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
