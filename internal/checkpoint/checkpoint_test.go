package checkpoint

import (
	"bytes"
	"crypto/ed25519"
	"testing"
)

func TestNoBitOfACheckpointCanChange(t *testing.T) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	for seq := range uint64(4) {
		signed, err := Checkpoint{Origin: "engine-a", Seq: seq, Heads: []Head{{Stream: 1, Events: seq}}}.Sign(key)
		if err == nil {
			_, err = Open(signed)
		}
		if err != nil {
			t.Fatal(err)
		}
		for bit := range 8 * len(signed) {
			changed := bytes.Clone(signed)
			changed[bit/8] ^= 1 << (bit % 8)
			if _, err := Open(changed); err == nil {
				t.Errorf("it opens with byte %d changed: %q", bit/8, changed)
			}
		}
	}
}
