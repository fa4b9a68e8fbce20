package laneschema_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/premise/premise/internal/laneschema"
)

// verdict returns "ok", or why a schema or some content was refused.
func verdict(schema, content string) string {
	compiled, err := laneschema.Compile(schema)
	if err != nil {
		return "schema: " + err.Error()
	}
	if err := compiled.Validate(content); err != nil {
		return "content: " + err.Error()
	}
	return "ok"
}

// branching returns a schema that tries its last definition 4^levels times.
func branching(levels int) string {
	var defs strings.Builder
	for i := range levels {
		fmt.Fprintf(&defs, `"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"},{"$ref":"#/$defs/d%[2]d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	return fmt.Sprintf(`{"$ref":"#/$defs/d0","$defs":{%s"d%d":true}}`, &defs, levels)
}

func TestVerdicts(t *testing.T) {
	const (
		order = `{"type":"object","required":["n"],"properties":{"n":{"type":"integer"},"sku":{"pattern":"^[A-Z]+$"}}}`
		tree  = `{"type":"array","items":{"$ref":"#"}}`
		shut  = `{"allOf":[{"properties":{"a":true}}],"unevaluatedProperties":false}`
	)
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, c := range []struct{ schema, content, want string }{
		{order, `{"n":1,"sku":"AB"}`, "ok"},
		{order, `{"n":1.5}`, "content: at '/n': got number, want integer"},
		{order, `{"n":1,"sku":"ab"}`, "content: at '/sku'"},
		{order, `{}`, "content: at '': missing property 'n'"},
		{order, `plain words`, "content: it is not JSON"},
		{order, `{"n":"x","n":1}`, "content: it is not JSON"},
		{order, `{"n":1e999999999}`, "content: it is not JSON"},
		{shut, `{"a":1}`, "ok"},
		{shut, `{"a":1,"b":2}`, "content: at '/b'"},
		{`{"multipleOf":0.01}`, `19.99`, "ok"},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"type":"string"}]}`, `[1]`, "content: at '/0'"},
		{`{"items":{"type":"integer"}}`, "[" + strings.Repeat("1,", 100_000) + "1]", "ok"},
		{tree, nested(60), "ok"},
		{tree, nested(5000), "content: it is nested"},
		{`{"type":"thing"}`, `1`, "schema: at '/type'"},
		{`{"pattern":"("}`, `1`, "schema: at '/pattern'"},
		{`{"$ref":"#"}`, `1`, "schema: it applies more than"},
		{`{"$dynamicAnchor":"a","items":{"$dynamicRef":"#a"}}`, `1`, "schema: $dynamicRef"},
		{branching(3), `1`, "ok"},
		{branching(14), `1`, "content: it takes too much work"},
		{`{"items":{"allOf":[{"$ref":"#"},{"$ref":"#"}]}}`, nested(60), "content: it takes too much work"},
		{`{"pattern":"(.*a){900}b"}`, `"` + strings.Repeat("a", 500_000) + `"`, "content: it takes too much work"},
	} {
		if got := verdict(c.schema, c.content); !strings.HasPrefix(got, c.want) {
			t.Errorf("%.80s on %.40s\n got %s\nwant %s", c.schema, c.content, got, c.want)
		}
	}
}

func TestASchemaLoadsNothing(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, `{}`)
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{server.URL, "file://" + filepath.ToSlash(file)} {
		for _, form := range []string{`{"$ref":%q}`, `{"$schema":%q}`, `{"$id":"%s/a","$ref":"."}`} {
			if got := verdict(fmt.Sprintf(form, url), `1`); !strings.Contains(got, "may refer only to itself") {
				t.Errorf("%s with %s: %s", form, url, got)
			}
		}
	}
	if requests.Load() != 0 {
		t.Error("the server was asked for a schema")
	}
}
