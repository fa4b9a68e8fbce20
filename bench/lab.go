package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"
	"slices"
)

// lab runs rows, and holds the fixtures of one workload at a time.
type lab struct {
	config
	ctx      context.Context
	scratch  string
	current  *workload
	fixtures map[string]any
	shared   lifetime
}

func newLab(ctx context.Context, c config) (*lab, error) {
	parent, err := filepath.Abs(c.dir)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(parent, ".scratch-")
	return &lab{config: c, ctx: ctx, scratch: scratch, fixtures: map[string]any{}}, err
}

func (l *lab) release() error {
	defer debug.FreeOSMemory()
	clear(l.fixtures)
	return l.shared.end()
}

func (l *lab) close() error { return errors.Join(l.release(), os.RemoveAll(l.scratch)) }

func (l *lab) run(r row) (result *report) {
	result = &report{title: r.title()}
	t := &trial{lab: l, report: result, lifetime: &lifetime{}, on: r.on}
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case absence:
			result.absent = string(stop)
		case failure:
			result.failure = stop.error
			l.current = nil // its fixtures may be half changed
		default:
			panic(stop)
		}
		result.failure = errors.Join(result.failure, t.end())
	}()
	if l.current != r.on {
		check(l.release())
		l.current = r.on
	}
	pprof.Do(l.ctx, pprof.Labels("row", r.title()), func(ctx context.Context) {
		t.ctx = ctx
		r.run(t)
	})
	return result
}

// trial is what a row is run with. What it builds ends with the row, unless it
// is built under [shared].
type trial struct {
	*lab
	*report
	*lifetime
	ctx context.Context
	on  *workload
}

// shared returns a fixture, and builds it if no earlier row did.
func shared[T any](t *trial, key string, build func(*trial) T) T {
	if _, ok := t.fixtures[key]; !ok {
		t.fixtures[key] = build(&trial{t.lab, t.report, &t.shared, t.ctx, t.on})
	}
	return t.fixtures[key].(T)
}

func (t *trial) tempDir() string {
	dir := must(os.MkdirTemp(t.scratch, ""))
	t.cleanup(func() error { return os.RemoveAll(dir) })
	return dir
}

// scaled picks a count for a full or a quick run.
func (c config) scaled(full, quick int) int {
	if c.quick {
		return quick
	}
	return full
}

// lifetime is a list of things to undo.
type lifetime struct{ undo []func() error }

func (l *lifetime) cleanup(undo func() error) { l.undo = append(l.undo, undo) }

func (l *lifetime) end() (err error) {
	for _, undo := range slices.Backward(l.undo) {
		err = errors.Join(err, undo())
	}
	l.undo = nil
	return err
}

// A row stops as a test does, by unwinding its own goroutine with one of these.
type (
	failure struct{ error }
	absence string // says which peer is missing, and how to get it
)

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// agree stops the row if a side gave another answer than the one wanted.
func agree[T comparable](what string, got, want T) {
	if got != want {
		check(fmt.Errorf("%s: got %v, want %v", what, got, want))
	}
}
