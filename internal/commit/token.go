package commit

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"

	"github.com/premise/premise/internal/codec"
)

// Token stands for a scope, a subject or an idempotency key, and outlives the
// erasure of its text. The zero Token means none.
type Token [16]byte

// TokenKey is the secret under which an engine makes its tokens.
type TokenKey [16]byte

// Tokenizer makes tokens. A token is a digest encrypted under the engine's
// key: whoever has only commits cannot test guesses against it, yet a peer
// that is given the key can turn it into its own token for the same text.
type Tokenizer struct{ block cipher.Block }

// NewTokenizer returns the tokenizer for a key.
func NewTokenizer(key TokenKey) Tokenizer {
	block, _ := aes.NewCipher(key[:]) // fails only on a key of the wrong size
	return Tokenizer{block}
}

// Token returns the token for a list of strings, the first of which says what
// kind of thing the rest name.
func (t Tokenizer) Token(parts ...string) Token {
	digest := digest(parts)
	t.block.Encrypt(digest[:], digest[:])
	return digest
}

func digest(parts []string) Token {
	w := codec.Writer(make([]byte, 0, 128))
	for _, part := range parts {
		w.Text(part)
	}
	sum := sha256.Sum256(w)
	return Token(sum[:len(Token{})])
}

// Scope returns the token of a scope; no scope has the zero token.
func (t Tokenizer) Scope(scope string) Token {
	if scope == "" {
		return Token{}
	}
	return t.Token("scope", scope)
}

// Subject returns the token of a subject in its lane and scope.
func (t Tokenizer) Subject(lane, scope, subject string) Token {
	if subject == "" {
		return Token{}
	}
	return t.Token("subject", lane, scope, subject)
}

// Adopt turns a token that origin made into this engine's for the same text.
func (t Tokenizer) Adopt(origin Tokenizer, token Token) Token {
	if token == (Token{}) {
		return token
	}
	adopted := new(Token)
	origin.block.Decrypt(adopted[:], token[:])
	t.block.Encrypt(adopted[:], adopted[:])
	return *adopted
}

// AdoptOp is [Tokenizer.Adopt] for every token of an operation.
func (t Tokenizer) AdoptOp(origin Tokenizer, op *Op) {
	op.Scope, op.Key = t.Adopt(origin, op.Scope), t.Adopt(origin, op.Key)
	if op.Cause != nil {
		op.Cause.Scope = t.Adopt(origin, op.Cause.Scope)
	}
}
