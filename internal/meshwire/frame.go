package meshwire

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

// Frame is consecutive commits of one stream, signed by their origin.
type Frame struct {
	Origin   string
	TokenKey commit.TokenKey
	// HasTexts says that texts were published beside the frame.
	HasTexts bool
	// Entries has at least one, and Headers is what their commits begin with.
	Entries []commit.Entry
	Headers []commit.Header
	Signer  ed25519.PublicKey
}

// Range is the events of a stream from First up to End.
type Range struct {
	Stream     commit.Stream
	First, End uint64
}

// Range returns the events in the frame.
func (f *Frame) Range() Range {
	first, last := &f.Headers[0], &f.Headers[len(f.Headers)-1]
	return Range{first.ID.Stream, first.ID.N, last.ID.N + last.Events}
}

// Add appends the stream's next commit.
func (f *Frame) Add(entry commit.Entry, header *commit.Header) {
	f.Entries, f.Headers = append(f.Entries, entry), append(f.Headers, *header)
	f.HasTexts = f.HasTexts || slices.ContainsFunc(entry.Texts, func(text []byte) bool { return len(text) > 0 })
}

// signed is what a frame's signature is over.
func signed(body []byte) []byte {
	sum := sha256.Sum256(body)
	return append([]byte("premise mesh frame\n"), sum[:]...)
}

// Encode signs and encodes the frame without its texts.
func (f *Frame) Encode(key ed25519.PrivateKey) []byte {
	var w codec.Writer
	w.Text(f.Origin)
	w.Raw(f.TokenKey[:])
	w.Bool(f.HasTexts)
	codec.WriteList(&w, f.Entries, func(w *codec.Writer, entry commit.Entry) { w.Bytes(entry.Commit) })
	w.Raw(key.Public().(ed25519.PublicKey))
	return append(w, ed25519.Sign(key, signed(w))...)
}

// DecodeFrame checks that a frame is signed by the key that it names, and that
// its commits follow on. Whether to trust that key is the caller's decision.
func DecodeFrame(body []byte) (*Frame, error) {
	r := codec.NewReader(body)
	f := &Frame{Origin: r.Text()}
	r.Fill(f.TokenKey[:])
	f.HasTexts = r.Bool()
	commits := codec.ReadList(&r, (*codec.Reader).Bytes)
	f.Signer = r.Raw(ed25519.PublicKeySize)
	signature := r.Raw(ed25519.SignatureSize)
	if r.Require(len(commits) > 0); r.Done() != nil {
		return nil, codec.ErrMalformed
	}
	if !ed25519.Verify(f.Signer, signed(body[:len(body)-len(signature)]), signature) {
		return nil, errors.New("its signature is wrong")
	}
	for i, encoded := range commits {
		c, err := commit.Decode(encoded)
		if err != nil {
			return nil, err
		}
		if i > 0 && c.ID != f.Headers[i-1].ID.Plus(f.Headers[i-1].Events) || c.ID.N+c.Events <= c.ID.N {
			return nil, errors.New("its commits do not follow on")
		}
		if c.Opening != nil && c.Opening.Origin != f.Origin {
			return nil, errors.New("it opens a stream for another engine")
		}
		f.Add(commit.Entry{Commit: encoded, Key: &f.TokenKey}, &c.Header)
	}
	return f, nil
}

// EncodeTexts encodes the frame's texts. They need no signature: the commits
// hold their hashes.
func (f *Frame) EncodeTexts() []byte {
	var w codec.Writer
	for _, entry := range f.Entries {
		codec.WriteList(&w, entry.Texts, (*codec.Writer).Bytes)
	}
	return w
}

// DecodeTexts gives the frame's entries their texts.
func (f *Frame) DecodeTexts(body []byte) error {
	r := codec.NewReader(body)
	for i := range f.Entries {
		f.Entries[i].Texts = codec.ReadList(&r, (*codec.Reader).Bytes)
		r.Require(len(f.Entries[i].Texts) <= commit.MaxOps)
	}
	return r.Done()
}
