package web_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/serve/web"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStore(t *testing.T) *premise.Store {
	store := must(premise.Open(t.TempDir(), nil))
	t.Cleanup(func() { store.Close() })
	return store
}

// start serves until the test ends, and returns the URL.
func start(t *testing.T, listener *web.Listener, handler http.Handler) string {
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- listener.Serve(ctx, handler) }()
	t.Cleanup(func() {
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return listener.URL()
}

// caller is someone with a server's address, and perhaps a token.
type caller struct {
	t          *testing.T
	url, token string
}

// served returns a new store, and its operator.
func served(t *testing.T) (*premise.Store, caller) {
	store := newStore(t)
	return store, caller{t: t, url: start(t, must(web.Listen("0", nil)), web.Handler(store))}.as(store, "operator")
}

func (c caller) as(store *premise.Store, profile string) caller {
	c.token = must(store.TokenCreate(c.t.Context(), premise.TokenOptions{Profile: profile})).Token
	return c
}

// send takes a route such as "GET /metrics", and headers as names and values.
func (c caller) send(route string, body io.Reader, headers ...string) *http.Response {
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(c.t.Context(), method, c.url+path, body))
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	return must(http.DefaultClient.Do(request))
}

// expect checks a reply's status and a part of its body, and returns the body.
func (c caller) expect(status int, part, route, body string, headers ...string) string {
	c.t.Helper()
	response := c.send(route, strings.NewReader(body), headers...)
	defer response.Body.Close()
	reply := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status || !strings.Contains(reply, part) {
		c.t.Errorf("%s: got %d %.400s, want %d with %s", route, response.StatusCode, reply, status, part)
	}
	return reply
}

func (c caller) putChain() {
	c.expect(200, `"op_id"`, "POST /api/v1/put", `{"id":"endpoint","content":"The API is at v1"}`)
	c.expect(200, `"op_id"`, "POST /api/v1/put", `{"id":"deploy","content":"Call v1","cites":["endpoint"]}`)
}
