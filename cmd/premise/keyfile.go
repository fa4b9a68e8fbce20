package main

import (
	"cmp"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"

	"github.com/premise/premise"
)

// Key files are PEM, as "openssl genpkey -algorithm ed25519" and "openssl pkey -pubout" write them.
const (
	privateKeyBlock = "PRIVATE KEY"
	publicKeyBlock  = "PUBLIC KEY"
)

// generateKey writes a private key to a new file, and returns the public key with its PEM form.
func generateKey(name string) (public ed25519.PublicKey, publicPEM []byte, err error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	privateDER, privateErr := x509.MarshalPKCS8PrivateKey(private)
	publicDER, publicErr := x509.MarshalPKIXPublicKey(public)
	if err := cmp.Or(privateErr, publicErr); err != nil {
		return nil, nil, err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, nil, err
	}
	err = cmp.Or(pem.Encode(file, &pem.Block{Type: privateKeyBlock, Bytes: privateDER}), file.Sync(), file.Close())
	return public, pem.EncodeToMemory(&pem.Block{Type: publicKeyBlock, Bytes: publicDER}), err
}

func readKey[Key ed25519.PublicKey | ed25519.PrivateKey](name, blockType string) (Key, error) {
	data, err := readInput(name)
	if err != nil {
		return nil, err
	}
	parse := x509.ParsePKIXPublicKey
	if blockType == privateKeyBlock {
		parse = x509.ParsePKCS8PrivateKey
	}
	if block, _ := pem.Decode(data); block != nil && block.Type == blockType {
		parsed, _ := parse(block.Bytes) // whatever is wrong, the advice is the same
		if key, ok := parsed.(Key); ok {
			return key, nil
		}
	}
	return nil, &premise.Error{Code: premise.ErrInvalid, Message: fmt.Sprintf("%s holds no Ed25519 %s in PEM form; make a pair with premise key generate", name, blockType)}
}
