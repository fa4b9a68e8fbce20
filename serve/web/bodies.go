package web

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

const (
	// smallBody bytes are not counted, so that no caller's large requests hold up a forget.
	smallBody = 64 << 10
	maxHeld   = 16 * premise.MaxRequest // bytes, by all larger requests together
)

// bodies bounds the memory that requests take.
type bodies struct{ held *semaphore.Weighted }

func newBodies() bodies { return bodies{semaphore.NewWeighted(maxHeld)} }

// read returns a request's body, to give back to release.
func (b bodies) read(r *http.Request) ([]byte, error) {
	room := r.ContentLength
	switch {
	case room > premise.MaxRequest:
		return nil, serve.TooLarge()
	case room < 0:
		room = premise.MaxRequest + 1
	}
	start, err := readUpTo(r.Body, smallBody+1)
	if len(start) <= smallBody {
		return start, err
	}
	waiting, stop := context.WithTimeout(r.Context(), patience/2)
	defer stop()
	if b.held.Acquire(waiting, room) != nil {
		return nil, refuse(premise.ErrBusy, "the server is holding too many large requests; try again shortly")
	}
	body, err := readUpTo(io.MultiReader(bytes.NewReader(start), r.Body), room)
	b.held.Release(room - int64(len(body)))
	return body, err
}

func (b bodies) release(body []byte) {
	if len(body) > smallBody {
		b.held.Release(int64(len(body)))
	}
}

// readUpTo returns no bytes with an error.
func readUpTo(in io.Reader, limit int64) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(in, limit))
	if err != nil {
		return nil, refuse(premise.ErrInvalid, "the request's body did not arrive whole (%v); send it again", err)
	}
	if err := serve.CheckSize(body); err != nil {
		return nil, err
	}
	return body, nil
}
