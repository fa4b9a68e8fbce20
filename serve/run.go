package serve

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/socket"
)

const (
	// DefaultWait is how long to wait for an owner of the store that does not serve it.
	DefaultWait = 10 * time.Second
	// DefaultIdle is how long a background server stays without a client.
	DefaultIdle = 30 * time.Second

	watchInterval = 200 * time.Millisecond
)

// Config says what [Run] serves.
type Config struct {
	Dir   string
	Store premise.Options // a zero Wait means DefaultWait

	// Background is for a process that a client started to share the store. Run
	// then returns nil as soon as it is not needed: the store has another owner,
	// no client has been connected for Idle, a foreground server takes over, or
	// the directory is removed. The process should exit when Run returns.
	Background bool
	Idle       time.Duration // zero means DefaultIdle

	// Attachments, such as a mesh, are in place before the first client is
	// served, and closed after the last.
	Attachments []func(context.Context, *premise.Store) (io.Closer, error)
	// Services, such as an HTTP listener, run beside the socket until their
	// context ends. If one fails, all stop and Run returns its error.
	Services []func(context.Context, *premise.Store) error
	// Ready, if not nil, is called with the socket's path once it takes connections.
	Ready func(socket string)
}

var (
	errNotNeeded = errors.New("the background server is not needed")
	errRemoved   = errors.New("the store's directory was removed")
)

// Run opens a store and serves it until ctx ends, then shuts down cleanly and
// returns nil. It takes the store over from a background server.
func Run(ctx context.Context, config Config) error {
	store, err := config.open(ctx)
	if store == nil {
		return err
	}
	closers := []io.Closer{store}
	closeAll := func() (err error) {
		for _, closer := range slices.Backward(closers) {
			err = errors.Join(err, closer.Close())
		}
		return err
	}
	for _, open := range config.Attachments {
		attachment, err := open(ctx, store)
		if err != nil {
			return errors.Join(err, closeAll())
		}
		closers = append(closers, attachment)
	}
	server, err := attach(store, config.Background)
	if err != nil {
		return errors.Join(err, closeAll())
	}
	if config.Ready != nil {
		config.Ready(server.Path())
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, service := range config.Services {
		group.Go(func() error { return service(ctx, store) })
	}
	group.Go(func() error {
		if config.Background {
			return server.watch(ctx, cmp.Or(config.Idle, DefaultIdle))
		}
		<-ctx.Done()
		return nil
	})
	err = group.Wait()
	closeErr := server.Close()
	switch {
	case errors.Is(err, errRemoved):
		return closeErr // closing the store would write to paths that may be a new store's by now
	case errors.Is(err, errNotNeeded), errors.Is(err, context.Canceled):
		err = nil
	}
	return errors.Join(err, closeErr, closeAll())
}

// open returns neither a store nor an error if there is nothing to do.
func (config Config) open(ctx context.Context) (*premise.Store, error) {
	opts := config.Store
	deadline := time.Now().Add(cmp.Or(opts.Wait, DefaultWait))
	opts.Wait = 0
	for ctx.Err() == nil {
		store, err := premise.Open(config.Dir, &opts)
		switch {
		case !errors.Is(err, premise.ErrLocked):
			return store, err
		case config.Background:
			return nil, nil
		case refusesHandover(ctx, config.Dir, deadline) || time.Now().After(deadline):
			return nil, err
		}
		// The old server's clients may start another before this process has
		// the lock, so ask again until it does.
		opts.Wait = 50 * time.Millisecond
	}
	return nil, nil
}

// refusesHandover asks the directory's server, if it has one, to leave.
func refusesHandover(ctx context.Context, dir string, deadline time.Time) bool {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	conn, err := socket.Dial(ctx, dir)
	if err != nil {
		return false
	}
	defer conn.Close()
	_, err = conn.Do(ctx, []byte("HANDOVER"))
	return errors.Is(err, premise.ErrDenied)
}

// watch returns when a background server should leave.
func (s *Server) watch(ctx context.Context, idle time.Duration) error {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.handover:
			return errNotNeeded
		case <-ticker.C:
		}
		if !s.listener.Reachable() {
			return errRemoved
		}
		if s.idleFor() >= idle {
			return errNotNeeded
		}
	}
}
