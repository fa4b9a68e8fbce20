package web

import (
	"context"
	"io"
	"net/http"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

const bundleType = "application/octet-stream"

// calls answers POST /api/v1/OP.
type calls struct{ bodies bodies }

func newCalls() calls { return calls{newBodies()} }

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
	request, err := c.bodies.read(r)
	if err != nil {
		return err
	}
	defer c.bodies.release(request)
	if downloads(op) {
		return download(r.Context(), w, caller, op, request)
	}
	reply, err := caller.Call(r.Context(), op.Name, request)
	if err == nil {
		writeJSON(w, http.StatusOK, reply)
	}
	return err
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
