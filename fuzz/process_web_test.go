package fuzz

import (
	"debug/buildinfo"
	"io"
	"net/http"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// webServer is the real server on a new store, with HTTP on loopback.
type webServer struct {
	*child
	dir, url, token string
	conn            storeConn
}

func startWebServer(t *testing.T, command func(*testing.T, string, ...string) *exec.Cmd) *webServer {
	s := &webServer{dir: t.TempDir()}
	s.child = startServing(t, command(t, s.dir, "serve", "--http", "127.0.0.1:0"))
	s.url, s.conn = s.lineAfter("Serving HTTP on "), dialStore(t, s.dir)
	t.Cleanup(s.conn.Close)
	var created struct {
		Token string `json:"token"`
	}
	succeed(t, s.conn.call(t.Context(), "token_create", object{"profile": "operator"}, &created))
	s.token = created.Token
	return s
}

// newRequest prepares a request as the operator.
func (s *webServer) newRequest(t *testing.T, method, path string, body io.Reader) *http.Request {
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, body)
	succeed(t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	return request
}

func fetch(t *testing.T, request *http.Request) (status int, body string) {
	response, err := http.DefaultClient.Do(request)
	succeed(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	succeed(t, err)
	return response.StatusCode, string(data)
}

func (s *webServer) metrics(t *testing.T) map[string]float64 {
	_, page := fetch(t, s.newRequest(t, http.MethodGet, "/metrics", nil))
	metrics := map[string]float64{}
	for line := range strings.Lines(page) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			metrics[name] = value
		}
	}
	for _, name := range []string{"go_goroutines", "go_memstats_next_gc_bytes", "go_gc_gogc_percent", "process_resident_memory_bytes"} {
		if metrics[name] == 0 {
			t.Fatalf("the metrics lack %s:\n%.500s", name, page)
		}
	}
	return metrics
}

func builtWithCgo(t *testing.T) bool {
	path, err := buildCommand()
	succeed(t, err)
	info, err := buildinfo.ReadFile(path)
	succeed(t, err)
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "1"})
}
