package bundle

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/premise/premise/internal/checkpoint"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

// Reader reads a bundle. An error is an [*Error], or else the source's own.
type Reader struct {
	Header
	// Chain has followed the items so far.
	Chain checkpoint.Chain

	source   source
	unpacked *bufio.Reader
	digest   hash.Hash
	plain    uint64
}

// source counts the compressed bytes, and remembers its own failure.
type source struct {
	io.Reader
	count uint64
	err   error
}

func (s *source) Read(into []byte) (int, error) {
	n, err := s.Reader.Read(into)
	if s.count += uint64(n); err != nil && err != io.EOF {
		s.err = err
	}
	return n, err
}

var (
	errCutShort = &Error{Reason: "is cut short"}
	errBomb     = &Error{Reason: "unpacks to far more than any export of its size", TooLarge: true}
)

// NewReader reads a bundle's header. It starts no goroutine.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{source: source{Reader: bufio.NewReaderSize(in, 64<<10)}, digest: sha256.New()}
	magic := make([]byte, len(Magic))
	if _, _ = io.ReadFull(&r.source, magic); r.source.err != nil {
		return nil, r.source.err
	}
	if string(magic) != Magic {
		return nil, &Error{Reason: "does not start as one that this release exports"}
	}
	unpacker, err := zstd.NewReader(&r.source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowSize))
	if err != nil {
		return nil, err
	}
	r.unpacked = bufio.NewReader(unpacker)
	kind, body, err := r.frame()
	if err != nil {
		return nil, err
	}
	r.digest.Write(body)
	fields := codec.NewReader(body)
	r.Origin = fields.Text()
	fields.Fill(r.TokenKey[:])
	r.HasText = fields.Bool()
	if kind != frameHeader || fields.Done() != nil || !checkpoint.ValidOrigin(r.Origin) {
		return nil, damaged("its header is malformed")
	}
	return r, nil
}

// Each passes every item to visit, which may keep it, and returns the signed
// trailer. Until it has returned without an error, nothing may be relied on.
// Texts are checked against their hashes by whoever opens the entries.
func (r *Reader) Each(visit func(Item) error) (checkpoint.Checkpoint, error) {
	for whole := true; ; {
		kind, body, err := r.frame()
		if err != nil {
			return checkpoint.Checkpoint{}, err
		}
		if kind == frameTrailer && whole {
			return r.finish(body)
		}
		item, err := r.item(kind, body)
		if err == nil {
			err = visit(item)
		}
		if whole = item.EndsUnit; err != nil {
			return checkpoint.Checkpoint{}, err
		}
	}
}

func (r *Reader) item(kind byte, body []byte) (Item, error) {
	r.digest.Write(body)
	fields := codec.NewReader(body)
	item := ReadItem(&fields)
	if fields.Require(kind == frameItem); fields.Done() != nil {
		return item, damaged(codec.ErrMalformed)
	}
	if err := r.Chain.Add(&item.Entry); err != nil {
		return item, damaged(err)
	}
	return item, r.spend(0)
}

func (r *Reader) finish(trailer []byte) (checkpoint.Checkpoint, error) {
	end, err := checkpoint.Open(trailer)
	switch {
	case err != nil:
		return end, damaged("its trailer: " + err.Error())
	case end.Digest != commit.Hash(r.digest.Sum(nil)) || end.Origin != r.Origin || !r.Chain.IsAt(&end):
		return end, damaged("its content is not what was signed")
	case r.Chain.Key != nil && !r.Chain.Key.Equal(end.Key):
		return end, damaged("it was not signed by the engine that wrote it")
	}
	if _, err := r.unpacked.ReadByte(); err == nil {
		return end, damaged("it goes on after its trailer")
	} else if !errors.Is(err, io.EOF) || r.source.err != nil {
		return end, r.explain(err)
	}
	return end, nil
}

// frame returns the next frame that is not filler.
func (r *Reader) frame() (kind byte, body []byte, err error) {
	for {
		var size uint64
		if kind, err = r.unpacked.ReadByte(); err == nil {
			size, err = binary.ReadUvarint(r.unpacked)
		}
		switch {
		case err != nil:
			return 0, nil, r.explain(err)
		case size > maxFrame:
			return 0, nil, errBomb
		case size == 0:
			return 0, nil, damaged(codec.ErrMalformed)
		case kind == frameFiller:
			if _, err := r.unpacked.Discard(int(size)); err != nil {
				return 0, nil, r.explain(err)
			}
		}
		if err := r.spend(size); err != nil {
			return 0, nil, err
		}
		if kind != frameFiller {
			body = make([]byte, size)
			_, err = io.ReadFull(r.unpacked, body)
			return kind, body, r.explain(err)
		}
	}
}

func (r *Reader) spend(plain uint64) error {
	if r.plain += plain; owed(r.plain, r.Chain.Seq) > r.source.count {
		return errBomb
	}
	return nil
}

func (r *Reader) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case r.source.err != nil:
		return r.source.err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	default:
		return damaged(err)
	}
}
