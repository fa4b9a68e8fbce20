package archive

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"io"
	"reflect"
	"testing"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/checkpoint"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

var testKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func sampleBlock() *Block {
	return &Block{After: 3, End: checkpoint.Checkpoint{Origin: "engine-a", Seq: 5}, Items: []bundle.Item{
		{Entry: commit.Entry{Commit: []byte("one")}, Time: 1},
		{Entry: commit.Entry{Commit: []byte("two"), Foreign: true, Key: &commit.TokenKey{1}}, Time: 2, EndsUnit: true},
	}}
}

func readFirst(file []byte) (*Block, int64, error) {
	return readBlock(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), 0)
}

// FuzzBlock checks that a file's start is a signed block, a torn one or a bad one.
func FuzzBlock(f *testing.F) {
	sound, err := sampleBlock().encode(testKey)
	if err != nil {
		f.Fatal(err)
	}
	want, _, err := readFirst(sound)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sound)
	f.Add(sound[:len(sound)-1])
	f.Fuzz(func(t *testing.T, file []byte) {
		block, next, err := readFirst(file)
		_, bad := errors.AsType[badBlock](err)
		if !bad && !errors.Is(err, errTorn) && (err != nil || next > int64(len(file)) || !reflect.DeepEqual(block, want)) {
			t.Fatalf("%+v up to %d: %v", block, next, err)
		}
	})
}

// FuzzBlockBody signs its input, since no mutation would get past the signature.
func FuzzBlockBody(f *testing.F) {
	sound, _ := sampleBlock().encode(testKey)
	body := codec.NewReader(sound[lengthSize:])
	f.Add(body.Bytes())
	f.Fuzz(func(t *testing.T, body []byte) {
		signed, err := checkpoint.Checkpoint{Origin: "engine-a", Digest: sha256.Sum256(body)}.Sign(testKey)
		if err != nil {
			t.Fatal(err)
		}
		var data codec.Writer
		data.Bytes(body)
		block, err := decodeBlock(append(data, signed...))
		if err != nil {
			return
		}
		file, _ := block.encode(testKey)
		if again, _, err := readFirst(file); err != nil || !reflect.DeepEqual(again, block) {
			t.Fatalf("%+v became %+v: %v", block, again, err)
		}
	})
}
