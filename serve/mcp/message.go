package mcp

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// lenient lets faults inside a call's arguments through to the operation, whose refusal a model gets to see.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

type envelope struct {
	Version string         `json:"jsonrpc"`
	ID      any            `json:"id"` // a string or a number
	Method  string         `json:"method,omitzero"`
	Params  jsontext.Value `json:"params,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   *jsonrpc.Error `json:"error,omitzero"`
}

// decodeMessage reads requests itself, since the SDK allocates 64 KiB for each.
func decodeMessage(data []byte) (jsonrpc.Message, error) {
	var e envelope
	if err := json.Unmarshal(data, &e, lenient); err != nil {
		return nil, err
	}
	if e.Version != "2.0" || e.Method == "" {
		return jsonrpc.DecodeMessage(data)
	}
	id, err := jsonrpc.MakeID(e.ID)
	return &jsonrpc.Request{ID: id, Method: e.Method, Params: []byte(e.Params)}, err
}

// encodeMessage does not scan again a result that the SDK has just encoded.
func encodeMessage(message jsonrpc.Message) ([]byte, error) {
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil {
		return jsonrpc.EncodeMessage(message)
	}
	id, err := json.Marshal(response.ID.Raw(), lenient)
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, []byte(response.Result)), err
}

// rejection answers a message that cannot be delivered, under its id if that can be made out.
func rejection(data []byte, code int64, why string) []byte {
	var rejected envelope
	_ = json.Unmarshal(data, &rejected, lenient) // fields before the fault are kept
	id, _ := jsonrpc.MakeID(rejected.ID)
	answer, _ := json.Marshal(envelope{Version: "2.0", ID: id.Raw(), Error: &jsonrpc.Error{Code: code, Message: why}}, lenient)
	return answer
}
