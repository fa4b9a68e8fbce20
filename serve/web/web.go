// Package web serves a store over HTTP: every operation, the feed as
// server-sent events, Prometheus metrics and the operator's console.
//
// A program with a server of its own mounts [Handler]. One without calls [Listen]:
//
//	listener, err := web.Listen("localhost:7070", nil)
//	err = listener.Serve(ctx, web.Handler(store))
//
// [NewConsole] serves the console alone, to the holder of a link instead of a token.
package web

import (
	"net/http"
	"strings"

	"github.com/premise/premise"
	"github.com/premise/premise/serve/client"
)

// Handler serves store to the holders of its tokens, each with that token's
// profile and scope. Only the files of the console, which hold no data, need none.
func Handler(store *premise.Store) http.Handler {
	authenticated := func(handle func(http.ResponseWriter, *http.Request, *premise.Store) error) route {
		return func(w http.ResponseWriter, r *http.Request) error {
			token := bearer(r)
			if token == "" {
				return unauthorized{refuse(premise.ErrDenied, `send the header "Authorization: Bearer TOKEN"; "premise token create" makes a token`)}
			}
			holder, err := store.Authenticate(token)
			if err != nil {
				return unauthorizedIfDenied(err)
			}
			return handle(w, r, holder)
		}
	}
	calls := newCalls()
	mux := http.NewServeMux()
	mux.Handle("/api/v1/{op}", authenticated(func(w http.ResponseWriter, r *http.Request, holder *premise.Store) error {
		return calls.serve(w, r, client.Local(holder))
	}))
	mux.Handle("GET /api/v1/feed", authenticated(serveFeed))
	mux.Handle("GET /api/v1/openapi.json", authenticated(serveOpenAPI))
	mux.Handle("GET /metrics", authenticated(serveMetrics))
	addPages(mux)
	return protect(mux)
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// contentPolicy lets a page load only our own files, and makes the browser
// refuse any string that a script hands it as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// protect keeps other sites out, replies out of caches, and stalled clients from holding on.
func protect(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return route(func(w http.ResponseWriter, r *http.Request) error {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		if origins.Check(r) != nil {
			return refuse(premise.ErrDenied, "a page of another site may not call the store; call it from your server")
		}
		next.ServeHTTP(timedWriter{w}, r)
		return nil
	})
}
