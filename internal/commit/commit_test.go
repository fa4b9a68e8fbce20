package commit

import (
	"crypto/ed25519"
	"reflect"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/internal/codec"
)

func encode(h *Header, ops []Op) []byte {
	var w, scratch codec.Writer
	h.Append(&w)
	for i := range ops {
		h.AppendOp(&w, &scratch, &ops[i])
	}
	return w
}

// sample returns an entry with a version, a note and a cascade, and its operations.
func sample() (Entry, []Op) {
	header := Header{
		ID: EventID{Stream: 7}, Events: 5, Time: 1000, Actor: Actor{"agent", "os:test"},
		Opening: &Opening{Origin: "laptop", PublicKey: make([]byte, ed25519.PublicKeySize)},
	}
	var sealed codec.Writer
	text := &Text{Content: "lives in Oslo", Subject: "city", Scope: "ann", Properties: []string{"team:red"}}
	ops := []Op{
		{
			Kind: Put, ID: "city", Lane: "facts", Scope: Token{1}, Key: Token{2}, Source: "mail", Ref: Ref{7, 0}, Stamp: 1000,
			Text: text, TextHash: text.Seal(&sealed, new(Salts)),
			Version: &Version{Ordinal: 1, ContentStamp: 1000, Claim: 1000, ExpiresAt: 5000, Cites: []Ref{{3, 9}}, Seen: Seen{{3, 4}}},
		},
		{Kind: Forget, ID: "old", Lane: "facts", Reason: "wrong", Ref: Ref{3, 1}},
		{
			Kind: Invalidate, Ref: Ref{3, 1}, Members: RefSet{{3, roaring.BitmapOf(2, 5, 70_000)}},
			Cause: &Cause{Kind: Forget, ID: "old", Lane: "facts", Call: header.ID, Time: 1000},
		},
	}
	return Entry{Commit: encode(&header, ops), Texts: [][]byte{sealed}}, ops
}

func TestAnEntryOpensAsItWasWritten(t *testing.T) {
	entry, want := sample()
	var w codec.Writer
	entry.Append(&w)
	r := codec.NewReader(w)
	read := ReadEntry(&r)
	c, ops, err := read.Open()
	if err != nil || r.Done() != nil || !reflect.DeepEqual(ops[:2], want[:2]) {
		t.Fatalf("got %+v, want %+v: %v", ops, want, err)
	}
	var last Op
	if rank, err := c.OpAt(4, &last); err != nil || last.Members.At(rank) != (Ref{3, 70_000}) || *last.Cause != *want[2].Cause {
		t.Fatalf("the last event is %d of %+v: %v", rank, last, err)
	}
}

func TestAnEntryThatIsCutShortOrHasOtherTextIsRefused(t *testing.T) {
	entry, _ := sample()
	for size := range entry.Commit {
		if _, _, err := (&Entry{Commit: entry.Commit[:size]}).Open(); err == nil {
			t.Errorf("%d of %d bytes were accepted", size, len(entry.Commit))
		}
	}
	for i := range entry.Texts[0] {
		entry.Texts[0][i] ^= 1
		if _, _, err := entry.Open(); err == nil {
			t.Errorf("a text changed at byte %d was accepted", i)
		}
		entry.Texts[0][i] ^= 1
	}
}

// FuzzEntry checks that whatever opens can be walked, and encoded again.
func FuzzEntry(f *testing.F) {
	entry, _ := sample()
	var seed codec.Writer
	entry.Append(&seed)
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := codec.NewReader(data)
		entry := ReadEntry(&r)
		c, ops, err := entry.Open()
		if r.Err() != nil || err != nil {
			return
		}
		var last Op
		rank, err := c.OpAt(c.Events-1, &last)
		if err != nil || rank != last.Events()-1 {
			t.Fatalf("the last event is %d of %+v: %v", rank, last, err)
		}
		if last.Kind.IsSet() {
			last.Members.At(rank)
		}
		entry.Commit = encode(&c.Header, ops)
		again, opsAgain, err := entry.Open()
		if err != nil || !reflect.DeepEqual(encode(&again.Header, opsAgain), entry.Commit) {
			t.Fatalf("%+v became %+v: %v", ops, opsAgain, err)
		}
	})
}

func TestASlipInOneDigitOfARefNamesNothing(t *testing.T) {
	name := Ref{0x7664003fb9f80fb9, 0x1a8}.String()
	if name != "ref_7664003fb9f80fb91a80" {
		t.Fatal(name)
	}
	for at := len(refPrefix); at < len(name); at++ {
		for _, digit := range "0123456789abcdef" {
			slip := name[:at] + string(digit) + name[at+1:]
			if ref, isRef := ParseRef(slip); !isRef || (ref == Ref{}) == (slip == name) {
				t.Errorf("%s is read as %v, %t", slip, ref, isRef)
			}
		}
	}
}

// FuzzParseRef checks that a ref has one spelling.
func FuzzParseRef(f *testing.F) {
	for _, name := range []string{
		Ref{1 << 63, 0}.String(), "ref_", "ref_000000000000000101", "ref_000000000000000A1", "ref_+0000000000000011", "ref_0000000000000001100000000",
	} {
		f.Add(name, uint64(len(name)), uint32(len(name)))
	}
	f.Fuzz(func(t *testing.T, name string, stream uint64, n uint32) {
		if ref, ok := ParseRef(name); ok && ref != (Ref{}) && ref.String() != name {
			t.Errorf("%q is taken for %s", name, ref)
		}
		want := Ref{Stream(stream), n}
		if ref, ok := ParseRef(want.String()); !ok || ref != want {
			t.Errorf("%s is read as %s", want, ref)
		}
	})
}
