// Package checkpoint signs the head of a log, and checks a log against such
// heads. A checkpoint is a signed note (golang.org/x/mod/sumdb/note):
//
//	premise checkpoint 1
//	engine NAME
//	key    the public key that signed it
//	seq    the number of events
//	log    the hash of all commits, in order
//	digest the hash of the bytes that it closes; only in a bundle or an archive
//	stream ID EVENTS HASH, for each stream that no other continues
package checkpoint

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/premise/premise/internal/commit"
)

// Checkpoint says what an engine's log held at one seq.
type Checkpoint struct {
	Origin  string
	Key     ed25519.PublicKey
	Seq     uint64
	LogHash commit.Hash
	Digest  commit.Hash
	Heads   []Head
}

// Head is the end of a stream.
type Head struct {
	Stream commit.Stream
	Events uint64
	Hash   commit.Hash
}

const title = "premise checkpoint 1"

// ValidOrigin reports whether a name is one that an engine may have. Such a
// name is safe in a note and in a path.
var ValidOrigin = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,63}$`).MatchString

func (c *Checkpoint) text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\nengine %s\nkey %x\nseq %d\nlog %x\n", title, c.Origin, []byte(c.Key), c.Seq, c.LogHash[:])
	if c.Digest != (commit.Hash{}) {
		fmt.Fprintf(&b, "digest %x\n", c.Digest[:])
	}
	for _, head := range c.Heads {
		fmt.Fprintf(&b, "stream %s %d %x\n", head.Stream, head.Events, head.Hash[:])
	}
	return b.String()
}

func (c *Checkpoint) verifier() (note.Verifier, error) {
	encoded, err := note.NewEd25519VerifierKey(c.Origin, c.Key)
	if err != nil {
		return nil, err
	}
	return note.NewVerifier(encoded)
}

type signer struct {
	note.Verifier
	key ed25519.PrivateKey
}

func (s signer) Sign(message []byte) ([]byte, error) { return ed25519.Sign(s.key, message), nil }

// Sign returns the checkpoint as a note signed by key, which it names as its Key.
func (c Checkpoint) Sign(key ed25519.PrivateKey) ([]byte, error) {
	c.Key = key.Public().(ed25519.PublicKey)
	verifier, err := c.verifier()
	if err != nil {
		return nil, err
	}
	return note.Sign(&note.Note{Text: c.text()}, signer{verifier, key})
}

// Tidy undoes what saving and pasting do to a checkpoint.
func Tidy(saved string) []byte {
	return []byte(strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(saved, "\ufeff"), "\r\n", "\n")) + "\n")
}

// Open reads a checkpoint that was signed by the key it names. Whether to trust
// that key is for the caller to say.
func Open(signed []byte) (Checkpoint, error) {
	text, _, _ := bytes.Cut(signed, []byte("\n\n"))
	c := parse(string(text))
	if !ValidOrigin(c.Origin) || c.text() != string(text)+"\n" {
		return Checkpoint{}, errors.New("it is not a whole checkpoint")
	}
	verifier, err := c.verifier()
	var opened *note.Note
	if err == nil {
		opened, err = note.Open(signed, note.VerifierList(verifier))
	}
	if err == nil { // note ignores the spare bits of the last digit, so damage there would pass
		_, err = base64.StdEncoding.Strict().DecodeString(opened.Sigs[0].Base64)
	}
	if err != nil {
		return Checkpoint{}, errors.New("its signature does not match")
	}
	return c, nil
}

// parse takes what it can. Open finds any fault by printing the result again.
func parse(text string) (c Checkpoint) {
	for line := range strings.Lines(text) {
		var hash []byte
		switch label, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); label {
		case "engine":
			c.Origin = value
		case "key":
			_, _ = fmt.Sscanf(value, "%x", &hash)
			c.Key = hash
		case "seq":
			_, _ = fmt.Sscanf(value, "%d", &c.Seq)
		case "log":
			_, _ = fmt.Sscanf(value, "%x", &hash)
			copy(c.LogHash[:], hash)
		case "digest":
			_, _ = fmt.Sscanf(value, "%x", &hash)
			copy(c.Digest[:], hash)
		case "stream":
			var head Head
			_, _ = fmt.Sscanf(value, "%x %d %x", &head.Stream, &head.Events, &hash)
			copy(head.Hash[:], hash)
			c.Heads = append(c.Heads, head)
		}
	}
	return c
}
