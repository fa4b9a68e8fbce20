package history_test

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/link"
)

func variedRows(f *testing.F) [][2][]byte {
	e := must(link.EngineOf(variedStore(f)))
	must(0, e.Snapshot())
	return must(e.History.Rows())
}

// tableOf returns a table in the history's format, with many blocks.
func tableOf(rows ...[2][]byte) []byte {
	var file objstorage.MemObj
	w := sstable.NewWriter(&file, sstable.WriterOptions{
		TableFormat: pebble.FormatValueSeparation.MaxTableFormat(), BlockSize: 512, Compression: sstable.NoCompression,
	})
	for _, row := range rows {
		must(0, w.Set(row[0], row[1]))
	}
	must(0, w.Close())
	return file.Data()
}

func gatherTable(t testing.TB, dir string, table []byte) *history.Remains {
	must(0, os.WriteFile(filepath.Join(dir, "000001.sst"), table, 0o600))
	return must(history.Gather(t.Context(), dir))
}

// FuzzGatherTable damages a table, which may lose rows but never change one. The
// patch is placed from the end, where the footer and the indexes are.
func FuzzGatherTable(f *testing.F) {
	dir, table := f.TempDir(), tableOf(variedRows(f)...)
	sound := gatherTable(f, dir, table)
	if len(sound.Commits) == 0 || len(sound.Texts) == 0 {
		f.Fatalf("a sound table gave %+v", sound)
	}
	for back := range 64 {
		f.Add(uint16(back), []byte{1}, uint16(0))
		f.Add(uint16(back*len(table)/64), []byte{0xff, 0xff, 0xff, 0xff}, uint16(back%2))
	}
	f.Fuzz(func(t *testing.T, back uint16, patch []byte, cut uint16) {
		damaged := bytes.Clone(table)
		for i, flip := range patch[:min(len(patch), int(back)%len(table)+1)] {
			damaged[len(table)-1-int(back)%len(table)+i] ^= flip
		}
		remains := gatherTable(t, dir, damaged[:len(table)-int(cut)%len(table)])
		for seq, item := range remains.Commits {
			if !reflect.DeepEqual(item, sound.Commits[seq]) {
				t.Fatalf("the commit at %d is %+v, and was %+v", seq, item, sound.Commits[seq])
			}
		}
		for hash, text := range remains.Texts {
			if sound.Texts[hash] == nil {
				t.Fatalf("%q was never written", text)
			}
		}
	})
}

// FuzzGatherRow puts any row in a sound table, since no mutation would get past its checksums.
func FuzzGatherRow(f *testing.F) {
	dir := f.TempDir()
	for _, row := range variedRows(f) {
		f.Add(row[0], row[1])
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		if len(key) == 0 {
			t.Skip("Pebble cannot write a table whose only key is empty")
		}
		remains := gatherTable(t, dir, tableOf([2][]byte{key, value}))
		for seq, item := range remains.Commits {
			if _, err := commit.Decode(item.Commit); err != nil || seq == 0 || !bytes.Contains(value, item.Commit) {
				t.Fatalf("the commit at %d is %+v: %v", seq, item, err)
			}
		}
		for hash, text := range remains.Texts {
			if hash != sha256.Sum256(text) || !bytes.HasSuffix(value, text) {
				t.Fatalf("%q is filed under %x", text, hash)
			}
		}
	})
}
