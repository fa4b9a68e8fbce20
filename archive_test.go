package premise_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/premise/premise"
)

// archivedForHours returns a closed store with three hourly files.
func archivedForHours(t *testing.T) (m *memory, folder string, files []string, head premise.Checkpoint) {
	var hours atomic.Int64
	clock := func() time.Time { return time.Date(2030, 1, 1, int(hours.Load()), 30, 0, 0, time.UTC) }
	folder = t.TempDir()
	m = openMemory(t, &premise.Options{Archive: folder, Clock: clock})
	m.opts = &premise.Options{Clock: clock} // the store remembers the folder
	for i := range 6 {
		hours.Store(int64(i / 2))
		m.put(fmt.Sprint("r", i))
		head = must(m.Checkpoint(t.Context()))
		m.reopen()
	}
	must(0, m.Close())
	t.Cleanup(m.reopen)
	if files = must(filepath.Glob(folder + "/*/2030-01-01T0[012].archive")); len(files) != 3 {
		t.Fatalf("files: %q", files)
	}
	return m, folder, files, head
}

func archiveProblems(t *testing.T, folder string, head premise.Checkpoint) string {
	return strings.Join(must(premise.VerifyArchive(t.Context(), folder, premise.VerifyOptions{Checkpoint: head.Note})).Problems, "\n")
}

func TestArchiveResumesAfterAnyTear(t *testing.T) {
	m, folder, files, head := archivedForHours(t)
	whole := must(os.ReadFile(files[2]))
	for cut := 0; cut < len(whole); cut += len(whole) / 7 {
		for _, tail := range [][]byte{nil, make([]byte, len(whole))} {
			must(0, os.WriteFile(files[2], append(whole[:cut:cut], tail...), 0o600))
			if archiveProblems(t, folder, head) == "" {
				t.Fatalf("an archive cut at byte %d verifies", cut)
			}
			m.reopen()
			must(0, m.Close())
			if v := must(premise.VerifyArchive(t.Context(), folder, premise.VerifyOptions{Checkpoint: head.Note})); !v.OK || v.Seq != 6 {
				t.Fatalf("after a cut at byte %d: %+v", cut, v)
			}
		}
	}
}

func TestArchiveShowsDamage(t *testing.T) {
	_, folder, files, _ := archivedForHours(t)
	for _, file := range files[1:] {
		whole := must(os.ReadFile(file))
		for i := 0; i < len(whole); i += 5 {
			changed := bytes.Clone(whole)
			changed[i] ^= 1
			must(0, os.WriteFile(file, changed, 0o600))
			if problems := archiveProblems(t, folder, premise.Checkpoint{}); !strings.Contains(problems, file) {
				t.Fatalf("byte %d of %s: %q", i, file, problems)
			}
		}
		must(0, os.WriteFile(file, whole, 0o600))
	}
	for want, content := range map[string][]byte{"missing": nil, "repeated": must(os.ReadFile(files[0]))} {
		must(0, os.WriteFile(files[1], content, 0o600))
		if problems := archiveProblems(t, folder, premise.Checkpoint{}); !strings.Contains(problems, want) {
			t.Errorf("want %s, got %q", want, problems)
		}
	}
}

func (m *memory) awaitArchive(done func(*premise.ArchiveStatus) bool) {
	m.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(must(m.Stats(m.t.Context())).Archive); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("the archive stays at %+v", must(m.Stats(m.t.Context())).Archive)
		}
	}
}

func TestAFailingArchiveStopsNothingAndCatchesUp(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "archive")
	m := openMemory(t, &premise.Options{Archive: folder})
	m.put("before")
	m.awaitArchive(func(s *premise.ArchiveStatus) bool { return s.Seq == 1 })
	must(0, os.Rename(folder, folder+".away"))
	must(0, os.WriteFile(folder, nil, 0o600))
	m.put("during")
	m.awaitArchive(func(s *premise.ArchiveStatus) bool { return s.Failure != "" })
	m.reopen()
	m.forget("before")
	must(0, os.Remove(folder))
	must(0, os.Rename(folder+".away", folder))
	head := must(m.Checkpoint(t.Context()))
	m.opts = &premise.Options{StopArchive: true}
	m.reopen()
	if problems := archiveProblems(t, folder, head); problems != "" || must(m.Stats(t.Context())).Archive != nil {
		t.Errorf("%q, or the archive goes on", problems)
	}
}

func TestAStoreThatWasRolledBackLeavesItsArchiveAlone(t *testing.T) {
	m, folder, _, _ := archivedForHours(t)
	older := filepath.Join(t.TempDir(), "older")
	must(0, os.CopyFS(older, os.DirFS(m.Dir())))
	m.reopen()
	m.forget("r0")
	head := must(m.Checkpoint(t.Context()))
	must(0, m.Close())

	m.Store = must(premise.Open(older, m.opts))
	m.put("another")
	m.put("history")
	m.awaitArchive(func(s *premise.ArchiveStatus) bool { return strings.Contains(s.Failure, "rolled back") })
	must(0, m.Close())
	if problems := archiveProblems(t, folder, head); problems != "" {
		t.Error(problems)
	}
}

func TestARestoredStoreArchivesApart(t *testing.T) {
	folder := t.TempDir()
	m := openMemory(t, &premise.Options{Archive: folder})
	m.put("fact")
	old := m.bundle(premise.ExportOptions{})
	m.reopen()
	r, _ := restored(t, old, folder)
	r.opts = &premise.Options{Archive: folder}
	r.reopen()
	newer := r.bundle(premise.ExportOptions{})
	r.forget("fact")
	head := must(r.Checkpoint(t.Context()))
	r.reopen()
	if problems := archiveProblems(t, folder, head); problems != "" {
		t.Fatal(problems)
	}
	_, err := premise.Restore(t.Context(), t.TempDir(), bytes.NewReader(old), premise.RestoreOptions{Archive: folder})
	refused(t, premise.ErrInvalid, err) // the first set would bring the fact back
	again, _ := restored(t, newer, folder)
	again.expect(premise.Deleted, "fact")
}

func TestOnlyTheWholeArchiveOfAClosedStoreLeavesNoGap(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	m := openMemory(t, &premise.Options{Archive: folder})
	bundle := m.bundle(premise.ExportOptions{})
	pay := func(m *memory, key string) (premise.Begun, error) {
		session := must(m.SessionOpen(ctx, premise.SessionOptions{})).Session
		return m.EffectBegin(ctx, premise.Intent{Session: session, Key: key, Target: key, Environment: "live", Payload: []byte("70")})
	}
	first := must(pay(m, "first"))
	must(m.EffectFinish(ctx, first.OpID, first.Attempt, premise.Outcome{State: premise.FullyCommitted}))
	m.reopen()
	requireGap := func(when, archive string) {
		t.Helper()
		r, summary := restored(t, bundle, archive)
		if !summary.Gap || must(pay(r, "first")).Status != premise.StatusDone {
			t.Fatalf("%s: %+v, or the archived key is forgotten", when, summary)
		}
		refused(t, premise.ErrBlocked, errorOf(pay(r, "second")))
	}
	requireGap("while the store is open", folder)

	cut := t.TempDir()
	must(0, os.CopyFS(cut, os.DirFS(folder)))
	must(pay(m, "second"))
	must(0, m.Close())
	if r, summary := restored(t, bundle, folder); summary.Gap || must(pay(r, "third")).Status != premise.StatusRun {
		t.Errorf("from the whole archive: %+v", summary)
	}
	seal := must(filepath.Glob(folder + "/*/closed"))[0]
	cutSeal := cut + strings.TrimPrefix(seal, folder)
	must(0, os.WriteFile(cutSeal, must(os.ReadFile(seal)), 0o600))
	_, err := premise.Restore(ctx, t.TempDir(), bytes.NewReader(bundle), premise.RestoreOptions{Archive: cut})
	for _, said := range []string{refused(t, premise.ErrInvalid, err).Message, archiveProblems(t, cut, premise.Checkpoint{})} {
		if !strings.Contains(said, "has lost the events from seq") {
			t.Errorf("of an archive that stops short of its seal: %q", said)
		}
	}
	must(0, os.Remove(cutSeal))
	requireGap("with its last blocks and its seal lost", cut)

	m.opts = &premise.Options{StopArchive: true}
	m.reopen()
	must(pay(m, "third"))
	m.reopen()
	if _, summary := restored(t, bundle, folder); !summary.Gap {
		t.Errorf("after archiving stopped: %+v", summary)
	}
}

func TestAGapThatWasNeverAcceptedOutlastsTheNextRestore(t *testing.T) {
	m, folder := openMemory(t, nil), t.TempDir()
	m.put("fact")
	r, _ := restored(t, m.bundle(premise.ExportOptions{}), "")
	r.opts = &premise.Options{Archive: folder}
	r.reopen()
	bundle := r.bundle(premise.ExportOptions{})
	must(0, r.Close())
	defer r.reopen()
	if _, summary := restored(t, bundle, folder); !summary.Gap {
		t.Errorf("%+v", summary)
	}
}
