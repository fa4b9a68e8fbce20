package checkpoint

import (
	"bytes"
	"crypto/ed25519"
	"reflect"
	"testing"

	"github.com/premise/premise/internal/commit"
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

// FuzzCheckpoint checks that no text opens as a checkpoint that was not signed.
func FuzzCheckpoint(f *testing.F) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	want := Checkpoint{
		Origin: "engine-a", Key: key.Public().(ed25519.PublicKey), Seq: 9, LogHash: commit.Hash{1}, Digest: commit.Hash{2},
		Heads: []Head{{Stream: 1, Events: 4}, {Stream: 2, Events: 5, Hash: commit.Hash{3}}},
	}
	signed, err := want.Sign(key)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(signed))
	f.Fuzz(func(t *testing.T, saved string) {
		got, err := Open(Tidy(saved))
		if err == nil && got.Key.Equal(want.Key) && !reflect.DeepEqual(got, want) || err != nil && saved == string(signed) {
			t.Fatalf("%+v: %v", got, err)
		}
	})
}
