// Package filescan lets tests look for text in every file under a folder,
// decoding whatever is compressed. It does not use the store's own readers, so
// it finds what they would skip.
package filescan

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/klauspost/compress/zstd"
)

// Find lists the files under dir that hold any of some texts.
func Find(dir string, texts ...string) (paths []string, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		if err == nil && entry.Type().IsRegular() {
			content, err = decode(path)
		}
		for _, text := range texts {
			if bytes.Contains(content, []byte(text)) {
				paths = append(paths, path)
				break
			}
		}
		if errors.Is(err, fs.ErrNotExist) && path != dir {
			return nil // a running store removed it
		}
		return err
	})
	return paths, err
}

var zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

// decode returns a file's bytes, followed by what they decompress to.
func decode(path string) ([]byte, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(path, ".sst") {
		rows, err := tableRows(raw)
		if pebble.IsCorruptionError(err) {
			err = nil // it is still being written, or a crash has torn it
		}
		return append(raw, rows...), err
	}
	start := bytes.Index(raw[:min(len(raw), 256)], zstdMagic)
	if start < 0 {
		return raw, nil
	}
	decoder, err := zstd.NewReader(bytes.NewReader(raw[start:]))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	plain, _ := io.ReadAll(decoder) // a trailer may follow the last frame
	return append(raw, plain...), nil
}

// tableRows returns every key and value in a Pebble table, shadowed ones too.
func tableRows(raw []byte) (rows []byte, err error) {
	file := new(objstorage.MemObj)
	if err := file.Write(raw); err != nil {
		return nil, err
	}
	reader, err := sstable.NewReader(context.Background(), file, pebble.DefaultOptions().MakeReaderOptions())
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	iter, err := reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		return nil, err
	}
	for row := iter.First(); row != nil; row = iter.Next() {
		value, _, err := row.Value(nil)
		if err != nil {
			return nil, errors.Join(err, iter.Close())
		}
		rows = append(append(rows, row.K.UserKey...), value...)
	}
	return rows, iter.Close()
}
