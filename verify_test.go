package premise_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/wal"
)

func copyOf(t *testing.T, dir string) string {
	copied := filepath.Join(t.TempDir(), "store")
	must(0, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// faultOf returns why a store refuses to open or fails verify, or "".
func faultOf(t *testing.T, dir, checkpoint string) string {
	store, err := premise.Open(dir, nil)
	if errors.Is(err, premise.ErrCorrupt) {
		return err.Error()
	}
	defer must(store, err).Close()
	return strings.Join(must(store.Verify(t.Context(), premise.VerifyOptions{Checkpoint: checkpoint})).Problems, "\n")
}

// threeCommits returns a store that was closed, and the same as a crash would
// have left it: with the commits in its log alone.
func threeCommits(t *testing.T) (closed, crashed string) {
	closed = t.TempDir()
	must(0, must(premise.Open(closed, nil)).Close())
	crashed = copyOf(t, closed)
	store := must(premise.Open(closed, &premise.Options{Principal: "mallory"}))
	for i := range 2 {
		must(store.Put(t.Context(), premise.Draft{ID: fmt.Sprint("r", i), Content: "text", Cites: []string{"r0"}[:i]}))
	}
	must(store.Forget(t.Context(), "r1", premise.ForgetOptions{Reason: "wrong"}))
	must(0, store.Close())
	must(0, os.RemoveAll(crashed+"/wal"))
	must(0, os.CopyFS(crashed+"/wal", os.DirFS(closed+"/wal")))
	return closed, crashed
}

// tamperings are the ways to change a list of three commits.
func tamperings() map[string]func([][]byte) [][]byte {
	ways := map[string]func([][]byte) [][]byte{}
	for i := range 3 {
		ways[fmt.Sprint("edit ", i)] = func(all [][]byte) [][]byte {
			all[i] = bytes.Replace(all[i], []byte("mallory"), []byte("someone"), 1)
			return all
		}
		ways[fmt.Sprint("drop ", i)] = func(all [][]byte) [][]byte { return slices.Delete(all, i, i+1) }
		ways[fmt.Sprint("swap ", i)] = func(all [][]byte) [][]byte {
			all[i], all[(i+1)%3] = all[(i+1)%3], all[i]
			return all
		}
	}
	return ways
}

// rewriteWAL writes a new log, so its checksums and its mark are all in order.
func rewriteWAL(dir string, change func([][]byte) [][]byte) {
	var records [][]byte
	old := must(wal.Open(dir+"/wal", false, 0, wal.Options{}, func(_ wal.Position, record []byte) error {
		records = append(records, bytes.Clone(record))
		return nil
	}))
	must(0, old.Close())
	must(0, os.RemoveAll(dir+"/wal"))
	log := must(wal.Open(dir+"/wal", true, 0, wal.Options{}, nil))
	for _, record := range change(records) {
		log.Append(record)
	}
	must(0, log.Close())
}

type quietLogger struct{ pebble.Logger }

func (quietLogger) Infof(string, ...any) {}

// editHistory gives edit the rows of one key space.
func editHistory(dir string, space byte, edit func(db *pebble.DB, keys, values [][]byte)) {
	db := must(pebble.Open(dir+"/history", &pebble.Options{DisableWAL: true, Logger: quietLogger{pebble.DefaultLogger}}))
	var keys, values [][]byte
	rows := must(db.NewIter(&pebble.IterOptions{LowerBound: []byte{space}, UpperBound: []byte{space + 1}}))
	for rows.First(); rows.Valid(); rows.Next() {
		keys, values = append(keys, bytes.Clone(rows.Key())), append(values, bytes.Clone(rows.Value()))
	}
	must(0, rows.Close())
	edit(db, keys, values)
	must(0, errors.Join(db.Flush(), db.Close()))
}

// rewriteHistory changes the commits, repairs the snapshot's hash of them, and
// leaves no log to compare them with.
func rewriteHistory(dir string, change func([][]byte) [][]byte) {
	logHash := func(rows [][]byte) (hash commit.Hash) {
		for _, row := range rows {
			r := codec.NewReader(row)
			_, _ = r.Uint(), r.Int()
			hash = state.ChainLog(hash, commit.Sum(commit.ReadEntry(&r).Commit))
		}
		return hash
	}
	editHistory(dir, 'c', func(db *pebble.DB, keys, values [][]byte) {
		before, changed := logHash(values), change(values)
		for i, key := range keys {
			if must(0, db.Delete(key, pebble.NoSync)); i < len(changed) {
				must(0, db.Set(key, changed[i], pebble.NoSync))
			}
		}
		after := logHash(changed)
		meta, closer, err := db.Get([]byte("m"))
		must(0, db.Set([]byte("m"), bytes.Replace(must(meta, err), before[:], after[:], 1), pebble.NoSync))
		must(0, closer.Close())
	})
	must(0, os.RemoveAll(dir+"/wal"))
	must(0, must(wal.Open(dir+"/wal", true, 3, wal.Options{}, nil)).Close())
}

func TestNoCommitCanBeChangedUnnoticed(t *testing.T) {
	closed, crashed := threeCommits(t)
	store := must(premise.Open(copyOf(t, closed), nil))
	head := must(store.Checkpoint(t.Context()))
	must(0, store.Close())
	for _, place := range []struct {
		name, dir string
		rewrite   func(string, func([][]byte) [][]byte)
	}{{"history", closed, rewriteHistory}, {"wal", closed, rewriteWAL}, {"wal after a crash", crashed, rewriteWAL}} {
		control := copyOf(t, place.dir)
		place.rewrite(control, func(all [][]byte) [][]byte { return all })
		if fault := faultOf(t, control, head.Note); fault != "" {
			t.Fatalf("%s, rewritten as it was: %s", place.name, fault)
		}
		for way, change := range tamperings() {
			dir, checkpoint := copyOf(t, place.dir), ""
			if place.dir == crashed && way == "drop 2" {
				checkpoint = head.Note // the files are just what an earlier crash would have left
			}
			if place.rewrite(dir, change); faultOf(t, dir, checkpoint) == "" {
				t.Errorf("%s, %s: not noticed", place.name, way)
			}
		}
	}
}

func TestVerifyChecksEveryIndex(t *testing.T) {
	closed, _ := threeCommits(t)
	edits := map[string]func(db *pebble.DB, keys, values [][]byte){
		"removed": func(db *pebble.DB, keys, _ [][]byte) { must(0, db.Delete(keys[0], pebble.NoSync)) },
		"added": func(db *pebble.DB, keys, values [][]byte) {
			at := len(keys[0]) - 4
			must(0, db.Set(binary.BigEndian.AppendUint32(keys[0][:at:at], 77), values[0], pebble.NoSync))
		},
		"changed": func(db *pebble.DB, keys, values [][]byte) {
			if len(values[0]) == 0 {
				values[0] = []byte{0}
			}
			values[0][len(values[0])-1]++
			must(0, db.Set(keys[0], values[0], pebble.NoSync))
		},
	}
	for _, space := range []byte("dprsw") {
		for way, edit := range edits {
			dir := copyOf(t, closed)
			if editHistory(dir, space, edit); faultOf(t, dir, "") == "" {
				t.Errorf("a row %s in key space %c: not noticed", way, space)
			}
		}
	}
}

func TestCheckpointsShowALogCutShortOrRewritten(t *testing.T) {
	m := openMemory(t, nil)
	empty := must(m.Checkpoint(t.Context()))
	m.put("fact")
	early := m.bundle(premise.ExportOptions{})
	must(0, m.Close())
	older := copyOf(t, m.Dir())
	m.reopen()
	m.forget("fact")
	head := must(m.Checkpoint(t.Context()))
	m.put("later")

	for _, note := range []string{empty.Note, head.Note, "\ufeff" + strings.TrimSpace(strings.ReplaceAll(head.Note, "\n", "\r\n"))} {
		opts := premise.VerifyOptions{Checkpoint: note}
		online, offline := must(m.Verify(t.Context(), opts)), must(premise.VerifyBundle(t.Context(), bytes.NewReader(m.bundle(premise.ExportOptions{})), opts))
		if !online.OK || !offline.OK || offline.Seq != 3 {
			t.Errorf("%+v, and of its bundle %+v", online, offline)
		}
	}
	expect := func(want, got string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
	expect("cut short", faultOf(t, older, head.Note))
	expect("cut short", fmt.Sprint(must(premise.VerifyBundle(t.Context(), bytes.NewReader(early), premise.VerifyOptions{Checkpoint: head.Note}))))
	forked := must(premise.Open(older, nil))
	must(forked.Put(t.Context(), premise.Draft{Content: "instead"}))
	must(0, forked.Close())
	expect("rewritten", faultOf(t, older, head.Note))
	expect("but this log is of", faultOf(t, t.TempDir(), head.Note))
	for _, bad := range []string{"nonsense", head.Note[:100], strings.Replace(head.Note, "seq 2", "seq 1", 1)} {
		_, err := m.Verify(t.Context(), premise.VerifyOptions{Checkpoint: bad})
		refused(t, premise.ErrInvalid, err)
	}
}

func TestAManifestThatACrashToreIsNoDamage(t *testing.T) {
	closed, _ := threeCommits(t)
	manifest := slices.Max(must(filepath.Glob(closed + "/history/MANIFEST-*")))
	whole := must(os.ReadFile(manifest))
	must(0, os.WriteFile(manifest, append(whole, whole[:12]...), 0o600))
	if fault := faultOf(t, closed, ""); fault != "" {
		t.Error(fault)
	}
}
