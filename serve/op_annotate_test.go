package serve_test

import (
	"regexp"
	"testing"

	"github.com/premise/premise/serve/client"
)

func TestCorrectAndProperty(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		step(t, c, "put", `{"id":"a","content":"x"}`)
		step(t, c, "put", `{"id":"b","content":"y"}`)
		step(t, c, "property", `{"action":"add","id":"a","property":"k:1"}`, `["k:1"]`)
		step(t, c, "property", `{"action":"Add","id":"a","label":"k","value":"2"}`, `["k:1","k:2"]`)
		step(t, c, "property", `{"action":"remove","id":"a","properties":{"k":["1","2"]}}`, `"op_id"`, `!"properties"`)
		step(t, c, "property", `{"action":"connect","ids":["a","b"]}`, `"connections":["b"]`)
		step(t, c, "property", `{"action":"disconnect","id":"b","to":"a"}`, `"op_id"`, `!"connections"`)
		step(t, c, "property", `{"action":"group","ids":["a","b"],"group":"g"}`)
		step(t, c, "list", `{"group":"g"}`, `"id":"a"`, `"id":"b"`)
		for _, bad := range []string{
			`{"action":"tag","id":"a"}`, `{"action":"add","id":"a"}`, `{"action":"add","id":"a","label":"k"}`, `{"action":"add","property":"k:v"}`,
			`{"action":"add","id":"a","property":"k:v","group":"g"}`, `{"action":"connect","id":"a","other":"a"}`,
		} {
			step(t, c, "property", bad, `"code":"invalid"`)
		}
		pinned := step(t, c, "correct", `{"id":"a","text":"not so"}`, `"state":"corrected"`)
		step(t, c, "get", `{"id":"a"}`, `"code":"corrected"`, `"not so"`)
		step(t, c, "correct", `{"id":"a","retract":`+regexp.MustCompile(`"cor_\w+"`).FindString(pinned)+`}`, `"state":"valid"`)
	})
}
