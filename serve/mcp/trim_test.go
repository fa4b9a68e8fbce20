package mcp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/premise/premise"
)

func names(count int) []string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = fmt.Sprint("r", i)
	}
	return ids
}

func TestALargeCascadeIsACountASampleAndACursor(t *testing.T) {
	store := open(t)
	a := connect(t, store)
	a.call("put", `{"id":"fact","content":"fact"}`)
	fill(t, store, 1200, func(i int) string { return fmt.Sprintf(`{"id":"r%d","content":"x","cites":["fact"]}`, i) })

	a.call("impact", `{"id":"fact"}`).has("count", "1200").has("ids.#", "20").within(600)
	a.call("impact", `{"id":"fact","limit":5000}`).has("ids.#", "100")
	a.refused(premise.ErrBulkRevocation, "forget", `{"id":"fact","reason":"wrong"}`).has("count", "1200").within(600)
	forgot := a.call("forget", `{"id":"fact","reason":"wrong","confirm":true}`).has("invalidated", "1200").has("sample.0", "r0").within(600)
	if got := a.pages("list", `{"cursor":%q,"limit":100}`, forgot.at("next"), "records.#.id"); !slices.Equal(got, names(1200)) {
		t.Errorf("the cursor led to %d records", len(got))
	}
}

func TestALongPathIsPaged(t *testing.T) {
	const depth = 5000
	store := open(t)
	must(store.Put(t.Context(), premise.Draft{ID: "r0", Content: "root"}))
	fill(t, store, depth, func(i int) string { return fmt.Sprintf(`{"id":"r%d","content":"x","cites":["r%d"]}`, i+1, i) })
	must(store.Forget(t.Context(), "r0", premise.ForgetOptions{Reason: "wrong", Confirm: true}))

	a := connect(t, store)
	a.call("explain", `{"id":"r5000"}`).has("path_total", "5001").has("path.#", "20").has("cause.id", "r0").has("next", "20").within(1000)
	got := a.pages("explain", `{"id":"r59","cursor":%q}`, "", "path")
	if slices.Reverse(got); !slices.Equal(got, names(60)) {
		t.Errorf("path: %v", got)
	}
	a.refused(premise.ErrInvalid, "explain", `{"id":"r59","cursor":"-1"}`).has("field", "cursor")
}

func TestManyCitesArePaged(t *testing.T) {
	store := open(t)
	fill(t, store, 205, func(i int) string { return fmt.Sprintf(`{"id":"r%d","content":"x"}`, i) })
	a := connect(t, store)
	a.call("put", `{"id":"summary","content":"summary","cites":["`+strings.Join(names(205), `","`)+`"]}`).has("record.cites_total", "205").within(1500)
	a.call("search", `{"query":"summary"}`).has("hits.0.record.cites.#", "10").within(1500)
	if got := a.pages("get", `{"id":"summary","cursor":%q}`, "", "record.cites.#.id"); !slices.Equal(got, names(205)) {
		t.Errorf("cites: %v", got)
	}
	rewrite(t, store, "r150", strings.Repeat("é", 5000))
	a.call("explain", `{"id":"summary"}`).has("premises_total", "205").has("premises.0.id", "r150").has("premises.0.replacement.content_bytes", "10000").within(4000)
}

func TestLongTextIsCutBetweenCharacters(t *testing.T) {
	a := connect(t, open(t))
	long := strings.Repeat("住", 100_000)
	a.call("put", `{"id":"long","content":"`+long+`"}`).within(1500)
	a.call("list", `{}`).has("records.0.content", long[:999]).has("records.0.content_bytes", "300000")
	a.call("get", `{"id":"long"}`).has("record.content", long)
}

func TestIDsThatLookLikeFieldsAreLeftAlone(t *testing.T) {
	a := connect(t, open(t))
	a.call("put", `{"id":"record","content":"x"}`)
	a.call("check", `{"ids":["content","id","path","record","ref"]}`).
		has("states", `{"content":"not_found","id":"not_found","path":"not_found","record":"valid","ref":"not_found"}`)
}
