package mcp_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/premise/premise"
)

func TestToolsAreDescribedForAModel(t *testing.T) {
	a := connect(t, open(t))
	if instructions := a.InitializeResult().Instructions; !strings.Contains(instructions, "stale_premise") || len(instructions) > 2000 {
		t.Errorf("instructions of %d bytes: %s", len(instructions), instructions)
	}
	for _, tool := range must(a.ListTools(t.Context(), nil)).Tools {
		listed := string(must(json.Marshal(tool)))
		if strings.Contains(listed, `"type":[`) {
			t.Errorf("%s has a type that is an array, which some model providers reject", tool.Name)
		}
		reads := slices.Contains([]string{"get", "search", "list", "explain", "impact", "check", "effect_list"}, tool.Name)
		if tool.Annotations.ReadOnlyHint != reads || tool.Description == "" {
			t.Errorf("%s: %+v %q", tool.Name, tool.Annotations, tool.Description)
		}
		for name, field := range gjson.Get(listed, "inputSchema.properties").Map() {
			if slices.Contains([]string{"scope", "signature", "latest", "if_ref", "session"}, name) || !field.Get("description").Exists() {
				t.Errorf("%s offers %s: %s", tool.Name, name, field)
			}
		}
	}
}

func TestAnEmptyTimeIsLeftOut(t *testing.T) {
	a := connect(t, open(t))
	a.call("put", `{"id":"a","content":"A","lane":"","expires_at":""}`).has("record.expires_at", "")
	a.call("get", `{"id":"a","subject":"","as_of":""}`).has("record.content", "A")
}

func TestAMistakenForgetIsRepaired(t *testing.T) {
	a := connect(t, open(t))
	a.call("put", `{"id":"endpoint","content":"The API is at api.example.com","subject":"api","properties":["team:ops"],"expires_at":"2999-01-01"}`).
		has("record.provenance.principal", "mcp:test client").has("record.provenance.profile", "agent")
	a.call("put", `{"id":"deploy","lane":"procedures","content":"POST the build","cites":["endpoint"]}`)
	a.call("forget", `{"id":"endpoint","reason":"retired","dry_run":true}`).has("invalidated", "1")
	forgot := a.call("forget", `{"id":"endpoint","reason":"retired"}`)

	a.refused(premise.ErrStale, "get", `{"id":"deploy"}`).has("cause.reason", "retired")
	a.call("search", `{"query":"build"}`).has("hits.#", "0").has("withheld.sample.0.id", "deploy")
	a.call("list", `{"state":"deleted"}`).has("records.0.id", "endpoint")
	a.call("check", `{"ids":["deploy"]}`).has("states.deploy", "stale")
	a.call("explain", `{"id":"deploy"}`).has("path", `["deploy","endpoint"]`)

	a.call("undelete", `{"id":"endpoint"}`)
	a.call("readmit", fmt.Sprintf(`{"op_id":%q}`, forgot.at("op_id"))).has("readmitted", "1")
	a.call("get", `{"id":"deploy"}`).has("record.content", "POST the build")
	a.call("explain", `{"id":"deploy"}`).has("state", "valid")
}

func TestBadArgumentsAreRefusedByName(t *testing.T) {
	a := connect(t, open(t))
	for args, field := range map[string]string{
		`{"content":"x","cite":["a"]}`:   "cite",
		`{"content":"x","cites":7}`:      "cites",
		`{"content":"x","scope":""}`:     "scope",
		`{"content":"x","lane":"fact"}`:  "lane",
		`{"content":"x","content":"y"}`:  "content",
		`{"content":"half \ud83d pair"}`: "content",
		`null`:                           "content",
		`["x"]`:                          "",
	} {
		a.refused(premise.ErrInvalid, "put", args).has("field", field)
	}
	a.call("list", `null`).has("records.#", "0")
}

func TestAScopeBindsTheClient(t *testing.T) {
	store := open(t)
	ana, bo := connect(t, store.Scope("ana")), connect(t, store.Scope("bo"))
	ana.call("put", `{"id":"diet","content":"vegan"}`).has("record.scope", "ana")
	bo.refused(premise.ErrNotFound, "get", `{"id":"diet"}`)
	bo.refused(premise.ErrDenied, "get", `{"id":"diet","scope":"ana"}`)
	bo.call("search", `{"query":"vegan"}`).has("hits.#", "0")
}

func TestSearchFoldsAccentsAndFindsCJK(t *testing.T) {
	a := connect(t, open(t))
	for content, query := range map[string]string{"配送先住所を変更": "住所", "Café": "cafe"} {
		a.call("put", fmt.Sprintf(`{"content":%q}`, content))
		a.call("search", fmt.Sprintf(`{"query":%q}`, query)).has("hits.0.record.content", content)
	}
}

func TestAnImportedMemoryFileCanBeSearched(t *testing.T) {
	for _, path := range []string{"testdata/memory.jsonl", "../../../shared/data/mcp-memory.jsonl"} {
		t.Run(path, func(t *testing.T) {
			data, err := os.ReadFile(path)
			if errors.Is(err, fs.ErrNotExist) && !strings.HasPrefix(path, "testdata") {
				t.Skip(err)
			}
			store := open(t)
			must(store.Import(t.Context(), bytes.NewReader(must(data, err)), premise.ImportOptions{}))
			a := connect(t, store)
			finds := func(name string, parts ...string) {
				for _, content := range a.pages("search", `{"cursor":%q,"query":`+string(must(json.Marshal(name)))+`}`, "", "hits.#.record.content") {
					if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(content, part) }) {
						return
					}
				}
				t.Errorf("a search for %q does not find %q", name, parts)
			}
			gjson.ForEachLine(string(data), func(line gjson.Result) bool {
				if name := line.Get("name").Str; name != "" {
					finds(name, name)
					for _, observation := range line.Get("observations").Array() {
						finds(name, observation.Str)
					}
					return true
				}
				relation := []string{line.Get("from").Str, line.Get("relationType").Str, line.Get("to").Str}
				finds(relation[0], relation...)
				finds(relation[2], relation...)
				return true
			})
			if cites := a.pages("list", `{"cursor":%q}`, "", "records.#.cites|@flatten"); len(cites) > 0 {
				t.Errorf("the import made premises: %v", cites)
			}
		})
	}
}

func TestACorrectionReachesTheReader(t *testing.T) {
	a := connect(t, open(t))
	a.call("put", `{"id":"limit","content":"The limit is 5"}`)
	a.call("put", `{"id":"plan","content":"Send 5","cites":["limit"]}`)
	text := strings.Repeat("It was always 3. ", 100)
	a.call("correct", fmt.Sprintf(`{"id":"limit","text":%q}`, text)).has("invalidated", "1")
	refusal := a.refused(premise.ErrCorrected, "get", `{"id":"limit"}`).has("correction.text", text)
	a.call("correct", fmt.Sprintf(`{"id":"limit","retract":%q}`, refusal.at("correction.id")))
	a.call("put", `{"content":"Send 4","cites":["limit"]}`)
}
