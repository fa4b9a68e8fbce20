package fuzz

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

const (
	payerVariable = "PREMISE_TEST_PAYER"
	payingIn      = "paying in session " // printed once an agent is under way
)

// payer is the brief of a child process: an agent that pays orders.
type payer struct {
	Dir, URL, Resumes string
	Probes            bool
	// It pays the orders From up to To.
	From, To int
}

// payerBrokeARule is the exit status of an agent that saw a rule broken.
const payerBrokeARule = 9

var errReleasedUnresolved = errors.New("a session was released with an effect unresolved")

func init() {
	brief := os.Getenv(payerVariable)
	if brief == "" {
		return
	}
	var p payer
	err := json.Unmarshal([]byte(brief), &p)
	if err == nil {
		err = p.work(context.Background())
	}
	if err != nil && !errors.Is(err, premise.ErrUnavailable) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(payerBrokeARule)
	}
	os.Exit(0)
}

func (p payer) work(ctx context.Context) error {
	// With a server command that fails, the agent never opens the store itself.
	c, err := client.Connect(ctx, p.Dir, client.Options{Profile: "agent", Server: []string{"false"}})
	if err != nil {
		return err
	}
	defer c.Close()
	opened, err := client.Do(ctx, c, serve.SessionOpen, serve.SessionOpenRequest{Resumes: p.Resumes})
	if err == nil && !p.Probes { // it cannot resolve what it inherits, which would block it
		opened, err = client.Do(ctx, c, serve.SessionOpen, serve.SessionOpenRequest{})
	}
	if err != nil {
		return err
	}
	fmt.Println(payingIn + opened.Session)
	if err := p.release(ctx, c, p.Resumes); err != nil {
		return err
	}
	var orders []string
	for _, effect := range opened.Unresolved {
		if p.Probes {
			orders = append(orders, effect.Key)
		}
	}
	for order := p.From; order < p.To; order++ {
		orders = append(orders, strconv.Itoa(order))
	}
	for _, order := range orders {
		if err := p.pay(ctx, c, opened.Session, order); err != nil {
			return err
		}
	}
	return errors.Join(p.release(ctx, c, p.Resumes), p.release(ctx, c, opened.Session))
}

func (p payer) release(ctx context.Context, c client.Client, session string) error {
	if session == "" {
		return nil
	}
	reply, err := client.Do(ctx, c, serve.SessionRelease, serve.SessionRequest{Session: session})
	if reply.Manifest.RequiresReconciliation {
		return errReleasedUnresolved
	}
	if errors.Is(err, premise.ErrUnresolved) {
		return nil
	}
	return err
}

func (p payer) pay(ctx context.Context, c client.Client, session, order string) error {
	action := premise.Action{Do: func(ctx context.Context, _ premise.Begun) (string, error) { return p.ask(ctx, http.MethodPost, order) }}
	if p.Probes {
		action.Probe = func(ctx context.Context, _ premise.Effect) (bool, string, error) {
			receipt, err := p.ask(ctx, http.MethodGet, order)
			return receipt != "", receipt, err
		}
	}
	intent := premise.Intent{Session: session, Key: order, Target: "orders/" + order, Environment: "test", Lease: premise.MaxLease}
	_, err := premise.RunEffect(ctx, client.Ledger(c), intent, action)
	if errors.Is(err, premise.ErrBusy) || errors.Is(err, premise.ErrBlocked) || errors.Is(err, premise.ErrIndeterminate) {
		return nil
	}
	return err
}

func (p payer) ask(ctx context.Context, method, order string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, p.URL+"/"+order, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
