package web

import (
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

//go:embed console
var pages embed.FS

func addPages(mux *http.ServeMux) {
	mux.Handle("GET /console/", http.FileServerFS(pages))
	mux.HandleFunc("GET /console/{$}", func(w http.ResponseWriter, _ *http.Request) { // the page's links do not work from here
		w.Header().Set("Location", "../")
		w.WriteHeader(http.StatusFound)
	})
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, pages, "console/index.html")
	})
}

// consoleOperations is all that the pages call, and so all that their key can do.
var consoleOperations = []string{
	serve.Audit.Name, serve.Check.Name, serve.EffectList.Name, serve.EffectResolve.Name, serve.Feed.Name, serve.Forget.Name,
	serve.Impact.Name, serve.List.Name, serve.MeshStatus.Name, serve.Nearby.Name, serve.Readmit.Name, serve.Search.Name,
	serve.StaleCauses.Name, serve.Stats.Name, serve.Undelete.Name,
}

// Console serves the console alone, on loopback, to whoever has its link. It
// needs no token: it acts as its client does.
type Console struct {
	http.Handler
	caller      client.Client
	calls       calls
	key, ticket string
	ticketUsed  atomic.Bool
}

// NewConsole returns a console with a new key.
func NewConsole(caller client.Client) *Console {
	c := &Console{caller: caller, calls: newCalls(), key: rand.Text(), ticket: rand.Text()}
	mux := http.NewServeMux()
	mux.Handle("POST /api/v1/{op}", route(c.call))
	mux.Handle("POST /key", route(c.redeem))
	addPages(mux)
	c.Handler = protect(loopbackOnly(mux))
	return c
}

// Link adds the key to the URL at which the console is served. It is in the
// fragment, which browsers send to no server.
func (c *Console) Link(base string) string { return base + "/#key=" + c.key }

// OneTimeLink works once. It is for a browser's command line, which other users
// of the machine can read.
func (c *Console) OneTimeLink(base string) string { return base + "/#ticket=" + c.ticket }

func presents(r *http.Request, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(bearer(r)), []byte(secret)) == 1
}

func errNoKey() error {
	return unauthorized{&premise.Error{Code: premise.ErrDenied, Field: "key", Message: `open the link that "premise console" printed`}}
}

func (c *Console) redeem(w http.ResponseWriter, r *http.Request) error {
	if !presents(r, c.ticket) || c.ticketUsed.Swap(true) {
		return errNoKey()
	}
	writeJSON(w, http.StatusOK, fmt.Appendf(nil, `{"key":%q}`, c.key))
	return nil
}

func (c *Console) call(w http.ResponseWriter, r *http.Request) error {
	op := r.PathValue("op")
	switch {
	case !presents(r, c.key):
		return errNoKey()
	case !slices.Contains(consoleOperations, op):
		return refuse(premise.ErrDenied, `the console does not offer %.64q; use the command line, or "premise serve --http"`, op)
	case op == serve.Feed.Name: // an open page is always waiting on it
		ctx, stop := untilShutdown(r.Context())
		defer stop()
		r = r.WithContext(ctx)
	}
	return c.calls.serve(w, r, c.caller)
}

// loopbackOnly refuses a site that has pointed its own name at this machine.
// Any port will do, so that a tunnel works.
func loopbackOnly(next http.Handler) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		if host := (&url.URL{Host: r.Host}).Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return refuse(premise.ErrDenied, "the console answers only as localhost or a loopback address")
		}
		next.ServeHTTP(w, r)
		return nil
	}
}
