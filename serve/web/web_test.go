package web_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/web"
)

func TestOperationsAndTheirStatuses(t *testing.T) {
	_, c := served(t)
	c.putChain()
	c.expect(400, "takes no query", "POST /api/v1/forget?dry_run=true", `{"id":"endpoint","reason":"r"}`)
	c.expect(200, `"principal":"token:`, "POST /api/v1/get", `{"id":"deploy"}`)
	c.expect(200, `"invalidated":1`, "POST /api/v1/forget", `{"id":"endpoint","reason":"retired"}`)
	c.expect(409, `"code":"stale"`, "POST /api/v1/get", `{"id":"deploy"}`)
	c.expect(404, `"code":"not_found"`, "POST /api/v1/get", `{"id":"other"}`)
	c.expect(400, `"field":"cite"`, "POST /api/v1/put", `{"content":"x","cite":["a"]}`)
	c.expect(404, "the operations are", "POST /api/v1/putt", `{}`)
	c.expect(405, "with POST", "GET /api/v1/stats", "")
	c.expect(200, `"stale":1`, "POST /api/v1/stats", "")
}

func TestEveryRouteNeedsAToken(t *testing.T) {
	store, operator := served(t)
	revoked := operator.as(store, "operator")
	must(store.TokenRevoke(t.Context(), revoked.token))
	routes := []string{"GET /api/v1/feed", "GET /api/v1/openapi.json", "GET /metrics"}
	for _, op := range serve.Operations() {
		routes = append(routes, "POST /api/v1/"+op.Name)
	}
	for _, route := range routes {
		for _, token := range []string{"", "wrong", revoked.token} {
			caller{t, operator.url, token}.expect(401, `"code":"denied"`, route, "")
		}
	}
}

func TestATokenKeepsItsProfileAndScope(t *testing.T) {
	store, operator := served(t)
	operator.expect(200, "", "POST /api/v1/put", `{"id":"tea","content":"Likes tea","scope":"a"}`)
	agent := operator.as(store.Scope("b"), "agent")
	agent.expect(404, "not_found", "POST /api/v1/get", `{"id":"tea"}`)
	agent.expect(403, "denied", "POST /api/v1/get", `{"id":"tea","scope":"a"}`)
	agent.expect(403, "denied", "GET /api/v1/feed?scope=a", "")
	agent.expect(403, "denied", "POST /api/v1/export", "")
	agent.expect(200, `premise_records{state="valid"} 0`, "GET /metrics", "")
	operator.expect(403, "another site", "POST /api/v1/stats", "", "Origin", "https://elsewhere.example")
}

func TestRequestsAreBoundedButImportsAreNot(t *testing.T) {
	_, c := served(t)
	padding := strings.Repeat(" ", premise.MaxRequest)
	c.expect(413, "too_large", "POST /api/v1/stats", "{}"+padding, "Expect", "100-continue")
	unsized := c.send("POST /api/v1/stats", io.MultiReader(strings.NewReader("{}"+padding)))
	if unsized.Body.Close(); unsized.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("a chunked request got %d", unsized.StatusCode)
	}
	c.expect(200, "", "POST /api/v1/import", strings.Repeat(`{"content":"x"}`+padding[:1<<20]+"\n", 17))
}

func TestStalledLargeRequestsHoldUpNoSmallOne(t *testing.T) {
	store, c := served(t)
	handler := web.Handler(store)
	stats := func(body io.Reader, length int64) int {
		request, reply := httptest.NewRequest(http.MethodPost, "/api/v1/stats", body), httptest.NewRecorder()
		request.ContentLength = length
		request.Header.Set("Authorization", "Bearer "+c.token)
		handler.ServeHTTP(reply, request)
		return reply.Code
	}
	var stalled sync.WaitGroup
	defer stalled.Wait()
	for range 16 { // all that the server will hold
		body, sender := io.Pipe()
		defer sender.Close()
		stalled.Go(func() { stats(body, premise.MaxRequest) })
		must(sender.Write(make([]byte, 1<<20)))
	}
	for _, length := range []int64{2, -1} {
		if status := stats(strings.NewReader("{}"), length); status != http.StatusOK {
			t.Errorf("a request of length %d got %d", length, status)
		}
	}
}

func TestImportAndExport(t *testing.T) {
	_, from := served(t)
	const file = `{"id":"a","content":"A","note":1,"tag":2}`
	from.expect(400, `"field":"dry_run"`, "POST /api/v1/import?dry_run=yes", file)
	from.expect(400, `"field":"dryrun"`, "POST /api/v1/import?dryrun=true", file)
	from.expect(200, "", "POST /api/v1/import?ignore_fields=note&ignore_fields=tag&dry_run=true", file)
	from.expect(404, "", "POST /api/v1/get", `{"id":"a"}`)
	from.putChain()
	_, to := served(t)
	to.expect(200, "", "POST /api/v1/import", from.expect(200, "", "POST /api/v1/export", ""))
	to.expect(200, "Call v1", "POST /api/v1/get", `{"id":"deploy"}`)
}

// follow returns a function that checks the feed's next line of data.
func (c caller) follow(query string, headers ...string) (next func(part string)) {
	response := c.send("GET /api/v1/feed"+query, nil, headers...)
	c.t.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func(part string) {
		c.t.Helper()
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "data: ") {
		}
		if !strings.Contains(lines.Text(), part) {
			c.t.Fatalf("%s: got %q, want %s", query, lines.Text(), part)
		}
	}
}

func TestFeed(t *testing.T) {
	store, c := served(t) // the token is event 1
	c.putChain()
	c.follow("?since_seq=1")(`"sr_id":"endpoint"`)
	c.follow("?since_seq=0", "Last-Event-ID", "2")(`"sr_id":"deploy"`)
	c.expect(400, "Last-Event-ID", "GET /api/v1/feed", "", "Last-Event-ID", "x")
	c.expect(400, "the last event is 3", "GET /api/v1/feed", "", "Last-Event-ID", "4")
	c.expect(400, "the last event is 3", "GET /api/v1/feed?since_seq=4", "")
	c.expect(400, "the last event is 3", "POST /api/v1/feed", `{"since_seq":4}`)
	c.expect(400, "event_type", "GET /api/v1/feed?event_type=nonsense", "")

	fromNow, resumed, filtered := c.follow(""), c.follow("", "Last-Event-ID", "3"), c.follow("?since_seq=0&event_type=sr_invalidated")
	must(store.Forget(t.Context(), "endpoint", premise.ForgetOptions{Reason: "one\n\ndata: two"}))
	fromNow(`"reason":"one\n\ndata: two"`)
	fromNow("sr_invalidated")
	resumed("sr_deleted")
	filtered("sr_invalidated")
	must(store.TokenRevoke(t.Context(), c.token))
	fromNow(`"code":"denied"`)
}

func TestMetrics(t *testing.T) {
	_, c := served(t)
	c.putChain()
	c.expect(200, "", "POST /api/v1/put", `{"content":"Release","cites":["deploy"]}`)
	c.expect(200, "", "POST /api/v1/forget", `{"id":"endpoint","reason":"r","dry_run":true}`)
	c.expect(200, "", "POST /api/v1/forget", `{"id":"endpoint","reason":"r"}`)
	for _, line := range []string{
		`premise_records{state="stale"} 2`, `premise_cascade_size_records_bucket{le="1"} 0`, `premise_cascade_size_records_bucket{le="2"} 1`,
		"premise_cascade_size_records_sum 2", "premise_fsync_duration_seconds_count 5", "premise_effects_unresolved 0", "premise_writable 1",
	} {
		c.expect(200, "\n"+line+"\n", "GET /metrics", "")
	}
}

func TestTheArchivesLagIsReportedOnlyIfThereIsOne(t *testing.T) {
	for _, archive := range []string{"", t.TempDir()} {
		store := must(premise.Open(t.TempDir(), &premise.Options{Archive: archive}))
		request, reply := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+must(store.TokenCreate(t.Context(), premise.TokenOptions{Profile: "agent"})).Token)
		web.Handler(store).ServeHTTP(reply, request)
		if err := store.Close(); err != nil || strings.Contains(reply.Body.String(), "\npremise_archive_lag_events ") != (archive != "") {
			t.Errorf("with the archive %q: %v\n%s", archive, err, reply.Body)
		}
	}
}

// laggingMesh has one peer that is behind, and one that has never been heard from.
type laggingMesh struct{}

func (laggingMesh) Await(context.Context, []string) error { return nil }

func (laggingMesh) Status(context.Context) (premise.MeshStatus, error) {
	return premise.MeshStatus{Peers: []premise.Peer{{Engine: "b", Lag: new(uint64(7)), Ahead: new(uint64(0))}, {Engine: "c"}}}, nil
}

func TestAPeersLagIsReportedOnlyIfKnown(t *testing.T) {
	store, c := served(t)
	if err := link.SetReplicator(t.Context(), store, laggingMesh{}); err != nil {
		t.Fatal(err)
	}
	if metrics := c.expect(200, `premise_peer_lag_events{peer="b"} 7`, "GET /metrics", ""); strings.Contains(metrics, `peer="c"`) {
		t.Error(metrics)
	}
}

func TestOpenAPIDescribesTheReplies(t *testing.T) {
	_, c := served(t)
	c.putChain()
	var document struct {
		Components struct{ Schemas map[string]*jsonschema.Schema }
		Paths      map[string]map[string]struct {
			Responses map[string]struct {
				Content map[string]struct{ Schema *jsonschema.Schema }
			}
		}
	}
	text := strings.ReplaceAll(c.expect(200, "", "GET /api/v1/openapi.json", ""), "#/components/schemas/", "#/$defs/")
	if copies := strings.Count(text, `"origin_instance_id": {`); copies != 1 {
		t.Errorf("an event is described %d times", copies)
	}
	if err := json.Unmarshal([]byte(text), &document, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	if len(document.Paths) != len(serve.Operations())+1 {
		t.Errorf("%d paths for %d operations and the metrics", len(document.Paths), len(serve.Operations()))
	}
	for op, request := range map[string]string{
		"get": `{"id":"deploy"}`, "stats": "", "feed": "", "impact": `{"id":"endpoint"}`, "put": `{"content":"x"}`, "nearby": `{"id":"deploy"}`,
	} {
		var reply any
		err := json.Unmarshal([]byte(c.expect(200, "", "POST /api/v1/"+op, request)), &reply)
		schema := document.Paths["/api/v1/"+op]["post"].Responses["200"].Content["application/json"].Schema
		schema.Defs = document.Components.Schemas
		if err := errors.Join(err, must(schema.Resolve(nil)).Validate(reply)); err != nil {
			t.Errorf("%s: %v", op, err)
		}
	}
}

func TestListenKeepsPlainTextOnLoopback(t *testing.T) {
	for _, address := range []string{"0", ":0", "localhost:0"} {
		listener := must(web.Listen(address, nil))
		if listener.Close(); !strings.HasPrefix(listener.URL(), "http://127.0.0.1:") {
			t.Errorf("%s is %s", address, listener.URL())
		}
	}
	for _, address := range []string{"0.0.0.0:0", "[::]:0", "", "localhost:", "http://localhost:1", "99999"} {
		if _, err := web.Listen(address, nil); !errors.Is(err, premise.ErrInvalid) {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestTLS(t *testing.T) {
	issuer := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer issuer.Close()
	url := start(t, must(web.Listen("0", issuer.TLS.Clone())), web.Handler(newStore(t)))
	response, err := issuer.Client().Get(url + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.TLS == nil || response.Header.Get("WWW-Authenticate") == "" {
		t.Errorf("got %s, %v", response.Status, response.Header)
	}
}
