package engine

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
)

// Identity is who an engine is, and its secrets.
type Identity struct {
	Origin     string
	SigningKey ed25519.PrivateKey
	TokenKey   commit.TokenKey
}

const identityMagic = "premise identity 1\n"

// NewIdentity returns the identity of an engine that is new.
func NewIdentity() Identity {
	id := Identity{Origin: "engine-" + strings.ToLower(rand.Text()[:12])}
	_, id.SigningKey, _ = ed25519.GenerateKey(nil) // crypto/rand never fails
	rand.Read(id.TokenKey[:])
	return id
}

// incarnate returns the identity for one run, with a new stream.
func (id Identity) incarnate(chosen commit.Stream) state.Identity {
	var stream [8]byte
	rand.Read(stream[:])
	return state.Identity{
		Origin: id.Origin, PublicKey: id.SigningKey.Public().(ed25519.PublicKey), TokenKey: id.TokenKey,
		Stream: cmp.Or(chosen, commit.Stream(binary.BigEndian.Uint64(stream[:])|1)),
	}
}

func (id Identity) encode() []byte {
	w := codec.Writer(identityMagic)
	w.Text(id.Origin)
	w.Raw(id.SigningKey.Seed())
	w.Raw(id.TokenKey[:])
	sum := sha256.Sum256(w)
	return append(w, sum[:]...)
}

// readIdentity reports a file that is missing as damage that matches [history.ErrMissing].
func readIdentity(path string) (Identity, error) {
	file, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Identity{}, &history.DamageError{Path: path, Err: history.ErrMissing}
	} else if err != nil {
		return Identity{}, err
	}
	id, err := decodeIdentity(file)
	if err != nil {
		return Identity{}, &history.DamageError{Path: path, Err: err}
	}
	return id, nil
}

func decodeIdentity(file []byte) (Identity, error) {
	body := file[:max(len(file)-sha256.Size, 0)]
	if sum := sha256.Sum256(body); string(sum[:]) != string(file[len(body):]) {
		return Identity{}, errors.New("its checksum does not match")
	}
	r := codec.NewReader(body)
	r.Require(string(r.Raw(len(identityMagic))) == identityMagic)
	id, seed := Identity{Origin: r.Text()}, make([]byte, ed25519.SeedSize)
	r.Fill(seed)
	r.Fill(id.TokenKey[:])
	id.SigningKey = ed25519.NewKeyFromSeed(seed)
	return id, r.Done()
}
