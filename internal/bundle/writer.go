package bundle

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"hash"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/premise/premise/internal/checkpoint"
	"github.com/premise/premise/internal/codec"
)

// Writer writes a bundle. It starts no goroutine, so it can be abandoned.
type Writer struct {
	origin string
	out    countingWriter
	packer *zstd.Encoder
	digest hash.Hash
	chain  checkpoint.Chain
	plain  uint64
	body   codec.Writer
}

type countingWriter struct {
	io.Writer
	count uint64
}

func (c *countingWriter) Write(data []byte) (int, error) {
	n, err := c.Writer.Write(data)
	c.count += uint64(n)
	return n, err
}

// NewWriter starts a bundle.
func NewWriter(out io.Writer, header Header) (w *Writer, err error) {
	w = &Writer{origin: header.Origin, out: countingWriter{Writer: out}, digest: sha256.New()}
	if _, err := io.WriteString(out, Magic); err != nil {
		return nil, err
	}
	w.packer, err = zstd.NewWriter(&w.out,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(windowSize))
	if err != nil {
		return nil, err
	}
	w.body.Text(header.Origin)
	w.body.Raw(header.TokenKey[:])
	w.body.Bool(header.HasText)
	w.digest.Write(w.body)
	return w, w.paidFrame(frameHeader, w.body)
}

// Size returns how many bytes have been written.
func (w *Writer) Size() uint64 { return uint64(len(Magic)) + w.out.count }

// Add writes the log's next commit. It refuses one that breaks a hash chain.
func (w *Writer) Add(item *Item) error {
	if err := w.chain.Add(&item.Entry); err != nil {
		return damaged(err)
	}
	w.body = w.body[:0]
	item.Append(&w.body)
	w.digest.Write(w.body)
	return w.paidFrame(frameItem, w.body)
}

// Finish signs and ends the bundle, and returns the checkpoint that it signed.
func (w *Writer) Finish(key ed25519.PrivateKey) (checkpoint.Checkpoint, error) {
	end := w.chain.Checkpoint(w.origin)
	w.digest.Sum(end.Digest[:0])
	trailer, err := end.Sign(key)
	if err == nil {
		err = w.paidFrame(frameTrailer, trailer)
	}
	if err == nil {
		err = w.packer.Close()
	}
	return end, err
}

// paidFrame writes a frame after whatever filler a reader will want first.
func (w *Writer) paidFrame(kind byte, body []byte) error {
	if len(body) > maxFrame {
		return &Error{Reason: "cannot hold a commit of more than 64 MiB", TooLarge: true}
	}
	w.plain += uint64(len(body))
	for flushed := false; owed(w.plain, w.chain.Seq) > w.out.count; flushed = true {
		if flushed { // so the debt is not just what the compressor holds back
			filler := make([]byte, min(owed(w.plain, w.chain.Seq)-w.out.count, maxFrame/2)+1024)
			rand.Read(filler) // never fails
			w.plain += uint64(len(filler))
			if err := w.frame(frameFiller, filler); err != nil {
				return err
			}
		}
		if err := w.packer.Flush(); err != nil {
			return err
		}
	}
	return w.frame(kind, body)
}

func (w *Writer) frame(kind byte, body []byte) error {
	prefix := codec.Writer{kind}
	prefix.Count(len(body))
	_, err := w.packer.Write(prefix)
	if err == nil {
		_, err = w.packer.Write(body)
	}
	return err
}
