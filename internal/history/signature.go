package history

import (
	"crypto/ed25519"
	"errors"
)

// The history's head is signed, so that whoever rewrites commits cannot also
// write the hash that they must add up to.

func (a Applied) signed() []byte { return append([]byte("premise snapshot\n"), a.encode()...) }

// SignWith gives the key with which Append signs each new head.
func (d *DB) SignWith(key ed25519.PrivateKey) { d.signingKey = key }

func (d *DB) signature(head Applied) section {
	return func(put sink) error { return put([]byte{spaceSignature}, ed25519.Sign(d.signingKey, head.signed())) }
}

// CheckSignature reports as damage a head that an engine did not sign.
func (r *Reader) CheckSignature(engine ed25519.PublicKey) error {
	head, err := r.Applied()
	if err != nil || head == (Applied{}) {
		return err
	}
	signature, _, err := r.get(r.key.in(spaceSignature))
	if err != nil || !ed25519.Verify(engine, head.signed(), signature) {
		return r.missing(err, errors.New("its head was not signed by this engine"))
	}
	return nil
}
