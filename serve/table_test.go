package serve_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

// step calls an operation, checks the reply or error against its schema, and
// looks in it for each want. A want that starts with "!" must be absent.
func step(t *testing.T, c client.Client, name, request string, wants ...string) string {
	t.Helper()
	schema := serve.ErrorSchema()
	reply, err := c.Call(t.Context(), name, []byte(request))
	if err == nil {
		schema = must(serve.Find(name)).ReplySchema()
	} else if _, ok := errors.AsType[*premise.Error](err); ok {
		reply = serve.ErrorJSON(err)
	} else {
		t.Fatalf("%s: the error is a %T", name, err)
	}
	if len(wants) == 0 {
		wants = []string{`!"code"`}
	}
	for _, want := range wants {
		if text, absent := strings.CutPrefix(want, "!"); bytes.Contains(reply, []byte(text)) == absent {
			t.Fatalf("%s %.200s\n got %.900s\nwant %s", name, request, reply, want)
		}
	}
	var value any
	if err := json.Unmarshal(reply, &value); err != nil {
		t.Fatal(err)
	}
	if err := must(schema.Resolve(nil)).Validate(value); err != nil {
		t.Fatalf("%s: %s: %v", name, reply, err)
	}
	return string(reply)
}

func TestOneStringIsAListOfOne(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		const citesA = `"cites":[{"id":"a"`
		step(t, c, "put", `{"id":"a","content":"A"}`)
		step(t, c, "put", `{"id":"b","content":"B","cites":"a"}`, citesA)
		step(t, c, "update", `{"id":"b","content":"B2","cites":"a"}`, citesA)
		step(t, c, "correct", `{"id":"b","text":"wrong"}`)
		step(t, c, "readmit", `{"id":"b","content":"B3","cites":"a"}`, citesA)
		step(t, c, "forget", `{"id":"b","reason":"r"}`)
		step(t, c, "undelete", `{"id":"b","cites":"a"}`, citesA)
		step(t, c, "put", `{"content":"C","adjusts":"a"}`, `"invalidated":1`)
		step(t, c, "readmit", `{"id":"b","cites":[]}`, `"cites":[]`)
		step(t, c, "put", `{"content":"D","cites":["b",1]}`, `"field":"cites.1"`)
	})
}

func TestADryRunOfABatchGivesNoRefs(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		step(t, c, "batch", `{"dry_run":true,"ops":[{"op":"put","args":{"content":"A"}}]}`, `"results":[{"invalidated":0,"dry_run":true}]`)
	})
}

func TestForgetAndRepair(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		step(t, c, "put", `{"id":"host","content":"the host is alpha","subject":"host","properties":{"team":"ops"}}`, `"op_id"`, `"team:ops"`)
		step(t, c, "put", `{"id":"deploy","lane":"procedures","content":"deploy to alpha","cites":["host"]}`)
		step(t, c, "get", `{"subject":"host"}`, `{"record":{"id":"host"`)
		step(t, c, "impact", `{"id":"host"}`, `"count":1`, `"by_lane":{"procedures":1}`, `"ids":["deploy"]`)
		step(t, c, "forget", `{"id":"host","reason":"oops","dry_run":true}`, `"invalidated":1`, `!"op_id"`)
		forgot := step(t, c, "forget", `{"id":"host","reason":"oops"}`, `"invalidated":1`)
		step(t, c, "forget", `{"id":"host","reason":"oops"}`, `!"op_id"`, `!"code"`)
		step(t, c, "get", `{"id":"deploy"}`, `"code":"stale"`, `"reason":"oops"`)
		step(t, c, "explain", `{"id":"deploy"}`, `"state":"stale"`, `"path":["deploy","host"]`, `"event_type":"sr_deleted"`)
		step(t, c, "check", `{"ids":["host","deploy","x"]}`, `{"states":{"deploy":"stale","host":"deleted","x":"not_found"}}`)
		step(t, c, "readmit", `{"id":"deploy"}`, `"code":"stale_premise"`)
		step(t, c, "undelete", `{"id":"host","confirm":true}`, `"version":2`)
		opID := regexp.MustCompile(`"op_id":"[^"]+"`).FindString(forgot)
		step(t, c, "readmit", `{`+opID+`,"content":"x"}`, `"code":"invalid"`)
		step(t, c, "readmit", `{`+opID+`,"confirm":true}`, `"readmitted":1`, `"remaining":0`)
		step(t, c, "property", `{"action":"add","id":"host","property":"zone:a","confirm":true}`, `"zone:a"`)
		step(t, c, "update", `{"id":"host","content":"the host is beta"}`, `"invalidated":1`)
		step(t, c, "readmit", `{"id":"deploy","content":"deploy to beta","cites":["host"],"latest":true}`, `"state":"valid"`, `!"remaining"`)
		step(t, c, "verify", ``, `"ok":true`)
	})
}

func TestEveryReadAgreesOnAForgetAtOnce(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		for i := range 20 {
			step(t, c, "put", fmt.Sprintf(`{"id":"r%d","content":"a walrus"}`, i))
			step(t, c, "search", `{"query":"walrus"}`, fmt.Sprintf(`"id":"r%d"`, i))
			step(t, c, "forget", fmt.Sprintf(`{"id":"r%d","reason":"gone"}`, i))
			step(t, c, "get", fmt.Sprintf(`{"id":"r%d"}`, i), `"code":"deleted"`)
			step(t, c, "list", `{}`, `"records":[]`)
			step(t, c, "search", `{"query":"walrus"}`, `"hits":[]`)
			stats := must(client.Do(t.Context(), c, serve.Stats, serve.StatsRequest{}))
			if stats.Records[premise.Valid] != 0 || stats.Records[premise.Deleted] != i+1 {
				t.Fatalf("after %d forgets: %v", i+1, stats.Records)
			}
		}
		step(t, c, "stats", `{}`, `"deleted":20`)
	})
}

func TestUpdateTellsAbsentFromEmpty(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		step(t, c, "put", `{"id":"a","content":"a"}`)
		step(t, c, "put", `{"id":"b","content":"b","cites":["a"],"expires_at":"2100-01-01"}`)
		step(t, c, "update", `{"id":"b","content":"c"}`, `"cites":[{"id":"a"`, `"expires_at":"2100-01-01T00:00:00Z"`)
		step(t, c, "update", `{"id":"b","expires_at":"2101-01-01"}`, `"expires_at":"2101-01-01T00:00:00Z"`)
		step(t, c, "update", `{"id":"b","expires_at":"soon"}`, `"field":"expires_at"`)
		step(t, c, "update", `{"id":"b","expires_at":null}`, `"cites":[{"id":"a"`, `!"expires_at"`)
		step(t, c, "update", `{"id":"b","cites":[]}`, `"cites":[]`)

		step(t, c, "put", `{"id":"typed","content":"b","cites":["a"],"expires_at":"2100-01-01"}`)
		change := must(client.Do(t.Context(), c, serve.Update, serve.UpdateRequest{ID: "typed", Cites: []string{}, ExpiresAt: serve.Expiry{Never: true}}))
		if len(change.Record.Cites) != 0 || !change.Record.ExpiresAt.IsZero() {
			t.Errorf("%+v", change.Record)
		}
	})
}

func TestBatch(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		const a = `{"op":"put","args":{"id":"a","content":"a"}}`
		step(t, c, "batch", `{"ops":[`+a+`,{"op":"put","args":{"content":"b","cites":["x"]}}]}`, `"code":"missing_premise"`, `ops[1]`)
		step(t, c, "batch", `{"ops":[`+a+`,{"op":"put","args":{"content":"b","cite":["a"]}}]}`, `"field":"ops.1.args.cite"`)
		step(t, c, "batch", `{"ops":[`+a+`,{"op":"batch","args":{"ops":[]}}]}`, `"field":"ops.1.op"`)
		step(t, c, "batch", `{"ops":[`+strings.Repeat(a+",", premise.MaxBatch)+a+`]}`, `"code":"too_large"`)
		step(t, c, "get", `{"id":"a"}`, `"code":"not_found"`)
		reply := step(t, c, "batch", `{"ops":[`+a+`,{"op":"put","args":{"id":"b","content":"b","cites":["a"],"scope":"ann"}}]}`, `"results":[{`)
		opIDs := regexp.MustCompile(`"op_id":"[^"]+"`).FindAllString(reply, -1)
		if len(opIDs) != 3 || opIDs[0] != opIDs[1] || opIDs[0] != opIDs[2] {
			t.Errorf("op_ids in %s", reply)
		}
		step(t, c, "get", `{"id":"b"}`, `"scope":"ann"`)
	})
}

func TestEveryOperationTakesAScope(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		step(t, c, "put", `{"id":"a","content":"secret","scope":"ann"}`, `"scope":"ann"`)
		step(t, c, "get", `{"id":"a","scope":"ann"}`, `secret`)
		step(t, c, "get", `{"id":"a","scope":"bo"}`, `"code":"not_found"`)
		step(t, c, "forget", `{"id":"a","reason":"r","scope":"bo"}`, `"code":"not_found"`)
		step(t, c, "search", `{"query":"secret","scope":"bo"}`, `"hits":[]`)
		for _, op := range serve.Operations() {
			if !op.Streams {
				step(t, c, op.Name, `{"scope":""}`, `"code":"invalid"`, `"field":"scope"`)
				step(t, c, op.Name, `{"scope":null}`, `"code":"invalid"`, `"field":"scope"`)
			}
		}
	})
}

func TestBadRequests(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		step(t, c, "put", `{"content":"x","cite":["a"]}`, `"code":"invalid"`, `"field":"cite"`, `cites`)
		step(t, c, "put", `{"content":`, `"code":"invalid"`)
		step(t, c, "put", "{\"content\":\"\xff\"}", `"code":"invalid"`, `UTF-8`)
		step(t, c, "put", `{"content":"`+strings.Repeat("x", premise.MaxRequest)+`"}`, `"code":"too_large"`)
		step(t, c, "pu\xfft", `{}`, `"code":"invalid"`, `put, readmit`)
		step(t, c, "import", `{}`, `"code":"invalid"`)
		for _, name := range []string{"put", "update", "forget", "undelete", "readmit", "batch", "get", "check", "search", "explain", "impact"} {
			step(t, c, name, `{}`, `"code":"invalid"`)
		}
		if _, err := client.Do(t.Context(), c, serve.Put, serve.PutRequest{Content: "\xff"}); !errors.Is(err, premise.ErrInvalid) || premise.AsError(err).Field != "content" {
			t.Errorf("text that is not UTF-8: %v", err)
		}
		step(t, c, "list", `{}`, `"records":[]`)
	})
}

func TestErrorObjectsAreUTF8(t *testing.T) {
	data := serve.ErrorJSON(&premise.Error{Code: premise.ErrInvalid, Message: "a\xff\nb", ID: "\xc3"})
	if !utf8.Valid(data) || bytes.Contains(data, []byte("\n")) || !bytes.Contains(data, []byte(`"id"`)) {
		t.Errorf("%q", data)
	}
}

func TestImportStreams(t *testing.T) {
	var file strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&file, "{\"id\":\"r%d\",\"content\":\"%0200d\"}\n", i, i)
	}
	bothWays(t, func(t *testing.T, c client.Client) {
		reports := 0
		load := func(in io.Reader) (premise.ImportSummary, error) {
			return client.DoStream(t.Context(), c, serve.Import, serve.ImportRequest{}, serve.Stream{In: in, Progress: func(premise.Progress) { reports++ }})
		}
		if _, err := load(io.MultiReader(strings.NewReader(file.String()), iotest.ErrReader(errors.New("disk fault")))); err == nil || !strings.Contains(err.Error(), "disk fault") {
			t.Fatalf("a file that cannot be read to its end: %v", err)
		}
		if _, err := load(strings.NewReader("{\"content\":\"a\"}\n{\"contnet\":1}\n" + file.String())); err == nil || premise.AsError(err).Line != 2 {
			t.Fatalf("a bad second line: %v", err)
		}
		step(t, c, "list", `{}`, `"records":[]`)
		if summary := must(load(strings.NewReader(file.String()))); summary.Imported != 5000 || reports == 0 {
			t.Errorf("%+v after %d reports of progress", summary, reports)
		}
	})
}

func TestStreamsGoBothWaysPastTheRequestLimit(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		in := bytes.Repeat([]byte("0123456\r\n"), premise.MaxRequest/8)
		var out bytes.Buffer
		reply := must(client.DoStream(t.Context(), c, serve.Copy, struct{}{}, serve.Stream{In: bytes.NewReader(in), Out: &out}))
		if int(reply.Bytes) != len(in) || !bytes.Equal(in, out.Bytes()) {
			t.Errorf("sent %d bytes, the server copied %d, and %d came back", len(in), reply.Bytes, out.Len())
		}
	})
}

func TestEveryOperationIsDescribed(t *testing.T) {
	manual := string(must(os.ReadFile("../docs/operations.md")))
	for _, op := range serve.Operations() {
		if !strings.HasPrefix(op.Name, "test_") && !strings.Contains(manual, "`"+op.Name+"`") {
			t.Errorf("%s is not in the manual", op.Name)
		}
		request := op.RequestSchema()
		for name, field := range request.Properties {
			if field.Description == "" || name != strings.ToLower(name) {
				t.Errorf("%s: the field %s needs a description and a JSON name", op.Name, name)
			}
		}
		for _, schema := range []*jsonschema.Schema{request, op.ReplySchema(), serve.ErrorSchema()} {
			if text := string(must(schema.MarshalJSON())); schema.Type != "object" || strings.Contains(text, `"type":[`) {
				t.Errorf("%s: %s", op.Name, text)
			}
		}
	}
	if required := fmt.Sprint(serve.Put.RequestSchema().Required, serve.Forget.RequestSchema().Required, serve.List.RequestSchema().Required); required != "[content] [id reason] []" {
		t.Errorf("put, forget and list require %s", required)
	}
}
