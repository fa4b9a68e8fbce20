package policy

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/table"
)

// A secret is its token's id, a dot, and 256 random bits, so a plain hash keeps
// it safe.
const (
	tokenPrefix = "tok_"
	secretMark  = "."
)

// tokenPayload is the part of a token that is never erased.
type tokenPayload struct {
	Profile string      `json:"profile"`
	Hash    commit.Hash `json:"hash"`
}

// Token is what the store keeps of a token.
type Token struct {
	Profile    string
	Hash       commit.Hash
	ScopeToken commit.Token
	// Name and Scope are erased with the scope.
	Name, Scope      string
	Created, Revoked int64
	RevokedSeq       uint64
}

// Grant lets the handles of a token learn of its revocation without a lock.
type Grant struct{ revokedSeq atomic.Uint64 }

// RevokedAt reports whether the token had been revoked by a seq.
func (g *Grant) RevokedAt(seq uint64) bool {
	revoked := g.revokedSeq.Load()
	return revoked != 0 && revoked <= seq
}

func randomHex(size int) string {
	random := make([]byte, size)
	rand.Read(random) // never fails
	return hex.EncodeToString(random)
}

// NewToken returns a new secret, and the operation that makes it a token.
func NewToken(profile, name, scope string, scopeToken commit.Token) (secret string, op *commit.Op, err error) {
	op = &commit.Op{Kind: commit.CreateToken, ID: tokenPrefix + randomHex(10), Scope: scopeToken}
	if name != "" || scope != "" {
		op.Text = &commit.Text{Content: name, Scope: scope}
	}
	secret = op.ID + secretMark + randomHex(32)
	op.Payload, err = json.Marshal(tokenPayload{profile, sha256.Sum256([]byte(secret))})
	return secret, op, err
}

// TokenID returns the id in a secret. Given an id, it returns that.
func TokenID(secret string) string {
	id, _, _ := strings.Cut(strings.TrimSpace(secret), secretMark)
	return id
}

// Token returns a token by its id, even if it is revoked.
func (r *Registry) Token(id string) (Token, bool) { return r.tokens.Get(id) }

// Tokens yields every token with its id, in no order.
func (r *Registry) Tokens() iter.Seq2[string, Token] { return r.tokens.All() }

// Authenticate returns the token that has a secret. The grant is nil if none has.
func (r *Registry) Authenticate(secret string) (Token, *Grant) {
	id, hash := TokenID(secret), sha256.Sum256([]byte(strings.TrimSpace(secret)))
	token, ok := r.tokens.Get(id)
	// A backup without text restores a scoped token that has no scope to bind.
	scopeLost := token.Scope == "" && token.ScopeToken != commit.Token{}
	if !ok || scopeLost || subtle.ConstantTimeCompare(hash[:], token.Hash[:]) != 1 {
		return Token{}, nil
	}
	return token, r.grants[id]
}

func (r *Registry) trackGrant(id string, before, after *Token) {
	if after == nil {
		delete(r.grants, id)
		return
	}
	if before == nil {
		r.grants[id] = new(Grant)
	}
	r.grants[id].revokedSeq.Store(after.RevokedSeq)
}

func (r *Registry) applyToken(j *table.Journal, e *commit.Event) error {
	var payload tokenPayload
	if err := json.Unmarshal(e.Op.Payload, &payload); err != nil {
		return err
	}
	token := Token{Profile: payload.Profile, Hash: payload.Hash, ScopeToken: e.Op.Scope, Created: e.Header.Time}
	if text := e.Op.Text; text != nil {
		token.Name, token.Scope = text.Content, text.Scope
	}
	r.tokens.Set(j, e.Op.ID, token)
	return nil
}

func (t Token) revokedBy(e *commit.Event) Token {
	if t.RevokedSeq == 0 {
		t.Revoked, t.RevokedSeq = e.Header.Time, e.Seq
	}
	return t
}

// tokensIn lists in order the ids of the tokens that are bound to a scope.
func (r *Registry) tokensIn(scope commit.Token) (ids []string) {
	for id, token := range r.tokens.All() {
		if token.ScopeToken == scope && scope != (commit.Token{}) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// EraseTokens revokes the tokens of the scope that an event erases, and drops
// their text. It returns their ids, for the caller to scrub.
func (r *Registry) EraseTokens(j *table.Journal, e *commit.Event) []string {
	ids := r.tokensIn(e.Op.Scope)
	for _, id := range ids {
		token, _ := r.tokens.Get(id)
		token.Name, token.Scope = "", ""
		r.tokens.Set(j, id, token.revokedBy(e))
	}
	return ids
}
