package premise

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
)

// TokenOptions say what a new token is for.
type TokenOptions struct {
	Profile string `json:"profile"`
	// Name is a note on who holds it.
	Name string `json:"name,omitzero"`
}

// TokenInfo describes a token, without its secret.
type TokenInfo struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitzero"`
	Profile string `json:"profile"`
	Scope   string `json:"scope,omitzero"`
	// Principal is recorded on all that the token writes.
	Principal string    `json:"principal"`
	CreatedAt time.Time `json:"created_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

// NewToken is a token with its secret, which the store cannot show again.
type NewToken struct {
	Token string `json:"token"`
	TokenInfo
	OpID string `json:"op_id"`
}

func tokenInfo(id string, t *policy.Token) TokenInfo {
	return TokenInfo{id, t.Name, t.Profile, t.Scope, "token:" + id, timeOf(t.Created), timeOf(t.Revoked)}
}

// TokenCreate makes a token for a profile, bound to the handle's scope if it
// has one. It needs the administer power.
func (s *Store) TokenCreate(ctx context.Context, opts TokenOptions) (NewToken, error) {
	var made NewToken
	change, err := s.write(ctx, guard{}, func(c *call) error {
		if err := cmp.Or(c.requireTokens(), requireName("profile", opts.Profile), checkName("name", opts.Name)); err != nil {
			return err
		}
		if _, ok := c.access.Policy.Profiles[opts.Profile]; !ok {
			return unknownProfile(c.access.Policy, opts.Profile)
		}
		if opts.Profile != c.caller.Profile && c.caller.Profile != policy.Operator {
			return refuse(ErrDenied, "profile %q makes tokens only for itself; ask an operator", c.caller.Profile).field("profile")
		}
		secret, op, err := policy.NewToken(opts.Profile, opts.Name, c.caller.Scope, c.scope)
		if err != nil {
			return err
		}
		err = c.tx.Emit(op)
		token, _ := c.tx.Registry.Token(op.ID)
		made = NewToken{Token: secret, TokenInfo: tokenInfo(op.ID, &token)}
		return err
	})
	if made.OpID = change.OpID; err != nil {
		return NewToken{}, err
	}
	return made, nil
}

// TokenList lists the tokens, revoked ones included, oldest first. A handle that
// is bound to a scope gets only that scope's.
func (s *Store) TokenList(ctx context.Context) (tokens []TokenInfo, err error) {
	err = s.read(ctx, func(v sight) error {
		if err := v.requireTokens(); err != nil {
			return err
		}
		tokens = nil
		for id, token := range v.engine.State.Registry.Tokens() {
			if v.manages(&token) {
				tokens = append(tokens, tokenInfo(id, &token))
			}
		}
		return nil
	})
	slices.SortFunc(tokens, func(a, b TokenInfo) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return tokens, err
}

// TokenRevoke stops a token, given its id or its secret, and every handle made
// from it. What it wrote stays valid: [Store.Revoke] its principal for that.
func (s *Store) TokenRevoke(ctx context.Context, id string) (Change, error) {
	id = policy.TokenID(id)
	return s.write(ctx, guard{}, func(c *call) error {
		if err := cmp.Or(c.requireTokens(), requireName("id", id)); err != nil {
			return err
		}
		token, ok := c.tx.Registry.Token(id)
		if !ok || !c.manages(&token) {
			return refuse(ErrNotFound, "there is no token %.24q; list the tokens for their ids", id).field("id")
		}
		if token.RevokedSeq != 0 {
			return nil
		}
		return c.tx.Emit(&commit.Op{Kind: commit.RevokeToken, ID: id, Scope: token.ScopeToken})
	})
}

func (v sight) requireTokens() error {
	if v.access.MayManageTokens() {
		return nil
	}
	return v.require(policy.Administer)
}

func (v sight) manages(token *policy.Token) bool {
	return v.scope == commit.Token{} || v.scope == token.ScopeToken
}

var errBadToken error = fixedError{refuse(ErrDenied, "the token is unknown or revoked; ask an operator for a new one")}

// Authenticate returns a handle with a token's profile, scope and principal,
// which it cannot change. It refuses every call once the token is revoked.
func (s *Store) Authenticate(secret string) (*Store, error) {
	if s.batch != nil {
		return nil, errReadInBatch
	}
	var holder *Store
	err := s.engine.Read(context.Background(), func(int64) error {
		registry := s.engine.State.Registry
		token, grant := registry.Authenticate(secret)
		if grant == nil {
			return errBadToken
		}
		caller := Caller{token.Profile, tokenInfo(policy.TokenID(secret), &token).Principal, token.Scope}
		holder = &Store{shared: s.shared, graph: s.graph, handle: handle{restricted: true, caller: caller, scope: token.ScopeToken, grant: grant}}
		_, err := holder.accessUnder(registry.Current())
		return err
	})
	if err != nil {
		return nil, AsError(err)
	}
	return holder, nil
}
