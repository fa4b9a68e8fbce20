package web

import (
	"context"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

const (
	maxHeld    = 16 * premise.MaxRequest // bytes, by all requests together
	bundleType = "application/octet-stream"
)

// calls answers POST /api/v1/OP.
type calls struct{ held *semaphore.Weighted }

func newCalls() calls { return calls{semaphore.NewWeighted(maxHeld)} }

// An operation that uploads has a file for its body, and its request in the query.
func uploads(op *serve.Operation) bool   { return op.Streams && op.Writes }
func downloads(op *serve.Operation) bool { return op.Streams && !op.Writes }

func (c calls) serve(w http.ResponseWriter, r *http.Request, caller client.Client) error {
	op, err := serve.Find(r.PathValue("op"))
	switch {
	case err != nil:
		return refuse(premise.ErrNotFound, "%s", serve.AsError(err).Message)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		writeJSON(w, http.StatusMethodNotAllowed, serve.ErrorJSON(refuse(premise.ErrInvalid, "call %s with POST", op.Name)))
		return nil
	case uploads(op):
		return upload(w, r, caller, op)
	case r.URL.RawQuery != "": // ignoring ?dry_run=true would do real harm
		return refuse(premise.ErrInvalid, "%s takes no query; put its fields in the JSON body", op.Name)
	}
	request, err := c.read(r)
	if err != nil {
		return err
	}
	defer c.held.Release(int64(len(request)))
	if downloads(op) {
		return download(r.Context(), w, caller, op, request)
	}
	reply, err := caller.Call(r.Context(), op.Name, request)
	if err == nil {
		writeJSON(w, http.StatusOK, reply)
	}
	return err
}

// read returns the body, and leaves its length held.
func (c calls) read(r *http.Request) (body []byte, err error) {
	room := r.ContentLength
	switch {
	case room > premise.MaxRequest:
		return nil, serve.TooLarge()
	case room < 0:
		room = premise.MaxRequest + 1
	}
	if !c.held.TryAcquire(room) {
		waiting, stop := context.WithTimeout(r.Context(), patience/2)
		defer stop()
		if c.held.Acquire(waiting, room) != nil {
			return nil, refuse(premise.ErrBusy, "the server is holding too many large requests; try again shortly")
		}
	}
	defer func() { c.held.Release(room - int64(len(body))) }()
	if body, err = io.ReadAll(io.LimitReader(r.Body, room)); err != nil {
		return nil, refuse(premise.ErrInvalid, "the request's body did not arrive whole (%v); send it again", err)
	}
	if err := serve.CheckSize(body); err != nil {
		return nil, err
	}
	return body, nil
}

func upload(w http.ResponseWriter, r *http.Request, caller client.Client, op *serve.Operation) error {
	request, err := requestInQuery(op, r.URL.RawQuery)
	if err != nil {
		return err
	}
	reply, err := caller.Stream(r.Context(), op.Name, request, serve.Stream{In: timedReader{r.Body, http.NewResponseController(w)}})
	if err == nil {
		writeJSON(w, http.StatusOK, reply)
	}
	return err
}

func download(ctx context.Context, w http.ResponseWriter, caller client.Client, op *serve.Operation, request []byte) error {
	w.Header().Set("Content-Type", bundleType)
	out := &watchedWriter{Writer: w}
	_, err := caller.Stream(ctx, op.Name, request, serve.Stream{Out: out})
	if err != nil && out.used {
		panic(http.ErrAbortHandler) // net/http cuts the reply off, so that no client takes it for whole
	}
	return err
}

type watchedWriter struct {
	io.Writer
	used bool
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.used = true
	return w.Writer.Write(data)
}
