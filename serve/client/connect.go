package client

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/socket"
	"github.com/premise/premise/serve"
)

// Options says who connects, and what to do if no server has the store.
type Options struct {
	Profile   string // empty: operator
	Scope     string // empty: not bound to one
	Principal string // empty: the owning process's, which is usually the OS user

	// Server is the command line of a program that calls [serve.Run] on the same
	// directory with Background set; see [BackgroundCommand]. Long-lived callers
	// give one, so that they share the store. If it is nil, the client opens the
	// store itself, and serves it only if it is still open after half of Wait.
	Server []string
	// Starting, if not nil, is called each time that Server is started.
	Starting func()

	Wait   time.Duration // for an owner that does not serve; zero means [serve.DefaultWait]
	Logger *slog.Logger  // for a store that the client opens itself; nil is silent
}

// maxSockets bounds one client's concurrent calls through a server.
const maxSockets = 64

// Connect returns a client of the store in dir, which is created if need be.
// It goes through the server that has the store, if there is one, and finds
// the next owner when that server leaves. A write is never sent twice: if its
// reply is lost, the call fails with [premise.ErrUnavailable] and says so.
func Connect(ctx context.Context, dir string, opts Options) (Client, error) {
	if dir == "" {
		return nil, &premise.Error{Code: premise.ErrInvalid, Message: "name the store's directory"}
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, premise.AsError(err)
	}
	opts.Wait = cmp.Or(opts.Wait, serve.DefaultWait)
	c := &connection{dir: dir, opts: opts, slots: make(chan struct{}, maxSockets), finding: make(chan struct{}, 1)}
	_, remote, err := c.acquire(ctx)
	if err != nil {
		return nil, premise.AsError(err)
	}
	c.release(remote)
	return c, nil
}

// A connection reaches the store's owner, whoever that is at the time.
type connection struct {
	dir     string
	slots   chan struct{} // one for each call in progress
	finding chan struct{} // held by the one call that is looking for the owner

	mu     sync.Mutex
	opts   Options
	idle   []*remote
	store  *premise.Store // set once this process is the owner
	local  Client
	server *serve.Server // set once it has been the owner for long
	closed bool
}

func (c *connection) Call(ctx context.Context, name string, request []byte) ([]byte, error) {
	return c.run(ctx, name, request, nil)
}

func (c *connection) Stream(ctx context.Context, name string, request []byte, stream serve.Stream) ([]byte, error) {
	return c.run(ctx, name, request, &stream)
}

// maxInterruptions is how often a call is tried again that may itself be what stops the server.
const maxInterruptions = 3

func (c *connection) run(ctx context.Context, name string, request []byte, stream *serve.Stream) ([]byte, error) {
	op, err := serve.Find(name)
	if err := cmp.Or(err, serve.CheckSize(request)); err != nil {
		return nil, err
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, premise.AsError(ctx.Err())
	}
	for interruptions := 0; ; {
		local, remote, err := c.acquire(ctx)
		switch {
		case err != nil:
			return nil, premise.AsError(err)
		case local != nil && stream != nil:
			return local.Stream(ctx, name, request, *stream)
		case local != nil:
			return local.Call(ctx, name, request)
		}
		reply, err := remote.call(ctx, name, request, stream)
		c.release(remote)
		lost, ok := errors.AsType[*socket.LostError](err)
		switch {
		case err == nil:
			return reply, nil
		case !ok:
			return nil, premise.AsError(err)
		case !lost.Sent && !remote.streamed:
			continue
		case op.Writes:
			return nil, unavailable("%w; the %s may or may not have been stored, so look before you send it again", cmp.Or(ctx.Err(), err), name)
		case ctx.Err() != nil || op.Streams || interruptions == maxInterruptions:
			return nil, premise.AsError(cmp.Or(ctx.Err(), err))
		}
		interruptions++
	}
}

// acquire returns the way to the store: in this process, or a socket to give back to release.
func (c *connection) acquire(ctx context.Context) (Client, *remote, error) {
	if local, remote, err := c.atHand(ctx); local != nil || remote != nil || err != nil {
		return local, remote, err
	}
	select {
	case c.finding <- struct{}{}:
		defer func() { <-c.finding }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	if local, remote, err := c.atHand(ctx); local != nil || remote != nil || err != nil {
		return local, remote, err
	}
	c.mu.Lock()
	opts := c.opts
	c.mu.Unlock()
	store, remote, err := findOwner(ctx, c.dir, opts)
	if store == nil {
		return nil, remote, err
	}
	local, err := c.own(store)
	return local, nil, err
}

var errClosed = errors.New("the client is closed")

func (c *connection) atHand(ctx context.Context) (Client, *remote, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch last := len(c.idle) - 1; {
	case c.closed:
		return nil, nil, errClosed
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case c.local == nil && last >= 0:
		remote := c.idle[last]
		c.idle = c.idle[:last]
		return nil, remote, nil
	}
	return c.local, nil, nil
}

// own takes charge of a store that was just opened.
func (c *connection) own(store *premise.Store) (Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	handle := c.opts.identity().Apply(store)
	err := handle.Err()
	if c.closed {
		err = errClosed
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	c.store, c.local = store, Local(handle)
	time.AfterFunc(c.opts.Wait/2, c.share)
	return c.local, nil
}

// share serves the store before others give up waiting for it, as they would
// behind a long import or an unanswered prompt. Doing so from the start would
// cut off their streams whenever a brief command ends.
func (c *connection) share() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.store != nil {
		c.server, _ = serve.Attach(c.store) // without a socket, others are told who has the store
	}
}

func (o Options) identity() serve.Identity {
	return serve.Identity{Profile: o.Profile, Scope: o.Scope, Principal: o.Principal}
}

func (c *connection) release(r *remote) {
	if r == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || r.broken || r.principal != c.opts.Principal {
		r.Close()
		return
	}
	c.idle = append(c.idle, r)
}

func (c *connection) SetPrincipal(principal string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if principal == c.opts.Principal {
		return
	}
	c.opts.Principal = principal
	c.closeIdle() // a socket cannot change who it is
	if c.local != nil {
		c.local = Local(c.opts.identity().Apply(c.store))
	}
}

func (c *connection) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeIdle()
	store := c.store
	c.closed, c.store, c.local = true, nil, nil
	if store == nil {
		return nil
	}
	if c.server != nil {
		return errors.Join(c.server.Close(), store.Close())
	}
	return store.Close()
}

func (c *connection) closeIdle() {
	for _, r := range c.idle {
		r.Close()
	}
	c.idle = nil
}
