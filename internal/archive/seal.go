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

// seal returns where the engine said that its log ended, or nil. One that cannot
// be read says nothing. Read it before the blocks, which a writer may be adding to.
func (s Set) seal() *checkpoint.Checkpoint {
	signed, _ := os.ReadFile(s.sealPath())
	seal, err := checkpoint.Open(signed)
	if err != nil || seal.Digest != sealDigest {
		return nil
	}
	return &seal
}
