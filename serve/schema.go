package serve

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/premise/premise"
)

// RequestSchema returns a new JSON Schema of the operation's request.
func (op *Operation) RequestSchema() *jsonschema.Schema {
	schema := schemaOf(op.request)
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	if schema.Properties["scope"] == nil {
		schema.Properties["scope"] = &jsonschema.Schema{Type: "string"}
		schema.PropertyOrder = append(schema.PropertyOrder, "scope")
	}
	describe(schema, op.fields, requestGlossary)
	return schema
}

// ReplySchema returns a new JSON Schema of the operation's reply.
func (op *Operation) ReplySchema() *jsonschema.Schema {
	schema := schemaOf(op.reply)
	describe(schema, nil, replyGlossary)
	return schema
}

// ErrorSchema returns a new JSON Schema of the error object.
func ErrorSchema() *jsonschema.Schema {
	schema := schemaOf(reflect.TypeFor[premise.Error]())
	describe(schema, errorGlossary, replyGlossary)
	return schema
}

// typeSchemas has the types whose JSON does not follow from their Go form.
var typeSchemas = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[time.Time]():            {Type: "string"},
	reflect.TypeFor[Expiry]():               {AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "null"}}},
	reflect.TypeFor[premise.Moment]():       {AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "integer"}}},
	reflect.TypeFor[Payload]():              {AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "object"}}},
	reflect.TypeFor[premise.EventDetails](): {Type: "object"},
	reflect.TypeFor[[]byte]():               {Type: "string", ContentEncoding: "base64"},
	reflect.TypeFor[jsontext.Value]():       {Type: "object"},
	reflect.TypeFor[premise.EffectState](): {Type: "string", Description: "Whether the effect has happened.", Enum: []any{
		string(premise.InFlight), string(premise.FullyCommitted), string(premise.RolledBack), string(premise.IndeterminatePartial),
	}},
	reflect.TypeFor[premise.State](): {Type: "string", Enum: []any{
		string(premise.Valid), string(premise.Stale), string(premise.Expired), string(premise.Corrected), string(premise.Superseded),
		string(premise.Revoked), string(premise.Deleted), string(premise.Erased), string(premise.NotFound),
	}},
}

func schemaOf(t reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: typeSchemas})
	if err != nil {
		panic(fmt.Sprintf("serve: a type in the table has no schema: %v", err))
	}
	// Pointers and slices come out as ["null", T], which some model providers
	// reject. Nil ones are left out or written as [], so T alone is right.
	walk(schema, func(s *jsonschema.Schema) {
		if i := slices.IndexFunc(s.Types, func(name string) bool { return name != "null" }); i >= 0 {
			s.Type, s.Types = s.Types[i], nil
		}
	})
	return schema
}

// describe gives each field its description: the first of own (for top-level
// fields), the field's jsonschema tag and the glossary.
func describe(schema *jsonschema.Schema, own, glossary map[string]string) {
	walk(schema, func(s *jsonschema.Schema) {
		for name, field := range s.Properties {
			field.Description = cmp.Or(field.Description, glossary[name])
		}
	})
	for name, field := range schema.Properties {
		field.Description = cmp.Or(own[name], field.Description)
	}
}

func walk(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if s == nil {
		return
	}
	visit(s)
	walk(s.Items, visit)
	walk(s.AdditionalProperties, visit)
	for _, field := range s.Properties {
		walk(field, visit)
	}
}
