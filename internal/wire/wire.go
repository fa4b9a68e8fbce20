// Package wire decodes request JSON. It is strict, since a misspelt field must
// not quietly change what a request means, and its errors say how to fix the request.
package wire

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is how deeply a request may nest arrays and objects.
const maxDepth = 128

// BOM is the UTF-8 byte order mark, which some editors put first in a file.
const BOM = "\ufeff"

var strict = json.JoinOptions(
	json.RejectUnknownMembers(true),
	json.WithUnmarshalers(json.JoinUnmarshalers(json.UnmarshalFromFunc(decodeTime), json.UnmarshalFromFunc(decodeList))),
)

// Unmarshal decodes data, which must be one JSON object, into a struct. A null
// field counts as absent, and one string as a list of one. Any error is an
// [*Error], and may leave into partly filled.
func Unmarshal[T any](data []byte, into *T) error {
	data = bytes.TrimPrefix(data, []byte(BOM))
	switch kind := jsontext.Value(data).Kind(); kind {
	case jsontext.KindBeginObject:
	case jsontext.KindBeginArray, jsontext.KindString:
		return &Error{Message: "expected a JSON object, got " + kindName(kind)}
	default:
		return notAnObject(data)
	}
	if tooDeep(data) {
		return &Error{Message: fmt.Sprintf("the JSON is nested more than %d levels deep", maxDepth), TooLarge: true}
	}
	if err := json.Unmarshal(data, into, strict); err != nil {
		return explain(err, data)
	}
	return nil
}

func notAnObject(data []byte) *Error {
	got := "nothing"
	if text := bytes.TrimSpace(data); len(text) > 0 {
		got = quote(string(text[:min(len(text), 2*maxQuoted)]))
	}
	return &Error{Message: "expected a JSON object in { }, got " + got}
}

// tooDeep protects whatever later walks a field that is kept as raw JSON. It
// leaves syntax errors for the decoder to report.
func tooDeep(data []byte) bool {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxDepth {
		return false
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	for dec.StackDepth() <= maxDepth {
		if _, err := dec.ReadToken(); err != nil || dec.StackDepth() == 0 {
			return false
		}
	}
	return true
}
