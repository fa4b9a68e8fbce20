package main

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// FuzzBatchFile checks that a file is refused as a bad request, or holds the
// operations that it would as an array.
func FuzzBatchFile(f *testing.F) {
	f.Add([]byte(`{"op":"put","args":{"content":"a"}}` + "\n\n" + `{"op":"forget","args":{"id":"a"}}`))
	f.Add([]byte(` [{"op":"put","args":{"content":"a"}}]`))
	f.Add([]byte(`[],"more":[]`))
	f.Fuzz(func(t *testing.T, file []byte) {
		ops, err := parseBatch(file)
		if err != nil {
			if fault := serve.AsError(err); fault.Code != premise.ErrInvalid && fault.Code != premise.ErrTooLarge || fault.Line > bytes.Count(file, []byte("\n"))+1 {
				t.Fatalf("refused as %#v", fault)
			}
			return
		}
		array, _ := json.Marshal(ops)
		ops, err = parseBatch(array)
		if again, _ := json.Marshal(ops); err != nil || !bytes.Equal(again, array) {
			t.Fatalf("%s became %s: %v", array, again, err)
		}
	})
}
