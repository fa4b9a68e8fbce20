package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// fetch calls an operation and prints nothing.
func fetch[Request, Reply any](ctx context.Context, a *app, op serve.Op[Request, Reply], request Request) (reply Reply, err error) {
	c, err := a.connect(ctx)
	if err != nil {
		return reply, err
	}
	return client.Do(ctx, c, op, request)
}

// stream calls an operation that reads or writes bytes, shows its progress, and returns its reply.
func stream[Request, Reply any](ctx context.Context, a *app, op serve.Op[Request, Reply], request Request, bytes serve.Stream) ([]byte, error) {
	c, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	var bar progress
	defer bar.clear()
	bytes.Progress = bar.reporter()
	return client.DoStream(ctx, c, serve.Op[Request, jsontext.Value](op), request, bytes)
}

// confirmed is any request, with confirm set.
type confirmed[Request any] struct {
	Confirm bool    `json:"confirm"`
	Request Request `json:",embed"`
}

// run is the whole of most commands. It calls an operation, asks before a bulk
// revocation, and prints the reply: with show, or as it came under --json.
func run[Request, Reply any](ctx context.Context, a *app, op serve.Op[Request, Reply], request Request, show func(Reply)) error {
	reply, err := fetch(ctx, a, serve.Op[Request, jsontext.Value](op), request)
	if a.confirmsBulk(err) {
		reply, err = fetch(ctx, a, serve.Op[confirmed[Request], jsontext.Value](op), confirmed[Request]{true, request})
	}
	if err != nil {
		return err
	}
	return present(a, reply, show)
}

// present prints a command's last reply.
func present[Reply any](a *app, data []byte, show func(Reply)) error {
	closeErr := a.disconnect() // first, so that a pager holds up nobody
	if a.json {
		a.printJSON(data)
		return closeErr
	}
	var reply Reply
	if err := json.Unmarshal(data, &reply); err != nil {
		return err
	}
	show(reply)
	return closeErr
}

// presentValue is present for a result that did not come as JSON.
func presentValue[Result any](a *app, result Result, show func(Result)) error {
	closeErr := a.disconnect()
	if a.json {
		return cmp.Or(a.printValue(result), closeErr)
	}
	show(result)
	return closeErr
}

// confirmsBulk reports whether err refuses a bulk revocation that a person at the terminal then agrees to.
func (a *app) confirmsBulk(err error) bool {
	refusal, ok := errors.AsType[*premise.Error](err)
	if !ok || refusal.Code != premise.ErrBulkRevocation || !a.interactive() {
		return false
	}
	return a.ask("This affects %s, among them %s. Go ahead?", plural(refusal.Count, "other record"), some(refusal.Sample, len(refusal.Sample)))
}
