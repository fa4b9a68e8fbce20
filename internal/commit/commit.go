package commit

import (
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"

	"github.com/premise/premise/internal/codec"
)

// Format is the version of the encoding, and the first byte of each commit.
const Format = 1

// Limits that the format and the index rely on.
const (
	MaxOps     = 64 // keeps the read of one event from the log cheap
	MaxName    = 512
	MaxContent = 1 << 20
	MaxCites   = 10_000
)

// Header is what a commit's operations share.
type Header struct {
	ID     EventID // its first event
	Events uint64
	Prev   Hash   // of the stream's previous commit; zero in its first
	Call   uint64 // the first event of the call that wrote it
	Time   int64  // Unix nanoseconds on the origin's clock
	More   bool   // the next commit belongs to the same atomic change
	Actor  Actor
	// Opening is set in the first commit of a stream, and only there.
	Opening *Opening
}

// Opening introduces a stream and links it to the engine's previous one.
type Opening struct {
	Origin    string
	PublicKey ed25519.PublicKey
	// Parent is where the previous stream ended, and ParentHash its last commit.
	Parent     EventID
	ParentHash Hash
}

// CallID is the op_id of the commit's events.
func (h *Header) CallID() EventID { return EventID{h.ID.Stream, h.Call} }

// Append appends the header. The operations follow it.
func (h *Header) Append(w *codec.Writer) {
	w.Byte(Format)
	WriteEventID(w, h.ID)
	w.Uint(h.Events)
	w.Raw(h.Prev[:])
	w.Uint(h.Call)
	w.Int(h.Time)
	w.Bool(h.More)
	w.Text(h.Actor.Profile)
	w.Text(h.Actor.Principal)
	if o := h.Opening; w.Bool(o != nil) {
		w.Text(o.Origin)
		w.Bytes(o.PublicKey)
		WriteEventID(w, o.Parent)
		w.Raw(o.ParentHash[:])
	}
}

// Commit is a decoded header with its operations, which are decoded on demand.
type Commit struct {
	Header
	ops []byte
	// OpAt goes on from the operation at this offset, which has that many events before it.
	offset int
	before uint64
}

// Sum returns the hash of an encoded commit.
func Sum(encoded []byte) Hash { return sha256.Sum256(encoded) }

// Decode reads a commit's header. The result aliases encoded.
func Decode(encoded []byte) (*Commit, error) {
	c := new(Commit)
	return c, c.Decode(encoded)
}

// Decode reads another commit into c, and reuses the strings that they share.
func (c *Commit) Decode(encoded []byte) error {
	r := codec.NewReader(encoded)
	if format := r.Byte(); format != Format {
		return fmt.Errorf("commit has format %d, and this release reads format %d", format, Format)
	}
	c.ID, c.Events, c.Opening = ReadEventID(&r), r.Uint(), nil
	r.Fill(c.Prev[:])
	c.Call, c.Time, c.More, c.Actor = r.Uint(), r.Int(), r.Bool(), Actor{r.TextLike(c.Actor.Profile), r.TextLike(c.Actor.Principal)}
	if r.Bool() {
		o := &Opening{Origin: r.Text()}
		o.PublicKey, o.Parent = append(o.PublicKey, r.Bytes()...), ReadEventID(&r)
		r.Fill(o.ParentHash[:])
		r.Require(o.Origin != "" && len(o.PublicKey) == ed25519.PublicKeySize)
		c.Opening = o
	}
	r.Require(c.ID.Stream != 0 && c.Call <= c.ID.N && (c.Opening != nil) == (c.ID.N == 0))
	c.ops, c.offset, c.before = r.Rest(), 0, 0
	return r.Err()
}

// Ops decodes every operation.
func (c *Commit) Ops() ([]Op, error) {
	var encoded [MaxOps][]byte
	count := 0
	r := codec.NewReader(c.ops)
	for ; r.More() && count < MaxOps; count++ {
		encoded[count] = r.Bytes()
	}
	ops, events := make([]Op, count), uint64(0)
	for i := range ops {
		if err := c.decodeOp(encoded[i], &ops[i]); err != nil {
			return nil, fmt.Errorf("operation %d: %w", i, err)
		}
		events += ops[i].Events()
	}
	r.Require(count > 0 && events == c.Events)
	return ops, r.Done()
}

// OpAt decodes only the operation that holds the commit's nth event, and
// returns that event's rank within the operation. It reuses op's memory.
func (c *Commit) OpAt(n uint64, op *Op) (rank uint64, err error) {
	encoded, err := c.seek(n)
	if err != nil {
		return 0, err
	}
	return n - c.before, c.decodeOp(encoded, op)
}

// seek moves to the operation that holds the nth event, and returns its bytes.
func (c *Commit) seek(n uint64) ([]byte, error) {
	if n < c.before {
		c.offset, c.before = 0, 0
	}
	for r := codec.NewReader(c.ops[c.offset:]); r.More(); {
		encoded := r.Bytes()
		prefix := codec.NewReader(encoded)
		events := prefix.Uint()
		if n-c.before < events {
			return encoded, nil
		}
		c.offset, c.before = len(c.ops)-len(r.Rest()), c.before+events
	}
	return nil, codec.ErrMalformed
}

// AppendExcerpt appends the commit with only the operation of its nth event.
func (c *Commit) AppendExcerpt(w *codec.Writer, n uint64) error {
	encoded, err := c.seek(n)
	w.Uint(n - c.before)
	w.Uint(c.before)
	c.Append(w)
	w.Bytes(encoded)
	return err
}

// DecodeExcerpt reads an excerpt into c, and returns the n for [Commit.OpAt].
func (c *Commit) DecodeExcerpt(excerpt []byte) (n uint64, err error) {
	r := codec.NewReader(excerpt)
	rank, before := r.Uint(), r.Uint()
	err = c.Decode(r.Rest())
	c.before = before
	return before + rank, err
}
