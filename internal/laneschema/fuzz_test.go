package laneschema_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/internal/laneschema"
)

// FuzzSchema checks that a refusal is short and is no rescued panic, and that
// content fits exactly one of a schema and its negation.
func FuzzSchema(f *testing.F) {
	f.Add(`{"type":"object","required":["n"],"properties":{"n":{"multipleOf":0.01},"sku":{"pattern":"^[A-Z]+$"}}}`, `{"n":1.5,"sku":"AB"}`)
	f.Add(`{"allOf":[{"patternProperties":{"^a":{"enum":[1,{}]}}}],"unevaluatedProperties":false,"dependentRequired":{"a":["b"]}}`, `{"a":1,"b":2}`)
	f.Add(`{"prefixItems":[{"const":null}],"contains":{"minLength":2},"uniqueItems":true,"if":{"maxItems":1},"else":{"items":false}}`, `[null,"ab"]`)
	f.Add(`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"format":"date"},{"$ref":"#"}]}`, `["2030-01-02",[]]`)
	f.Add(branching(3), `1e3`)
	f.Fuzz(func(t *testing.T, source, content string) {
		clearly := func(err error) error {
			if err != nil && (len(err.Error()) > 2000 || !utf8.ValidString(err.Error()) || strings.HasPrefix(err.Error(), "runtime error")) {
				t.Fatalf("refused with %q", err)
			}
			return err
		}
		schema, err := laneschema.Compile(source)
		if clearly(err) != nil {
			return
		}
		misfit := clearly(schema.Validate(content))
		if misfit == nil && !jsontext.Value(content).IsValid() {
			t.Fatal("it fits, and is not JSON")
		}
		negation, err := laneschema.Compile(`{"not":` + source + `}`)
		if err != nil || strings.ContainsAny(source, `$\`) { // $ref and $schema depend on their place
			return
		}
		isVerdict := func(err error) bool { return err == nil || strings.HasPrefix(err.Error(), "at '") }
		if opposite := negation.Validate(content); isVerdict(misfit) && isVerdict(opposite) && (misfit == nil) == (opposite == nil) {
			t.Fatalf("the schema says %v, and its negation %v", misfit, opposite)
		}
	})
}
