package archive

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/premise/premise/internal/checkpoint"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/durable"
)

// A set that has lost its last blocks, or never got them, looks like a whole one
// of a shorter log. So a store that closes leaves a seal, a checkpoint of where
// its log ended, and removes it before it writes again.
const sealFile = "closed"

// sealDigest keeps any other checkpoint from passing as a seal.
var sealDigest commit.Hash = sha256.Sum256([]byte("premise archive closed"))

func (s Set) sealPath() string { return filepath.Join(string(s), sealFile) }

// Seal says that the set has all of the log. The engine must write no more.
func (w *Writer) Seal() error {
	end := w.chain.Checkpoint(w.recorder.Origin)
	end.Digest = sealDigest
	signed, err := end.Sign(w.recorder.SigningKey)
	if err != nil {
		return err
	}
	return w.disk.WriteFile(w.set.sealPath(), signed)
}

// Unseal durably removes the set's seal, if it has one.
func (s Set) Unseal(disk durable.Disk) error {
	if _, err := os.Stat(s.sealPath()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(disk.Remove(s.sealPath()), disk.SyncDir(string(s)))
}

// SealedAt reports whether the engine said that its log ended at a block's end.
// A seal that cannot be read says nothing.
func (s Set) SealedAt(end *checkpoint.Checkpoint) bool {
	signed, err := os.ReadFile(s.sealPath())
	if err != nil {
		return false
	}
	seal, err := checkpoint.Open(signed)
	return err == nil && seal.Digest == sealDigest && seal.Key.Equal(end.Key) && seal.Seq == end.Seq && seal.LogHash == end.LogHash
}
