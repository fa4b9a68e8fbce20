package bundle

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

var key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newState(stream commit.Stream) *state.State {
	return state.New(state.Identity{Origin: "engine-a", PublicKey: key.Public().(ed25519.PublicKey), Stream: stream})
}

func put(id, content string, cites ...commit.Ref) *commit.Op {
	return &commit.Op{
		Kind: commit.Put, ID: id, Lane: "facts", Stamp: 1, Text: &commit.Text{Content: content},
		Version: &commit.Version{Ordinal: 1, ContentStamp: 1, Cites: cites},
	}
}

// pack returns the bundle of a log that has a unit for each operation.
func pack(signer ed25519.PrivateKey, ops ...*commit.Op) []byte {
	var out bytes.Buffer
	s, w := newState(1), must(NewWriter(&out, Header{Origin: "engine-a", HasText: true}))
	for _, op := range ops {
		tx := s.Begin(1, commit.Actor{})
		must(0, tx.Do(op))
		must(0, w.Add(&Item{tx.Seal().Commits[0].Entry, 1, true}))
	}
	must(w.Finish(signer))
	return out.Bytes()
}

func sample() []byte {
	first := commit.Ref{Stream: 1}
	return pack(key, put("a", "one"), put("b", "two", first), &commit.Op{Kind: commit.Forget, ID: "a", Lane: "facts", Ref: first})
}

func unpack(file []byte) (items []Item, err error) {
	r, err := NewReader(bytes.NewReader(file))
	if err == nil {
		_, err = r.Each(func(item Item) error {
			items = append(items, item)
			return item.Check()
		})
	}
	return items, err
}

func plainOf(file []byte) []byte {
	return must(must(zstd.NewReader(nil)).DecodeAll(file[len(Magic):], nil))
}

var packer = must(zstd.NewWriter(nil, zstd.WithWindowSize(windowSize), zstd.WithEncoderConcurrency(1)))

func repack(plain []byte) []byte { return packer.EncodeAll(plain, []byte(Magic)) }

func faultOf(file []byte) *Error {
	_, err := unpack(file)
	fault, _ := errors.AsType[*Error](err)
	return fault
}

func TestEveryCutAndEditIsRefused(t *testing.T) {
	file := sample()
	plain := plainOf(file)
	if items := must(unpack(repack(plain))); len(items) != 3 {
		t.Fatalf("%d items", len(items))
	}
	for size := range file {
		if faultOf(file[:size]) == nil {
			t.Fatalf("cut to %d bytes", size)
		}
	}
	for i := range plain {
		changed := bytes.Clone(plain)
		changed[i] ^= 0x10
		if faultOf(repack(changed)) == nil || faultOf(repack(plain[:i])) == nil {
			t.Fatalf("byte %d changed or cut, under a good checksum", i)
		}
	}
	if faultOf(append(file, file[len(Magic):]...)) == nil {
		t.Error("more after the trailer")
	}
	if faultOf(pack(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize)), put("a", "one"))) == nil {
		t.Error("signed by a stranger")
	}
}

func TestBombsAreRefusedBeforeTheMemoryIsSpent(t *testing.T) {
	var header codec.Writer
	fields := codec.NewReader(plainOf(sample()))
	header.Byte(fields.Byte())
	header.Bytes(fields.Bytes())
	for _, kind := range []byte{frameItem, frameFiller} {
		frame := append(codec.Writer(bytes.Clone(header)), kind)
		frame.Bytes(make([]byte, maxFrame))
		bomb := repack(frame)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		fault := faultOf(bomb)
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; fault == nil || !fault.TooLarge || spent > 8<<20 {
			t.Errorf("%d bytes gave %v, after %d were allocated", len(bomb), fault, spent)
		}
	}
}

func TestRepetitiveLogsAreReadableOnlyWithTheirFiller(t *testing.T) {
	var texts []*commit.Op
	for _, id := range strings.Split("abcdefgh", "") {
		texts = append(texts, put(id, strings.Repeat("a", commit.MaxContent)))
	}
	members := roaring.New()
	members.AddRange(0, 100_000)
	members.RunOptimize()
	for _, ops := range [][]*commit.Op{texts, {{Kind: commit.Sync, Members: commit.RefSet{{Stream: 7, Ns: members}}}}} {
		file := pack(key, ops...)
		if items := must(unpack(file)); len(items) != len(ops) {
			t.Fatalf("%d items", len(items))
		}
		var stripped codec.Writer
		for frames := codec.NewReader(plainOf(file)); frames.More(); {
			if kind, body := frames.Byte(), frames.Bytes(); kind != frameFiller {
				stripped.Byte(kind)
				stripped.Bytes(body)
			}
		}
		if fault := faultOf(repack(stripped)); fault == nil || !fault.TooLarge {
			t.Errorf("without filler: %v", fault)
		}
	}
}

// FuzzRead reads its input as a bundle and as the plain bytes of one, and merges
// whatever is read before the trailer could refuse it.
func FuzzRead(f *testing.F) {
	f.Add(sample())
	f.Add(plainOf(sample()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if !Starts(data) {
			data = repack(data)
		}
		items, err := unpack(data)
		if _, ok := errors.AsType[*Error](err); err != nil && !ok {
			t.Fatalf("an error that does not blame the bundle: %v", err)
		}
		s := newState(3)
		tx := s.Begin(1, commit.Actor{})
		for _, item := range items {
			if _, err = tx.Merge(item.Keyed(commit.TokenKey{})); err != nil {
				break
			}
		}
		if err == nil {
			_ = tx.Settle()
		}
		if tx.Rollback(); s.Graph.Records() != 0 || s.Progress != (state.Progress{}) {
			t.Fatal("a merge that was taken back left something")
		}
	})
}
