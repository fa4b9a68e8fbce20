// Package meshwire encodes what engines send each other. The broker sees only
// subjects and ciphertext.
//
//	message   nonce:24  XChaCha20-Poly1305(format:1  id:8  part  parts  bytes), bound to its subject
//	frame     origin  token-key:16  has-texts:1  commit...  signer:32  signature:64
//	texts     for each commit of a frame, the list of its sealed texts
//	beat      the events that an engine holds of each stream, and those it wants again
//
// A frame, its texts or a beat is cut into as many messages as it takes.
package meshwire

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

const (
	format = 1
	// partBytes leaves room under the broker's limit of 1 MiB a message.
	partBytes = 768 << 10
	// maxParts is ample for the largest commit, whose every operation has 1 MiB of content.
	maxParts = 1024
)

// errSealed reports a message that the mesh key does not open.
var errSealed = errors.New("it was forged, damaged, or sealed under another mesh key")

// Keys are derived from the mesh's shared secret.
type Keys struct {
	aead cipher.AEAD
	// Claims makes the tokens under which idempotency keys are claimed.
	Claims commit.Tokenizer
	// Fingerprint tells one mesh key from another, and reveals nothing of it.
	Fingerprint string
}

// NewKeys derives the keys of a mesh.
func NewKeys(secret [32]byte) *Keys {
	derive := func(purpose string, size int) []byte {
		key, _ := hkdf.Key(sha256.New, secret[:], nil, "premise mesh "+purpose, size) // fails only on a vast size
		return key
	}
	aead, _ := chacha20poly1305.NewX(derive("messages", chacha20poly1305.KeySize)) // the size is right
	return &Keys{
		aead:        aead,
		Claims:      commit.NewTokenizer(commit.TokenKey(derive("claims", len(commit.TokenKey{})))),
		Fingerprint: hex.EncodeToString(derive("fingerprint", 8)),
	}
}

// Part is one message's share of a body.
type Part struct {
	id           uint64
	index, Count int
	bytes        []byte
}

// Seal cuts a body, which is not empty, into messages for a subject.
func (k *Keys) Seal(subject string, body []byte) [][]byte {
	var id [8]byte
	rand.Read(id[:])
	var messages [][]byte
	for part := range slices.Chunk(body, partBytes) {
		nonce := k.aead.NonceSize()
		w := make(codec.Writer, nonce, nonce+len(part)+64)
		rand.Read(w)
		w.Byte(format)
		w.Raw(id[:])
		w.Count(len(messages))
		w.Count((len(body) + partBytes - 1) / partBytes)
		w.Raw(part)
		messages = append(messages, k.aead.Seal(w[:nonce], w[:nonce], w[nonce:], []byte(subject)))
	}
	return messages
}

// Open authenticates and decrypts one message.
func (k *Keys) Open(subject string, message []byte) (Part, error) {
	nonce := k.aead.NonceSize()
	if len(message) < nonce {
		return Part{}, errSealed
	}
	plain, err := k.aead.Open(nil, message[:nonce], message[nonce:], []byte(subject))
	if err != nil {
		return Part{}, errSealed
	}
	r := codec.NewReader(plain)
	r.Require(r.Byte() == format)
	part := Part{id: r.Fixed64(), index: int(r.Uint32()), Count: int(r.Uint32())}
	r.Require(part.index < part.Count && part.Count <= maxParts && r.More())
	part.bytes = r.Rest()
	return part, r.Err()
}

// Joiner puts one sender's bodies back together. Parts may repeat or come in
// any order, but a part of another body abandons the one in progress.
type Joiner struct {
	id    uint64
	parts [][]byte
}

// Add returns the body once it has all its parts, and until then nil.
func (j *Joiner) Add(part Part) []byte {
	if part.Count == 1 {
		return part.bytes
	}
	if part.id != j.id || part.Count != len(j.parts) {
		j.id, j.parts = part.id, make([][]byte, part.Count)
	}
	j.parts[part.index] = part.bytes
	if slices.ContainsFunc(j.parts, func(bytes []byte) bool { return bytes == nil }) {
		return nil
	}
	body := slices.Concat(j.parts...)
	j.parts = nil
	return body
}
