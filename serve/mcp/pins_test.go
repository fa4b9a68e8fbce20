package mcp_test

import (
	"strings"
	"testing"

	"github.com/premise/premise"
)

func rewrite(t *testing.T, store *premise.Store, id, content string) {
	must(store.Update(t.Context(), id, premise.Revision{Content: &content}))
}

func TestEveryShowingPins(t *testing.T) {
	for tool, args := range map[string]string{
		"get":     `{"id":"port"}`,
		"search":  `{"query":"port"}`,
		"list":    `{}`,
		"explain": `{"id":"url"}`, // as the replacement of a premise
		"put":     `{"id":"port","content":"port 81"}`,
		"update":  `{"id":"port","content":"port 82"}`,
	} {
		t.Run(tool, func(t *testing.T) {
			store := open(t)
			must(store.Put(t.Context(), premise.Draft{ID: "port", Content: "port 80"}))
			must(store.Put(t.Context(), premise.Draft{ID: "url", Content: "localhost:80", Cites: []string{"port"}}))
			rewrite(t, store, "port", "port 81")
			a := connect(t, store)
			const derive = `{"content":"derived","cites":["port"]}`
			a.refused(premise.ErrAmbiguousPremise, "put", derive)
			a.refused(premise.ErrAmbiguousPremise, "put", derive) // a refusal names the ref, but shows no text

			a.call(tool, args)
			a.call("put", derive).has("record.cites.0.ref", must(store.Get("port")).Ref())

			rewrite(t, store, "port", "port 8080")
			a.call("check", `{"ids":["port"]}`)
			a.refused(premise.ErrStalePremise, "put", derive)
			a.refused(premise.ErrStalePremise, "put", `{"content":"derived","cites":["port"],"latest":true}`)
			a.refused(premise.ErrStalePremise, "readmit", `{"id":"url","cites":["port"]}`)
			a.refused(premise.ErrConflict, "update", `{"id":"port","content":"port 1","if_ref":""}`)

			a.call("get", `{"id":"port"}`)
			a.call("readmit", `{"id":"url","content":"localhost:8080","cites":["port"]}`)
			a.call("update", `{"id":"port","content":"port 1"}`).has("invalidated", "1")
			a.call("update", `{"id":"port","content":"port 2"}`)
		})
	}
}

func TestWhatIsNotShownIsNotPinned(t *testing.T) {
	store := open(t)
	a := connect(t, store)
	preamble := strings.Repeat("policy ", 1000)
	a.call("put", `{"id":"policy","content":"`+preamble+`allow"}`)
	rewrite(t, store, "policy", preamble+"deny")
	must(store.Put(t.Context(), premise.Draft{ID: "note", Content: "note", Cites: []string{"policy"}, Latest: true}))

	a.call("get", `{"id":"note"}`)                                                    // names the new version in cites
	a.call("search", `{"query":"policy"}`).has("hits.0.record.content_bytes", "7004") // stops short of the change
	a.refused(premise.ErrStalePremise, "put", `{"content":"allowed","cites":["policy"]}`)
	a.call("get", `{"id":"policy"}`).has("record.content", preamble+"deny")
	a.call("put", `{"content":"denied","cites":["policy"]}`)
}

func TestALostPinNeverBindsToUnreadText(t *testing.T) {
	store := open(t)
	a := connectWithPins(t, store, 2)
	for _, id := range []string{"changed", "same", "third", "fourth"} {
		a.call("put", `{"id":"`+id+`","content":"first"}`)
	}
	rewrite(t, store, "changed", strings.Repeat("second ", 1000))
	a.call("search", `{"query":"second"}`).has("hits.#", "1")
	a.refused(premise.ErrAmbiguousPremise, "put", `{"content":"x","cites":["changed"]}`)
	a.refused(premise.ErrAmbiguousPremise, "put", `{"content":"x","cites":["changed"],"latest":true}`)
	a.refused(premise.ErrConflict, "update", `{"id":"changed","content":"x"}`)
	a.refused(premise.ErrNotFound, "update", `{"id":"unknown","content":"x"}`)

	a.call("put", `{"content":"x","cites":["same"]}`)
	a.call("update", `{"id":"same","content":"x"}`)
	a.call("get", `{"id":"changed"}`)
	a.call("update", `{"id":"changed","content":"x"}`)
}
