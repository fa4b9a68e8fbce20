package serve_test

import (
	"regexp"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

func TestAuditAndFeed(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		step(t, c, "audit", `{"action":"list"}`, `{"count":0,"events":[]}`)
		step(t, c, "put", `{"id":"host","content":"alpha","subject":"host","source":"wiki","authority":"ops"}`)
		step(t, c, "put", `{"id":"deploy","content":"go to alpha","cites":["host"]}`)
		step(t, c, "update", `{"id":"host","content":"beta"}`)
		step(t, c, "forget", `{"id":"host","reason":"retired"}`)

		step(t, c, "audit", `{"action":"trace","sr_id":"host","expand":true}`, `"count":3`, `"source_system":"wiki"`, `"tombstone_hash"`, `"state":"deleted"`)
		step(t, c, "audit", `{"action":"trace","sr_id":"deploy"}`, `"cause_id":"host"`, `!"record"`)
		step(t, c, "audit", `{"action":"trace","sr_id":"nobody"}`, `"code":"not_found"`)
		update := step(t, c, "audit", `{"action":"list","event_type":"sr_updated"}`, `"count":1`)
		logID := regexp.MustCompile(`"log_id":"[^"]+"`).FindString(update)
		step(t, c, "audit", `{"action":"inspect",`+logID+`}`, `"content":"alpha"`, `"content":"beta"`)
		step(t, c, "audit", `{"action":"inspect","sr_id":"host","expand":true,`+logID+`}`, `"content":"alpha"`)
		step(t, c, "audit", `{"action":"inspect","sr_id":"deploy",`+logID+`}`, `"field":"sr_id"`)
		step(t, c, "audit", `{"action":"list","sr_id":"deploy","expand":true}`, `"source_system":""`, `"authority_level":"unstated"`)
		step(t, c, "audit", `{"action":"history","sr_id":"host","as_of":3}`, `"count":2`, `"states":[{"seq":3`)
		step(t, c, "audit", `{"action":"list","since_seq":0,"limit":1}`, `"events":[{"seq":1`, `"next":"1"`)
		step(t, c, "audit", `{"action":"list","end_date":"2020-01-01"}`, `"count":0`)
		step(t, c, "feed", `{"since_seq":3,"event_type":"sr_invalidated"}`, `"events":[{"seq":4`, `"last_seq":5`)
		step(t, c, "feed", `{"since_seq":5,"wait_ms":1}`, `{"events":[],"last_seq":5}`)

		step(t, c, "get", `{"id":"host","as_of":1}`, `"content":"alpha"`)
		step(t, c, "get", `{"subject":"host","as_of":"3"}`, `"content":"beta"`)
		step(t, c, "get", `{"id":"host","as_of":"2020-01-01"}`, `"code":"not_found"`)
		step(t, c, "list", `{"as_of":2}`, `"go to alpha"`)
		reply := must(client.Do(t.Context(), c, serve.Get, serve.GetRequest{ID: "host", AsOf: premise.AtSeq(2)}))
		if reply.Record.Content != "alpha" {
			t.Errorf("%+v", reply)
		}

		for _, bad := range []string{`-1`, `1.5`, `true`, `""`, `"yesterday"`, `{}`, `99`} {
			step(t, c, "get", `{"id":"host","as_of":`+bad+`}`, `"code":"invalid"`, `"field":"as_of"`)
		}
		for _, bad := range []string{
			`{}`, `{"action":"trace"}`, `{"action":"inspect"}`, `{"action":"history","sr_id":"host","lane":"facts"}`,
			`{"action":"list","event_type":"deleted"}`, `{"action":"list","lane":"fact"}`, `{"action":"list","op_id":"7"}`,
			`{"action":"list","cursor":"x"}`, `{"action":"list","start_date":"2021-01-01","end_date":"2020-01-01"}`,
		} {
			step(t, c, "audit", bad, `"code":"invalid"`)
		}
		step(t, c, "feed", `{"wait_ms":-5}`, `"field":"wait_ms"`)
	})
}
