package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// exitStatus, as an error, ends the program with nothing more printed.
type exitStatus int

const (
	exitFailed  exitStatus = 1
	exitUsage   exitStatus = 2
	exitRefused exitStatus = 3
)

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// usageError is a fault in the command line that cobra could not see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// finish reports how a command ended, and returns the exit status.
func (a *app) finish(cmd *cobra.Command, err error) int {
	if flushErr := a.out.Flush(); err == nil {
		err = flushErr
	}
	if status, quiet := errors.AsType[exitStatus](err); quiet || err == nil {
		return int(status)
	}
	full, status := serve.AsError(err), exitRefused
	if _, usage := errors.AsType[usageError](err); usage || !a.started {
		full, status = &premise.Error{Code: premise.ErrInvalid, Message: err.Error()}, exitUsage
	} else if full.Code == premise.ErrUnavailable || full.Code == premise.ErrCorrupt {
		status = exitFailed
	}
	switch {
	case a.json:
		a.printJSON(serve.ErrorJSON(full))
		if a.out.Flush() != nil {
			warn("premise: %s", full)
		}
	case status == exitUsage:
		fmt.Fprintf(os.Stderr, "premise: %s\nSee %q.\n", safeText(strings.TrimSpace(full.Message)), cmd.CommandPath()+" --help")
	default:
		describeError(full)
	}
	return int(status)
}

func describeError(err *premise.Error) {
	if err.Code == premise.ErrUnavailable {
		warn("premise: %s", err.Message)
		return
	}
	warn("premise: %s", err)
	if err.Correction != nil {
		warn("  correction %s: %s", err.Correction.ID, err.Correction.Text)
	}
	if len(err.Sample) > 0 {
		warn("  among them: %s", strings.Join(err.Sample, ", "))
	}
	if len(err.Effects) > 0 {
		warn("  effects: %s", strings.Join(effectNames(err.Effects), ", "))
	}
	switch {
	case err.Code == premise.ErrBulkRevocation:
		warn("  add --confirm to go ahead")
	case err.Field == "cascade":
		warn("  add --cascade or --cascade=false")
	}
}

// untilSignal returns a context that SIGINT or SIGTERM ends; a second one kills.
// Other commands leave signals alone, since the store survives any kill.
func untilSignal(ctx context.Context) context.Context {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}
