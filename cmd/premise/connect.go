package main

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"

	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// oneShotGCPercent suits a command that loads a store and leaves: nearly all
// that it allocates stays live, so collecting often frees nothing.
const oneShotGCPercent = 400

// share makes connect use a background server, started if need be, so that
// this command does not keep others from the store. Long-lived commands call it first.
func (a *app) share() { a.shared = true }

// largeStore is the size on disk from which opening a store makes a person wait.
const largeStore = 64 << 20

// keepsOpen reports whether a brief command is to leave a server for the next.
// Unasked, that is only for a person: a script may go on to move or embed the store.
func (a *app) keepsOpen() bool {
	if a.keepOpen != nil {
		return *a.keepOpen
	}
	return a.interactive() && isTerminal(os.Stdout) && sizeOf(a.dir) >= largeStore
}

// sizeOf leaves out what it cannot read.
func sizeOf(dir string) (size int64) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// connect returns the client of the store. It is closed when the command ends.
func (a *app) connect(ctx context.Context) (c client.Client, err error) {
	if a.client != nil {
		return a.client, nil
	}
	opts := client.Options{Profile: a.profile, Scope: a.scope, Logger: logger(slog.LevelWarn)}
	keepOpen := !a.shared && a.keepsOpen()
	if keepOpen && a.keepOpen == nil {
		opts.Starting = sync.OnceFunc(func() {
			warn("The store is large, so it stays open in the background until %s after the last command (--keep-open=false to decline).", serve.DefaultIdle)
		})
	}
	if a.shared || keepOpen {
		if opts.Server, err = client.BackgroundCommand(a.dir); err != nil {
			return nil, err
		}
	} else if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(oneShotGCPercent)
	}
	a.client, err = client.Connect(ctx, a.dir, opts)
	return a.client, err
}

// disconnect lets other commands have the store.
func (a *app) disconnect() error {
	c := a.client
	if a.client = nil; c == nil {
		return nil
	}
	return c.Close()
}

func logger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}
