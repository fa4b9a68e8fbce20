package mcp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// unlisted fields work as in the operation, but a model is not invited to fill them in.
var unlisted = []string{
	"scope",                  // an invented one hides the record from everyone who should see it
	"signature", "authority", // a model holds no key and vouches for nothing
	"wait_for", "wait_ms", // it knows nothing of the mesh
	"latest",            // it would cite text that was never read
	"if_ref", "session", // the adapter knows better
	"payload_hash", "edges", "group",
}

// describe returns the tool as tools/list gives it.
func (t *tool) describe() *sdk.Tool {
	return &sdk.Tool{
		Name: t.Name, Title: t.title, Description: cmp.Or(t.description, t.Description),
		InputSchema: t.inputSchema(), OutputSchema: t.outputSchema(),
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint: !t.Writes, DestructiveHint: new(t.Invalidates), IdempotentHint: !t.Writes || t.idempotent, OpenWorldHint: new(false),
		},
	}
}

func (t *tool) inputSchema() *jsonschema.Schema {
	schema := t.RequestSchema()
	isUnlisted := func(name string) bool { return slices.Contains(unlisted, name) }
	schema.Required = slices.DeleteFunc(schema.Required, isUnlisted)
	schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, isUnlisted)
	for _, name := range unlisted {
		delete(schema.Properties, name)
	}
	schema.Required = append(schema.Required, t.required...)
	for name, description := range t.fields {
		schema.Properties[name].Description = description
	}
	if t.limit > 0 {
		schema.Properties["limit"].Description = fmt.Sprintf("The most results to return: %d by default, %d at most.", t.limit, maxLimit)
	}
	if t.cursor {
		delete(schema.Properties, "limit")
		schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, func(name string) bool { return name == "limit" })
		schema.Properties["cursor"] = &jsonschema.Schema{Type: "string", Description: "The next of the previous reply, to see more of a long list."}
	}
	return schema
}

func (t *tool) outputSchema() *jsonschema.Schema {
	schema := t.ReplySchema()
	for queue := []*jsonschema.Schema{schema}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if s.Items != nil {
			queue = append(queue, s.Items)
		}
		for _, field := range s.Properties {
			queue = append(queue, field)
		}
		addSizes(s, longLists, totalSuffix, "Present if %s is cut short: its full length.")
		addSizes(s, longTexts, bytesSuffix, "Present if %s is cut short: its full size in bytes.")
	}
	if t.cursor {
		schema.Properties["next"] = &jsonschema.Schema{Type: "string", Description: "Present while a list has more: pass it as cursor."}
	}
	return schema
}

func addSizes(object *jsonschema.Schema, fields []string, suffix, description string) {
	for _, name := range fields {
		if object.Properties[name] != nil && name != countedList {
			object.Properties[name+suffix] = &jsonschema.Schema{Type: "integer", Description: fmt.Sprintf(description, name)}
		}
	}
}
