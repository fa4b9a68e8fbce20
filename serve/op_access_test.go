package serve_test

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
	"github.com/premise/premise/serve/client"
)

func TestAdministering(t *testing.T) {
	bothWays(t, func(t *testing.T, c client.Client) {
		step(t, c, "policy_set", `{"text":"[lanes.orders]\nhome = true"}`, `"op_id"`)
		step(t, c, "policy_set", `{"policy":{"lanes":{"orders":{"schema":{"type":"object"}}},"profiles":{"none":{}}}}`, `"op_id"`)
		step(t, c, "policy_set", `{}`, `"code":"invalid"`)
		step(t, c, "policy_get", ``, `"orders":{"schema"`, `[lanes.orders]`, `!"home"`)
		step(t, c, "policy_get", `{"scope":"ann"}`, `"code":"denied"`)
		step(t, c, "token_list", ``, `{"tokens":[]}`)
		step(t, c, "token_create", `{"profile":"agent","scope":"ann","name":"phone"}`, `"token":"tok_`, `"scope":"ann"`)
		step(t, c, "token_list", ``, `"name":"phone"`, `!"token":`)
		step(t, c, "token_revoke", `{"id":"tok_0"}`, `"code":"not_found"`)
		step(t, c, "key_register", `{"name":"tool","public_key":"11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo="}`, `"op_id"`)
		step(t, c, "key_retire", `{"name":"tool"}`, `"op_id"`)
		step(t, c, "key_list", ``, `"retired_at"`)
		step(t, c, "put", `{"id":"a","content":"x","source":"web"}`)
		step(t, c, "revoke", `{"source":"web","reason":"r","since":"2020-01-01"}`, `"revoked":1`, `"revoked_sample":["a"]`)
		step(t, c, "verify", ``, `"ok":true`)
	})
}

func TestAuthTakesATokenUntilItIsRevoked(t *testing.T) {
	store, server := served(t)
	for _, scope := range []string{"ann", "bo"} {
		must(store.Put(t.Context(), premise.Draft{ID: scope, Content: "of " + scope, Scope: scope}))
	}
	token := must(store.Scope("ann").TokenCreate(t.Context(), premise.TokenOptions{Profile: "operator"}))
	c := dial(t, server)
	c.say("AUTH default "+token.Token, "+OK")
	c.say("GET ann", "of ann")
	c.say("GET bo", "$-1")
	for _, change := range []string{"AS PROFILE agent", "AS SCOPE bo", "AS PRINCIPAL other"} {
		c.say(change, "-DENIED")
		c.say("AUTH "+token.Token, "+OK")
	}
	must(store.TokenRevoke(t.Context(), token.ID))
	for _, command := range []string{"GET ann", "MGET ann", "CALL stats", "AUTH " + token.Token} {
		c.say(command, "-DENIED")
	}
}

func TestPrivilegedOperationsAreThoseDeniedToAnAgent(t *testing.T) {
	store, _ := served(t)
	must(store.Put(t.Context(), premise.Draft{ID: "a", Content: "A"}))
	requests := map[string]string{
		"accept_gap": `{"reason":"r"}`, "erase": `{"id":"a","reason":"r"}`, "erase_scope": `{"scope":"s","reason":"r"}`,
		"policy_set": `{"policy":{}}`, "revoke": `{"source":"s","reason":"r"}`,
	}
	for _, op := range serve.Operations() {
		if strings.HasPrefix(op.Name, "test_") {
			continue
		}
		_, err := op.Stream(t.Context(), store.As("agent"), []byte(requests[op.Name]), serve.Stream{Out: io.Discard})
		if errors.Is(err, premise.ErrDenied) != op.Privileged {
			t.Errorf("%s: Privileged is %t, and an agent gets %v", op.Name, op.Privileged, err)
		}
	}
}

func TestALaneWithEffectsStays(t *testing.T) {
	store, _ := served(t)
	c := client.Local(store)
	step(t, c, "policy_set", `{"text":"[lanes.mail]"}`)
	session := regexp.MustCompile(`"session":"[^"]+"`).FindString(step(t, c, "session_open", ``))
	step(t, c, "effect_begin", `{`+session+`,"lane":"mail","target":"t","environment":"e","payload":"p"}`)
	step(t, c, "policy_set", `{"policy":{}}`, `lane mail has effects`)
}
