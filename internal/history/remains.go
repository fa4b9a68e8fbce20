package history

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/commit"
)

// Remains is what can still be read of a damaged history. A commit never
// changes and a text is named by its hash, so the order of the tables, which only
// the manifest knows, does not matter.
type Remains struct {
	// Commits are by the seq of their first event, and have no texts.
	Commits    map[uint64]bundle.Item
	Texts      map[commit.Hash][]byte
	signatures [][]byte
}

// Signed reports whether an engine signed a head, and so all the log before it.
func (r *Remains) Signed(engine ed25519.PublicKey, head Applied) bool {
	return slices.ContainsFunc(r.signatures, func(signature []byte) bool { return ed25519.Verify(engine, head.signed(), signature) })
}

// Gather reads the commits and texts in a history's tables into memory, and
// changes no file. What cannot be read counts as lost.
func Gather(ctx context.Context, dir string) (*Remains, error) {
	r := &Remains{Commits: map[uint64]bundle.Item{}, Texts: map[commit.Hash][]byte{}}
	files, _ := os.ReadDir(dir)
	options := defaultOptions().MakeReaderOptions()
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), tableSuffix) || ctx.Err() != nil {
			continue
		}
		data, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		if table, err := sstable.NewMemReader(data, options); err == nil {
			// From both ends, so that a bad block costs only its own rows.
			if !r.readTable(table, false) {
				r.readTable(table, true)
			}
			_ = table.Close() // it is in memory
		}
	}
	return r, ctx.Err()
}

// readTable reports whether it reached the table's other end.
func (r *Remains) readTable(table *sstable.Reader, backward bool) bool {
	rows, err := table.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		return false
	}
	defer rows.Close()
	first, next := rows.First, rows.Next
	if backward {
		first, next = rows.Last, rows.Prev
	}
	for row := first(); row != nil; row = next() {
		if value, _, err := row.Value(nil); err == nil && len(row.K.UserKey) > 0 && row.Kind() != pebble.InternalKeyKindDelete {
			r.addRow(row.K.UserKey, value)
		}
	}
	return rows.Error() == nil
}

func (r *Remains) addRow(k key, value []byte) {
	switch k[0] {
	case spaceSignature:
		r.signatures = append(r.signatures, bytes.Clone(value))
	case spaceCommits:
		stored := Stored{Commit: new(commit.Commit)}
		if len(k) == 9 && stored.decode(k.lastU64(), k.lastU64(), bytes.Clone(value)) == nil {
			r.Commits[stored.Seq] = bundle.Item{Entry: stored.Entry, Time: stored.UnitTime, EndsUnit: stored.End() == stored.UnitEnd}
		}
	case spaceRecords, spaceNamed:
		if filed, in := readFiled(0, value); in.Done() == nil && len(filed.Text) > 0 {
			r.Texts[sha256.Sum256(filed.Text)] = bytes.Clone(filed.Text)
		}
	}
}
