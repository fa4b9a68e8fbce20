package web

import (
	stdjson "encoding/json"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// object is a part of the OpenAPI document, which is only ever written.
type object = map[string]any

var openAPI = sync.OnceValues(func() ([]byte, error) {
	return stdjson.MarshalIndent(describeAPI(), "", "  ") // the encoder that jsonschema is written for
})

func serveOpenAPI(w http.ResponseWriter, _ *http.Request, _ *premise.Store) error {
	document, err := openAPI()
	if err == nil {
		writeJSON(w, http.StatusOK, slices.Clip(document))
	}
	return err
}

func describeAPI() object {
	paths, named := map[string]object{}, newNamedSchemas()
	for _, op := range serve.Operations() {
		paths["/api/v1/"+op.Name] = object{"post": describeOperation(op, named)}
	}
	paths["/api/v1/feed"]["get"] = describeFeed()
	paths["/metrics"] = object{"get": object{
		"operationId": "metrics", "description": "Give the store's metrics, for Prometheus.",
		"responses": responses(content("text/plain", &jsonschema.Schema{Type: "string"})),
	}}
	return object{
		"openapi": "3.1.0",
		"info": object{
			"title": "Premise", "version": "1",
			"description": "Memory for AI agents that never serves a record whose premises were retracted.",
		},
		"paths":    paths,
		"security": []object{{"token": []string{}}},
		"components": object{
			"schemas":         named,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer", "description": "From: premise token create"}},
			"responses": object{"Error": object{
				"description": "A refusal or a failure. Its code says which.", "content": content("application/json", named.refer(serve.ErrorSchema())),
			}},
		},
	}
}

// namedSchemas are the objects that many replies hold, so that a generated client has one type for each.
type namedSchemas map[string]*jsonschema.Schema

func newNamedSchemas() namedSchemas {
	named := namedSchemas{
		"Cause":         serve.Explain.ReplySchema().Properties["cause"],
		"Change":        serve.Put.ReplySchema(),
		"Effect":        serve.EffectGet.ReplySchema().Properties["effect"],
		"EffectSummary": serve.Impact.ReplySchema().Properties["effects"].Items,
		"Error":         serve.ErrorSchema(),
		"Event":         serve.Feed.ReplySchema().Properties["events"].Items,
		"Record":        serve.Get.ReplySchema().Properties["record"],
	}
	for _, schema := range named {
		named.referWithin(schema)
	}
	return named
}

// refer puts a reference in place of each object that has the fields of a named one.
func (n namedSchemas) refer(schema *jsonschema.Schema) *jsonschema.Schema {
	for name, known := range n {
		if slices.Equal(schema.PropertyOrder, known.PropertyOrder) {
			return &jsonschema.Schema{Ref: "#/components/schemas/" + name, Description: schema.Description}
		}
	}
	n.referWithin(schema)
	return schema
}

func (n namedSchemas) referWithin(schema *jsonschema.Schema) {
	if schema.Items != nil {
		schema.Items = n.refer(schema.Items)
	}
	for name, field := range schema.Properties {
		schema.Properties[name] = n.refer(field)
	}
}

func describeOperation(op *serve.Operation, named namedSchemas) object {
	described := object{"operationId": op.Name, "description": op.Description}
	if op.Privileged {
		described["description"] = op.Description + " It needs a power that the agent profile lacks."
	}
	request, reply := content("application/json", op.RequestSchema()), content("application/json", named.refer(op.ReplySchema()))
	file := content(bundleType, &jsonschema.Schema{Type: "string", Format: "binary"})
	switch {
	case uploads(op):
		described["parameters"], request = parameters(op.RequestSchema().Properties), file
	case downloads(op):
		reply = file
	}
	described["requestBody"], described["responses"] = object{"required": true, "content": request}, responses(reply)
	return described
}

func describeFeed() object {
	fields := serve.Feed.RequestSchema().Properties
	delete(fields, "wait_ms")
	delete(fields, "limit")
	fields["since_seq"].Description = "Start after this seq; 0 is the beginning. The default is now."
	return object{
		"operationId": "follow", "description": "Follow the audit trail as server-sent events. Each has its seq as id and its JSON as data.",
		"parameters": append(parameters(fields), object{
			"name": "Last-Event-ID", "in": "header", "description": "Resume after this seq, whatever since_seq says.", "schema": object{"type": "string"},
		}),
		"responses": responses(content("text/event-stream", &jsonschema.Schema{Type: "string"})),
	}
}

func parameters(fields map[string]*jsonschema.Schema) (list []object) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		list = append(list, object{"name": name, "in": "query", "description": fields[name].Description, "schema": fields[name]})
	}
	return list
}

func content(mediaType string, schema *jsonschema.Schema) object {
	return object{mediaType: object{"schema": schema}}
}

func responses(success object) object {
	return object{"200": object{"description": "Done.", "content": success}, "default": object{"$ref": "#/components/responses/Error"}}
}
