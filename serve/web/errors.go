package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// A route returns an error only if it has written nothing.
type route func(http.ResponseWriter, *http.Request) error

func (handle route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := handle(w, r)
	if err == nil {
		return
	}
	status := cmp.Or(statuses[serve.AsError(err).Code], http.StatusConflict)
	if _, ok := errors.AsType[unauthorized](err); ok {
		status = http.StatusUnauthorized
		w.Header().Set("WWW-Authenticate", `Bearer realm="premise"`)
	}
	writeJSON(w, status, serve.ErrorJSON(err))
}

// statuses leaves out the refusals that follow from the store's state, which are all 409.
var statuses = map[premise.Code]int{
	premise.ErrInvalid:     http.StatusBadRequest,
	premise.ErrDenied:      http.StatusForbidden,
	premise.ErrNotFound:    http.StatusNotFound,
	premise.ErrTooLarge:    http.StatusRequestEntityTooLarge,
	premise.ErrRateLimited: http.StatusTooManyRequests,
	premise.ErrCorrupt:     http.StatusInternalServerError,
	premise.ErrUnavailable: http.StatusServiceUnavailable,
}

// unauthorized is the denial of a caller who has not shown who they are.
type unauthorized struct{ error }

func (u unauthorized) Unwrap() error { return u.error }

func unauthorizedIfDenied(err error) error {
	if errors.Is(err, premise.ErrDenied) {
		return unauthorized{err}
	}
	return err
}

func refuse(code premise.Code, format string, args ...any) *premise.Error {
	return &premise.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func writeJSON(w http.ResponseWriter, status int, data []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // it fails only if the client has gone
}
