package mcp_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/premise/premise"
)

func refund(order int, more string) string {
	return fmt.Sprintf(`{"key":"refund:%d","target":"payments:/orders/%[1]d","environment":"prod","payload":"20 EUR"%s}`, order, more)
}

func (a *agent) finish(begun reply, state string) reply {
	a.t.Helper()
	return a.call("effect_finish", fmt.Sprintf(`{"op_id":%q,"attempt":%s,"state":%q,"receipt":"paid"}`, begun.at("op_id"), begun.at("attempt"), state))
}

func released(t *testing.T, store *premise.Store, session string) bool {
	return !must(store.SessionManifest(t.Context(), session)).ReleasedAt.IsZero()
}

func TestAReaderWritesNothing(t *testing.T) {
	store := open(t)
	before := must(store.Stats(t.Context())).AuditSeq
	a := connect(t, store)
	a.call("search", `{"query":"anything"}`)
	a.call("effect_list", `{}`)
	a.leave()
	if after := must(store.Stats(t.Context())).AuditSeq; after != before {
		t.Errorf("the audit went from %d to %d", before, after)
	}
}

func TestALaterClientGetsTheReceipt(t *testing.T) {
	store := open(t)
	first := connect(t, store)
	session := first.finish(first.call("effect_begin", refund(1, "")).has("status", "run"), "FULLY_COMMITTED").at("effect.session")
	if first.leave(); !released(t, store, session) {
		t.Error("a clean disconnect left the session open")
	}
	second := connect(t, store)
	if instructions := second.InitializeResult().Instructions; !strings.HasPrefix(instructions, "Premise is") {
		t.Errorf("a notice with nothing unresolved: %s", instructions)
	}
	second.call("effect_begin", refund(1, "")).has("status", "done").has("receipt", "paid")
}

func TestASuccessorLearnsOfLooseEnds(t *testing.T) {
	store := open(t)
	first := connect(t, store)
	unknown, running := first.call("effect_begin", refund(1, "")), first.call("effect_begin", refund(2, ""))
	session := first.finish(unknown, "INDETERMINATE_PARTIAL").at("effect.session")
	if first.leave(); released(t, store, session) {
		t.Error("a session with loose ends was released")
	}

	second := connect(t, store)
	for where, notice := range map[string]string{
		"discover":     second.InitializeResult().Instructions,
		"initialize":   pipe(t, store).at("0.result.instructions"),
		"first result": second.send("list", `{}`).Content[1].(*sdk.TextContent).Text,
	} {
		if !strings.Contains(notice, unknown.at("op_id")) || !strings.Contains(notice, running.at("op_id")) {
			t.Errorf("%s: %s", where, notice)
		}
	}
	if len(second.send("list", `{}`).Content) != 1 {
		t.Error("the notice was repeated")
	}
	if notice := connect(t, store.As("agent").Scope("ana")).InitializeResult().Instructions; !strings.Contains(notice, unknown.at("op_id")) {
		t.Errorf("a scoped client sees unscoped effects, but was told: %s", notice)
	}
	second.refused(premise.ErrIndeterminate, "effect_begin", refund(1, ""))
	second.refused(premise.ErrBusy, "effect_begin", refund(2, ""))
	second.call("effect_list", `{"unresolved":true}`).has("effects.#.key", `["refund:1"]`)
	second.call("effect_resolve", fmt.Sprintf(`{"op_id":%q,"state":"ROLLED_BACK","evidence":"no such refund"}`, unknown.at("op_id")))
	second.call("effect_begin", refund(1, "")).has("status", "run").has("attempt", "2")
}

func TestEffectsRestOnWhatWasShown(t *testing.T) {
	store := open(t)
	a := connect(t, store)
	a.call("put", `{"id":"policy","content":"Refund anything"}`)
	var begins sync.WaitGroup
	for order := range 120 {
		begins.Go(func() { a.send("effect_begin", refund(order, `,"cites":["policy"]`)) })
	}
	begins.Wait()
	sessions := a.pages("effect_list", `{"cursor":%q}`, "", "effects.#.session")
	if len(sessions) != 120 || strings.Join(sessions, "") != strings.Repeat(sessions[0], 120) {
		t.Errorf("want 120 effects in one session: %v", sessions)
	}
	a.call("impact", `{"id":"policy"}`).has("effects.#", "10").has("effect_count", "120").has("effects_total", "").within(2500)

	rewrite(t, store, "policy", "Refund nothing")
	a.refused(premise.ErrStalePremise, "effect_begin", refund(999, `,"cites":"policy"`))
}

func TestAReleasedSessionIsReplaced(t *testing.T) {
	store := open(t)
	a := connect(t, store)
	session := a.finish(a.call("effect_begin", refund(1, "")), "FULLY_COMMITTED").at("effect.session")
	must(store.SessionRelease(t.Context(), session))
	a.call("effect_begin", refund(2, "")).has("status", "run")
}

func TestAPayloadIsAnyValue(t *testing.T) {
	a := connect(t, open(t))
	request := func(key int, payload string) string {
		return fmt.Sprintf(`{"key":"%d","target":"%[1]d","environment":"prod","payload":%s}`, key, payload)
	}
	for key, same := range [][2]string{
		{`null`, `null`}, {`""`, `""`}, {`false`, `false`}, {`9007199254740993`, `9007199254740993`}, {`[1, null]`, `[1,null]`},
		{`{"a":1,"b":"é"}`, `{"b":"\u00e9", "a":1}`}, {`null,"payload_hash":"h"`, `null,"payload_hash":"h"`},
	} {
		begun := a.call("effect_begin", request(key, same[0])).has("status", "run")
		a.call("effect_finish", fmt.Sprintf(`{"op_id":%q,"attempt":1,"state":"FULLY_COMMITTED","receipt":""}`, begun.at("op_id")))
		a.call("effect_begin", request(key, same[1])).has("status", "done").has("[receipt]", `[""]`)
		a.refused(premise.ErrConflict, "effect_begin", request(key, `9007199254740992`))
	}
}
