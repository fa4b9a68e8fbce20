package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

const (
	heartbeat = 15 * time.Second // keeps proxies from closing a quiet feed
	feedPage  = 1000
)

// serveFeed streams events until the client leaves, its token is revoked or the server stops.
func serveFeed(w http.ResponseWriter, r *http.Request, store *premise.Store) error {
	ctx, stop := untilShutdown(r.Context())
	defer stop()
	store, opts, fromNow, err := feedAskedFor(r, store)
	if err != nil {
		return err
	}
	// The first page does not wait, so that a bad filter gets a status of its own.
	page, err := store.Feed(ctx, opts)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	if r.Method == http.MethodHead {
		return nil
	}
	var out []byte
	if fromNow { // or a client that reconnects before its first event would leave a gap
		out = fmt.Appendf(out, "id: %d\n\n", opts.SinceSeq)
	}
	for opts.Wait = heartbeat; err == nil; page, err = store.Feed(ctx, opts) {
		if out, err = appendEvents(out, page.Events); err != nil {
			break
		}
		if !send(w, out) {
			return nil
		}
		out, opts.SinceSeq = out[:0], page.LastSeq
	}
	if ctx.Err() == nil {
		send(w, fmt.Appendf(nil, "event: failure\ndata: %s\n\n", serve.ErrorJSON(err)))
	}
	return nil
}

func feedAskedFor(r *http.Request, store *premise.Store) (_ *premise.Store, opts premise.FeedOptions, fromNow bool, err error) {
	data, err := requestInQuery(serve.Feed.Operation, r.URL.RawQuery)
	if err != nil {
		return nil, opts, false, err
	}
	asked, err := serve.Feed.Decode(data)
	if err != nil {
		return nil, opts, false, err
	}
	store = serve.Identity{Scope: string(asked.Scope)}.Apply(store)
	opts = premise.FeedOptions{EventFilter: asked.Request.EventFilter, SinceSeq: asked.Request.SinceSeq, Limit: cmp.Or(asked.Request.Limit, feedPage)}
	switch last := r.Header.Get("Last-Event-ID"); {
	case last != "": // a client that reconnects repeats its first URL, so this comes first
		if opts.SinceSeq, err = strconv.ParseUint(last, 10, 64); err != nil {
			err = refuse(premise.ErrInvalid, "Last-Event-ID must be the seq of an event, not %.40q", last)
		}
	case !r.URL.Query().Has("since_seq"):
		var stats premise.Stats
		stats, err = store.Stats(r.Context())
		opts.SinceSeq, fromNow = stats.AuditSeq, true
	}
	return store, opts, fromNow, err
}

func appendEvents(out []byte, events []premise.Event) ([]byte, error) {
	if len(events) == 0 {
		return append(out, ": waiting\n\n"...), nil
	}
	for i := range events {
		data, err := json.Marshal(&events[i], json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		out = fmt.Appendf(out, "id: %d\ndata: %s\n\n", events[i].Seq, data)
	}
	return out, nil
}

// send reports whether the client is still there.
func send(w http.ResponseWriter, data []byte) bool {
	_, err := w.Write(data)
	return err == nil && http.NewResponseController(w).Flush() == nil
}

type servingKey struct{}

// untilShutdown ends a request's context as soon as its [Listener] starts to
// stop, where other requests get some time to finish.
func untilShutdown(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	serving, ok := ctx.Value(servingKey{}).(context.Context)
	if !ok {
		return ctx, cancel
	}
	unlink := context.AfterFunc(serving, cancel)
	return ctx, func() {
		unlink()
		cancel()
	}
}
