package client

import (
	"context"
	"sync/atomic"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// Local returns a client of a store in this process, with that handle's
// profile and scope. Closing the client leaves the store open.
func Local(store *premise.Store) Client {
	l := &local{}
	l.store.Store(store)
	return l
}

type local struct {
	store atomic.Pointer[premise.Store]
}

func (l *local) Call(ctx context.Context, name string, request []byte) ([]byte, error) {
	op, err := serve.Find(name)
	if err != nil {
		return nil, err
	}
	return op.Call(ctx, l.store.Load(), request)
}

func (l *local) Stream(ctx context.Context, name string, request []byte, stream serve.Stream) ([]byte, error) {
	op, err := serve.Find(name)
	if err != nil {
		return nil, err
	}
	return op.Stream(ctx, l.store.Load(), request, stream)
}

func (l *local) SetPrincipal(principal string) {
	l.store.Store(l.store.Load().WithPrincipal(principal))
}

func (l *local) Close() error { return nil }
