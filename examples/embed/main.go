// Embed keeps an agent's memory in its own process: it stores a fact and a
// procedure that rests on it, forgets the fact, and is refused the procedure.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/premise/premise"
)

func main() {
	dir, err := os.MkdirTemp("", "premise")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(remember(context.Background(), dir), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func remember(ctx context.Context, dir string) error {
	store, err := premise.Open(dir, nil)
	if err != nil {
		return err
	}
	defer store.Close()

	for _, draft := range []premise.Draft{
		{ID: "endpoint", Content: "The release API is at /v1."},
		{ID: "deploy", Lane: "procedures", Content: "POST the build to /v1/deploys.", Cites: []string{"endpoint"}},
	} {
		if _, err := store.Put(ctx, draft); err != nil {
			return err
		}
	}
	deploy, err := store.Get("deploy")
	if err != nil {
		return err
	}
	fmt.Println("deploy:", deploy.Content)

	change, err := store.Forget(ctx, "endpoint", premise.ForgetOptions{Reason: "retired", Confirm: true})
	if err != nil {
		return err
	}
	fmt.Println("invalidated:", change.Invalidated)

	_, err = store.Get("deploy")
	var refusal *premise.Error
	if !errors.Is(err, premise.ErrStale) || !errors.As(err, &refusal) {
		return errors.Join(errors.New("deploy should have been refused as stale"), err)
	}
	fmt.Printf("deploy is %s: %s was %s\n", refusal.State, refusal.Cause.ID, refusal.Cause.Reason)
	return nil
}
