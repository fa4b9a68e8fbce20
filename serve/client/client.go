// Package client calls the operations of package serve, the same way whether
// the store is in this process or behind its socket.
//
//	c, err := client.Connect(ctx, dir, client.Options{})
//	defer c.Close()
//	reply, err := client.Do(ctx, c, serve.Get, serve.GetRequest{ID: "deploy"})
package client

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// Client calls operations. It is safe for concurrent use, and every error from
// a call is a [*premise.Error].
type Client interface {
	// Call runs the named operation on a JSON request and returns its JSON reply.
	Call(ctx context.Context, op string, request []byte) ([]byte, error)
	// Stream is Call for an operation that reads or writes a stream.
	Stream(ctx context.Context, op string, request []byte, stream serve.Stream) ([]byte, error)
	// SetPrincipal names who later calls are made for, as recorded in provenance.
	SetPrincipal(principal string)
	Close() error
}

// Do calls an operation with its own types.
func Do[Request, Reply any](ctx context.Context, c Client, op serve.Op[Request, Reply], request Request) (Reply, error) {
	return exchange[Reply](request, func(data []byte) ([]byte, error) { return c.Call(ctx, op.Name, data) })
}

// DoStream is [Do] for an operation that streams, such as [serve.Import].
func DoStream[Request, Reply any](ctx context.Context, c Client, op serve.Op[Request, Reply], request Request, stream serve.Stream) (Reply, error) {
	return exchange[Reply](request, func(data []byte) ([]byte, error) { return c.Stream(ctx, op.Name, data, stream) })
}

func exchange[Reply, Request any](request Request, call func([]byte) ([]byte, error)) (Reply, error) {
	var reply Reply
	data, err := json.Marshal(request)
	if err != nil {
		return reply, unencodable(err)
	}
	if data, err = call(data); err != nil {
		return reply, err
	}
	if err := json.Unmarshal(data, &reply); err != nil {
		return reply, premise.AsError(err)
	}
	return reply, nil
}
