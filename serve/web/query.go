package web

import (
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// requestInQuery spells a query as the operation's JSON request. It passes on
// what is unknown or mistyped, for the operation to refuse by name.
func requestInQuery(op *serve.Operation, query string) ([]byte, error) {
	params, err := url.ParseQuery(query)
	if err != nil {
		return nil, refuse(premise.ErrInvalid, "the query is malformed: %v", err)
	}
	schemas, request := op.RequestSchema().Properties, map[string]any{}
	for name, values := range params {
		kind := "string"
		if schema := schemas[name]; schema != nil {
			kind = schema.Type
		}
		switch literal := jsontext.Value(values[0]); {
		case kind == "array" || len(values) > 1:
			request[name] = values
		case kind != "string" && literal.IsValid() && literal.Kind() != jsontext.KindNull:
			request[name] = literal
		default:
			request[name] = values[0]
		}
	}
	data, err := json.Marshal(request, json.Deterministic(true))
	if err != nil {
		return nil, refuse(premise.ErrInvalid, "the query is not valid UTF-8")
	}
	return data, nil
}
