package meshwire

import (
	"bytes"
	"crypto/ed25519"
	"reflect"
	"slices"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/link"
)

var (
	testKeys   = NewKeys([32]byte{1})
	testSigner = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
)

// realFrame is all that a new store wrote for two records.
func realFrame(f *testing.F) *Frame {
	check := func(err error) {
		if err != nil {
			f.Fatal(err)
		}
	}
	store, err := premise.Open(f.TempDir(), nil)
	check(err)
	defer store.Close()
	for _, draft := range []premise.Draft{{ID: "fact", Content: "true"}, {Content: "derived", Cites: []string{"fact"}}} {
		_, err = store.Put(f.Context(), draft)
		check(err)
	}
	e, err := link.EngineOf(store)
	check(err)
	commits, _, err := e.WrittenAfter(0)
	check(err)
	frame := &Frame{Origin: e.Identity.Origin}
	for _, c := range commits {
		frame.Add(c.Entry, c.Header)
	}
	return frame
}

// The input is signed here, since no mutation would get past the signature.
func FuzzDecodeFrame(f *testing.F) {
	seed := realFrame(f).Encode(testSigner)
	if _, err := DecodeFrame(seed); err != nil {
		f.Fatal(err)
	}
	f.Add(seed[:len(seed)-ed25519.PublicKeySize-ed25519.SignatureSize])
	f.Fuzz(func(t *testing.T, unsigned []byte) {
		_, _ = DecodeFrame(unsigned)
		body := slices.Concat(unsigned, []byte(testSigner.Public().(ed25519.PublicKey)))
		frame, err := DecodeFrame(append(body, ed25519.Sign(testSigner, signed(body))...))
		if err != nil {
			return
		}
		if events := frame.Range(); events.First >= events.End {
			t.Errorf("it holds the events %+v", events)
		}
		if again, err := DecodeFrame(frame.Encode(testSigner)); err != nil || !reflect.DeepEqual(again, frame) {
			t.Errorf("encoded again, it is %+v, %v", again, err)
		}
	})
}

func FuzzDecodeTexts(f *testing.F) {
	frame := realFrame(f)
	f.Add(frame.EncodeTexts())
	f.Fuzz(func(t *testing.T, body []byte) {
		if frame.DecodeTexts(body) != nil {
			return
		}
		for _, entry := range frame.Entries {
			_, _, _ = entry.Open() // as a merge would
		}
		encoded := frame.EncodeTexts()
		if err := frame.DecodeTexts(encoded); err != nil || !bytes.Equal(frame.EncodeTexts(), encoded) {
			t.Errorf("encoded again, they differ: %v", err)
		}
	})
}

func FuzzDecodeBeat(f *testing.F) {
	f.Add((&Beat{Holds: map[commit.Stream]Holding{7: {12, true}, 9: {3, false}}, Wants: []Range{{9, 3, 8}}}).Encode())
	f.Fuzz(func(t *testing.T, body []byte) {
		beat, err := DecodeBeat(body)
		if err != nil {
			return
		}
		if again, err := DecodeBeat(beat.Encode()); err != nil || !reflect.DeepEqual(again, beat) {
			t.Errorf("%+v encoded again is %+v, %v", beat, again, err)
		}
	})
}

// The inputs are sealed here, as by someone who has the mesh key.
func FuzzOpenAndJoin(f *testing.F) {
	f.Add([]byte("\x01idididid\x01\x02world"), []byte("\x01idididid\x00\x02hello"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var joiner Joiner
		for _, plain := range [][]byte{first, second} {
			if _, err := testKeys.Open("subject", plain); err == nil {
				t.Error("it opened without being sealed")
			}
			nonce := make([]byte, testKeys.aead.NonceSize())
			part, err := testKeys.Open("subject", testKeys.aead.Seal(nonce, nonce, plain, []byte("subject")))
			if err != nil {
				continue
			}
			if body := joiner.Add(part); body != nil && (part.Count > 2 || !bytes.Contains(body, part.bytes)) {
				t.Errorf("%+v completed %q", part, body)
			}
		}
	})
}

func TestPartsJoinInAnyOrderAndDespiteRepeats(t *testing.T) {
	body := bytes.Repeat([]byte("0123456"), partBytes/3)
	messages, abandoned := testKeys.Seal("subject", body), testKeys.Seal("subject", make([]byte, len(body)))
	var joiner Joiner
	for i, message := range [][]byte{abandoned[1], messages[2], messages[0], messages[2], messages[1]} {
		part, err := testKeys.Open("subject", message)
		if err != nil {
			t.Fatal(err)
		}
		if got := joiner.Add(part); (got != nil) != (i == 4) || got != nil && !bytes.Equal(got, body) {
			t.Fatalf("message %d gave %d bytes", i, len(got))
		}
	}
}
