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
	paths := map[string]object{}
	for _, op := range serve.Operations() {
		paths["/api/v1/"+op.Name] = object{"post": describeOperation(op)}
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
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer", "description": "From: premise token create"}},
			"responses": object{"Error": object{
				"description": "A refusal or a failure. Its code says which.", "content": content("application/json", serve.ErrorSchema()),
			}},
		},
	}
}

func describeOperation(op *serve.Operation) object {
	described := object{"operationId": op.Name, "description": op.Description}
	request, reply := content("application/json", op.RequestSchema()), content("application/json", op.ReplySchema())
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
