package client

import (
	"context"
	"errors"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/dirlock"
	"github.com/premise/premise/internal/socket"
)

const (
	pollInterval = 5 * time.Millisecond
	// restartAfter spaces out the servers started while another process holds the store.
	restartAfter = 250 * time.Millisecond
)

// A search looks for a store's owner, and provides one if there is none.
type search struct {
	dir  string
	opts Options

	starting <-chan error // the server that this search started, until it ends
	started  time.Time

	owner    string // the last refusal, which names the process that has the store
	deadline time.Time
}

// findOwner returns a connection to the store's server or, if this process is to be the owner, the store.
func findOwner(ctx context.Context, dir string, opts Options) (*premise.Store, *remote, error) {
	s := search{dir: dir, opts: opts}
	for {
		if remote, err := s.dial(ctx); remote != nil || err != nil {
			return nil, remote, err
		}
		var store *premise.Store
		var err error
		if opts.Server == nil {
			store, err = premise.Open(dir, &premise.Options{Logger: opts.Logger})
		} else {
			err = s.ensureServer()
		}
		if store != nil || err != nil && !s.worthWaiting(err) {
			return store, nil, err
		}
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// dial returns nothing at all if no server answers.
func (s *search) dial(ctx context.Context) (*remote, error) {
	conn, _ := socket.Dial(ctx, s.dir) // whatever is wrong with the directory, opening it says so better
	if conn == nil {
		return nil, nil
	}
	limited, cancel := context.WithTimeout(ctx, max(s.opts.Wait, time.Second))
	defer cancel()
	remote, err := identify(limited, conn, s.opts.identity())
	if _, lost := errors.AsType[*socket.LostError](err); !lost {
		return remote, err
	}
	if limited.Err() != nil {
		return nil, unavailable("the server of %s does not answer: %w", s.dir, limited.Err())
	}
	return nil, nil
}

// ensureServer starts a server unless one is on its way. A large store takes
// long to open, so there is no deadline while this search's own server runs.
func (s *search) ensureServer() error {
	if s.starting != nil {
		select {
		case err := <-s.starting:
			if s.starting = nil; err != nil {
				return s.whyNot(err)
			}
		default:
			return nil
		}
	}
	if time.Since(s.started) < restartAfter {
		return nil
	}
	// A free lock is only a hint: servers that lose the race for it leave quietly.
	lock, err := dirlock.Acquire(s.dir, 0)
	if _, held := errors.AsType[*dirlock.HeldError](err); held {
		return unavailable("%w%.0w", err, premise.ErrLocked)
	}
	if err == nil {
		_ = lock.Release()
	}
	if s.started = time.Now(); s.opts.Starting != nil {
		s.opts.Starting()
	}
	s.starting, err = startServer(s.dir, s.opts.Server)
	return err
}

// whyNot prefers the store's own error, with its code, to what a failed server printed.
func (s *search) whyNot(printed error) error {
	store, err := premise.Open(s.dir, nil)
	if err == nil {
		_ = store.Close()
	}
	if err == nil || errors.Is(err, premise.ErrLocked) {
		return printed
	}
	return err
}

// worthWaiting allows each owner its own wait, so that a long queue of brief commands all get their turn.
func (s *search) worthWaiting(err error) bool {
	if !errors.Is(err, premise.ErrLocked) {
		return false
	}
	if owner := err.Error(); owner != s.owner {
		s.owner, s.deadline = owner, time.Now().Add(s.opts.Wait)
	}
	return time.Now().Before(s.deadline)
}
