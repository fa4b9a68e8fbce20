package web

import (
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// FuzzQuery checks that a query is refused as a bad request, or means what it says.
func FuzzQuery(f *testing.F) {
	f.Add("since_seq=7&scope=ann&sr_id=12&limit=1&start_date=2030-01-02")
	f.Add("since_seq=null&sr_id=%22a%22&sr_id=%ff&scope=")
	f.Fuzz(func(t *testing.T, query string) {
		var asked serve.Scoped[serve.FeedRequest]
		request, err := requestInQuery(serve.Feed.Operation, query)
		if err == nil {
			asked, err = serve.Feed.Decode(request)
		}
		if err != nil {
			if code := serve.AsError(err).Code; code != premise.ErrInvalid && code != premise.ErrTooLarge {
				t.Fatalf("refused as %v", err)
			}
			return
		}
		params, _ := url.ParseQuery(query)
		since, _ := strconv.ParseUint(strings.TrimSpace(params.Get("since_seq")), 10, 64)
		if string(asked.Scope) != params.Get("scope") || asked.Request.ID != params.Get("sr_id") || asked.Request.SinceSeq != since {
			t.Fatalf("read as %+v", asked)
		}
	})
}
