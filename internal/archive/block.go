// Package archive keeps a copy of an engine's commits, with no erasable text,
// salt or token key, in a folder outside the store.
//
//	FOLDER/ENGINE.KEY/2027-01-31T09.archive
//
// A set of files belongs to one engine under one signing key, and holds its log
// from the start. A file has the commits of one hour (UTC) of the store's clock,
// as a run of blocks:
//
//	block  length:4  body  checkpoint  length:4
//	body   length  seq-before  item...
//
// The signed checkpoint is that of the log at the block's end, and its digest
// covers the body. Blocks are appended and synced one at a time, so only the
// last can be torn.
package archive

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/checkpoint"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

// Block is a run of commits.
type Block struct {
	// After is the seq before the first of them.
	After uint64
	Items []bundle.Item
	End   checkpoint.Checkpoint
}

// Last returns the block's last commit.
func (b *Block) Last() *bundle.Item { return &b.Items[len(b.Items)-1] }

// Error reports an archive that cannot be relied on.
type Error struct {
	Path string
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Path, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

const (
	lengthSize = 4
	maxBlock   = 128 << 20
)

// errTorn is a block that its file is too short for.
var errTorn = errors.New("a block is cut short")

// badBlock is one that is all there, and wrong.
type badBlock struct{ error }

func (b *Block) encode(key ed25519.PrivateKey) ([]byte, error) {
	var body codec.Writer
	body.Uint(b.After)
	for i := range b.Items {
		b.Items[i].Append(&body)
	}
	b.End.Digest = sha256.Sum256(body)
	signed, err := b.End.Sign(key)
	w := make(codec.Writer, lengthSize, len(body)+len(signed)+32)
	w.Bytes(body)
	w.Raw(signed)
	binary.BigEndian.PutUint32(w, uint32(len(w)-lengthSize))
	w.Raw(w[:lengthSize])
	return w, err
}

// readBlock reads the block at an offset, and returns the offset of the next.
func readBlock(file *io.SectionReader, offset int64) (*Block, int64, error) {
	length, err := lengthAt(file, offset)
	next := offset + length + 2*lengthSize
	switch {
	case err != nil:
		return nil, 0, err
	case next > file.Size():
		return nil, 0, errTorn
	case length > maxBlock:
		return nil, 0, badBlock{codec.ErrMalformed}
	}
	data := make([]byte, length+lengthSize)
	if _, err := file.ReadAt(data, offset+lengthSize); err != nil {
		return nil, 0, err
	}
	block, err := decodeBlock(data[:length])
	if err == nil && int64(binary.BigEndian.Uint32(data[length:])) != length {
		err = codec.ErrMalformed
	}
	if err != nil {
		return nil, 0, badBlock{fmt.Errorf("the block at byte %d: %w", offset, err)}
	}
	return block, next, nil
}

func lengthAt(file *io.SectionReader, offset int64) (int64, error) {
	if offset < 0 || offset+lengthSize > file.Size() {
		return 0, errTorn
	}
	var length [lengthSize]byte
	_, err := file.ReadAt(length[:], offset)
	return int64(binary.BigEndian.Uint32(length[:])), err
}

func decodeBlock(data []byte) (*Block, error) {
	r := codec.NewReader(data)
	body := r.Bytes()
	end, err := checkpoint.Open(r.Rest())
	if err != nil {
		return nil, fmt.Errorf("its checkpoint: %w", err)
	}
	if end.Digest != sha256.Sum256(body) {
		return nil, errors.New("its commits are not those that were signed")
	}
	r = codec.NewReader(body)
	block := &Block{After: r.Uint(), End: end}
	for r.More() {
		block.Items = append(block.Items, bundle.ReadItem(&r))
	}
	r.Require(len(block.Items) > 0)
	return block, r.Err()
}

// ToggleKey encrypts or decrypts the token key of another engine's stream under
// the recording engine's own. A restore needs that key, and has the other from
// its bundle.
func ToggleKey(entry *commit.Entry, own commit.TokenKey) {
	if entry.Key == nil {
		return
	}
	commitHash := commit.Sum(entry.Commit)
	pad := sha256.Sum256(append(own[:], commitHash[:]...))
	toggled := new(commit.TokenKey)
	subtle.XORBytes(toggled[:], entry.Key[:], pad[:])
	entry.Key = toggled
}
