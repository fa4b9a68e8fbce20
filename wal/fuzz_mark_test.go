package wal

import (
	"bytes"
	"os"
	"testing"
)

// FuzzMarkAndWitness checks that each file is read only as what was written.
func FuzzMarkAndWitness(f *testing.F) {
	f.Add(mark{Magic: markMagic, FirstSegment: 1, LastSegment: 2, Base: 3, High: 4}.encode())
	f.Add(testimony{Synced: 5, Closed: true}.encode())
	dir := directory{path: f.TempDir()}
	f.Fuzz(func(t *testing.T, file []byte) {
		if err := os.WriteFile(dir.join(markName), file, 0o600); err != nil {
			t.Fatal(err)
		}
		if m, err := dir.readMark(); err == nil && !bytes.Equal(m.encode(), file) {
			t.Fatalf("read as %+v", m)
		}
		if said, err := readWitness(dir.join(markName)); err != nil || said != nil && !bytes.HasPrefix(file, said.encode()) {
			t.Fatalf("read as %+v: %v", said, err)
		}
	})
}
