package serve

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise"
)

// PolicyGetRequest is the request of [PolicyGet].
type PolicyGetRequest struct{}

// PolicyGet returns the policy.
var PolicyGet = define(Operation{
	Name:        "policy_get",
	Description: "Show the lanes, profiles and bulk limits in force, as an object and as the text of a TOML policy file.",
	Privileged:  true,
}, func(ctx context.Context, store *premise.Store, _ PolicyGetRequest) (premise.Policy, error) {
	return store.PolicyGet(ctx)
})

// PolicySetRequest is the request of [PolicySet]. It has either Text or Policy.
type PolicySetRequest struct {
	Text   string         `json:"text,omitzero"`
	Policy jsontext.Value `json:"policy,omitzero"`
	premise.PolicyOptions
}

// PolicySet replaces the policy.
var PolicySet = define(Operation{
	Name: "policy_set",
	Description: "Replace the policy: the lanes and their rules, the profiles and the bulk limits. Whatever it leaves out " +
		"goes back to the default, so start from policy_get.",
	Writes: true, Privileged: true,
	fields: map[string]string{"text": "The text of a policy file, in TOML or JSON.", "policy": "In place of text: the policy as an object."},
}, func(ctx context.Context, store *premise.Store, r PolicySetRequest) (premise.Change, error) {
	switch hasObject := len(r.Policy) > 0 && r.Policy.Kind() != jsontext.KindNull; {
	case hasObject == (r.Text != ""), hasObject && r.Policy.Kind() != jsontext.KindBeginObject:
		return premise.Change{}, invalid("text", "give either text, the text of a policy file, or policy, an object")
	case hasObject:
		return store.PolicySet(ctx, r.Policy, r.PolicyOptions)
	default:
		return store.PolicySet(ctx, []byte(r.Text), r.PolicyOptions)
	}
})

// TokenCreateRequest is the request of [TokenCreate].
type TokenCreateRequest = premise.TokenOptions

// TokenCreate makes a token.
var TokenCreate = define(Operation{
	Name:        "token_create",
	Description: "Make a token that acts as one profile and, if scope is given, in one scope. It is shown only this once.",
	Writes:      true, Privileged: true,
	fields: map[string]string{
		"profile": "The profile that the token acts as, such as agent.",
		"name":    "A note on who holds it.",
		"scope":   "The scope that the token is bound to.",
	},
}, func(ctx context.Context, store *premise.Store, r TokenCreateRequest) (premise.NewToken, error) {
	return store.TokenCreate(ctx, r)
})

// TokenListRequest is the request of [TokenList].
type TokenListRequest struct{}

// TokenListReply is the reply of [TokenList].
type TokenListReply struct {
	Tokens []premise.TokenInfo `json:"tokens"`
}

// TokenList lists the tokens.
var TokenList = define(Operation{
	Name:        "token_list",
	Description: "List the tokens, revoked ones included, without their secrets.",
	Privileged:  true,
}, func(ctx context.Context, store *premise.Store, _ TokenListRequest) (TokenListReply, error) {
	tokens, err := store.TokenList(ctx)
	return TokenListReply{tokens}, err
})

// TokenRevokeRequest is the request of [TokenRevoke].
type TokenRevokeRequest struct {
	ID string `json:"id"`
}

// TokenRevoke stops a token.
var TokenRevoke = define(Operation{
	Name:        "token_revoke",
	Description: "Stop a token at once, on open connections too. What it wrote stays valid; to take that back, revoke its principal.",
	Writes:      true, Privileged: true,
	fields: map[string]string{"id": "The token's id, or the token itself."},
}, func(ctx context.Context, store *premise.Store, r TokenRevokeRequest) (premise.Change, error) {
	return store.TokenRevoke(ctx, r.ID)
})
