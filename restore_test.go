package premise_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/premise/premise"
)

// restored restores a bundle into a store under test.
func restored(t *testing.T, bundle []byte, archive string) (*memory, premise.RestoreSummary) {
	t.Helper()
	m := openMemory(t, nil)
	if err := m.Close(); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(m.Dir(), "restored")
	summary := must(premise.Restore(t.Context(), dir, bytes.NewReader(bundle), premise.RestoreOptions{Archive: archive}))
	m.Store = must(premise.Open(dir, nil))
	return m, summary
}

func (m *memory) eraseOnly(id string) {
	must(m.Erase(m.t.Context(), id, premise.EraseOptions{Reason: "asked", Cascade: new(false)}))
}

func (m *memory) rewrite(id, content string) {
	must(m.Update(m.t.Context(), id, premise.Revision{Content: &content}))
}

// anyFileHas searches the bytes of every file. Text with no repeats in it stays
// whole under the history's compression.
func anyFileHas(dir, text string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		found = found || bytes.Contains(data, []byte(text))
		return nil
	})
	return found
}

func TestBackupUnderLoadRestoresTheSameAnswers(t *testing.T) {
	m := openMemory(t, nil)
	var stop atomic.Bool
	var writers sync.WaitGroup
	filler := strings.Repeat("some more words ", 4096) // so that an export takes several chunks
	for w := range 3 {
		writers.Go(func() {
			for i := 0; !stop.Load(); i++ {
				fact, rule := fmt.Sprint("fact", w, "-", i), fmt.Sprint("rule", w, "-", i)
				must(m.Put(t.Context(), premise.Draft{ID: fact, Content: fact + filler}))
				m.put(rule, fact)
				switch i % 3 {
				case 1:
					m.forget(fact)
				case 2:
					m.rewrite(fact, "changed")
				}
			}
		})
	}
	for m.lastSeq() < 150 {
		m.put(fmt.Sprint("own", m.lastSeq()))
	}
	acknowledged := m.lastSeq()
	bundle := m.bundle(premise.ExportOptions{})
	stop.Store(true)
	writers.Wait()

	r, summary := restored(t, bundle, "")
	if summary.BundleSeq < acknowledged || !summary.Gap || r.lastSeq() != summary.BundleSeq+1 ||
		summary.Engine != must(m.Stats(t.Context())).Engine || summary.Engine != must(r.Stats(t.Context())).Engine {
		t.Fatalf("%+v, with seq %d acknowledged", summary, acknowledged)
	}
	for _, state := range []premise.State{premise.Valid, premise.Stale, premise.Deleted} {
		want := must(m.List(t.Context(), premise.ListOptions{State: state, Limit: 1000, AsOf: premise.AtSeq(summary.BundleSeq)}))
		got := must(r.List(t.Context(), premise.ListOptions{State: state, Limit: 1000}))
		if len(want.Records) == 0 || !reflect.DeepEqual(got.Records, want.Records) {
			t.Errorf("%s records: %d restored, and %d as of the backup, or they differ", state, len(got.Records), len(want.Records))
		}
	}
}

// interruptedWriter runs something in the middle of what is written to it.
type interruptedWriter struct {
	bytes.Buffer
	meanwhile func()
}

func (w *interruptedWriter) Write(data []byte) (int, error) {
	if meanwhile := w.meanwhile; meanwhile != nil && w.Len() > 0 {
		w.meanwhile = nil
		meanwhile()
	}
	return w.Buffer.Write(data)
}

func TestAStalledExportHoldsUpNoErasure(t *testing.T) {
	m := openMemory(t, nil)
	for i := range 4 {
		must(m.Put(t.Context(), premise.Draft{Content: strings.Repeat(fmt.Sprint(i), premise.MaxContent)}))
	}
	m.put("late")
	m.put("rule", "late")
	out := &interruptedWriter{meanwhile: func() { m.eraseOnly("late") }}
	must(m.Export(t.Context(), struct{ io.Writer }{out}, premise.ExportOptions{}))
	r, summary := restored(t, out.Bytes(), "")
	r.expect(premise.Erased, "late")
	r.expect(premise.Stale, "rule")
	if summary.Lost != 0 {
		t.Errorf("%+v", summary)
	}
}

func TestRestoreReplaysTheArchive(t *testing.T) {
	const secret = "Zq8#kLp2@vXw9!mBt4"
	folder := t.TempDir()
	m, peer := openMemory(t, &premise.Options{Archive: folder}), openMemory(t, nil)
	for _, id := range []string{"kept", "forgotten", "changed", "shared"} {
		m.put(id)
		m.put("on "+id, id)
	}
	must(m.Put(t.Context(), premise.Draft{ID: "erased", Content: secret}))
	must(m.Put(t.Context(), premise.Draft{ID: "old", Content: "tea", Subject: "drink"}))
	bundle := m.bundle(premise.ExportOptions{})

	m.forget("forgotten")
	m.eraseOnly("erased")
	m.rewrite("changed", "second thoughts")
	must(m.Put(t.Context(), premise.Draft{ID: "new", Content: "coffee", Subject: "drink"}))
	peer.merge(bundle)
	peer.forget("shared")
	must(peer.Scope("ann").Put(t.Context(), premise.Draft{ID: "hers", Content: "from a peer"}))
	m.pull(peer)
	seq := m.lastSeq()
	must(0, m.Close())

	plain, _ := restored(t, bundle, "")
	plain.expect(premise.Valid, "forgotten") // nothing in a bundle tells of a later forget
	if !anyFileHas(plain.Dir(), secret) || anyFileHas(folder, secret) || anyFileHas(folder, "about kept") {
		t.Fatal("text must be in a store restored from the bundle alone, and not in the archive")
	}
	r, summary := restored(t, bundle, folder)
	if summary.Gap || summary.ArchiveSeq != seq || summary.Lost != 3 || anyFileHas(r.Dir(), secret) {
		t.Fatalf("%+v, from a store at seq %d; or the erased text is there", summary, seq)
	}
	m.reopen()
	r.agreesWith(m, "kept", "on kept", "forgotten", "on forgotten", "erased", "on changed", "old", "shared", "on shared")
	r.expect(premise.Stale, "changed", "new", "hers")
	_, err := r.Scope("ann").Get("hers")
	if cause := refused(t, premise.ErrStale, err).Cause; !strings.Contains(cause.Reason, "readmit") {
		t.Errorf("%+v", cause)
	}
	must(r.Explain(t.Context(), "changed"))

	_, err = r.Readmit(t.Context(), "changed", premise.ReadmitOptions{})
	refused(t, premise.ErrInvalid, err)
	must(r.Readmit(t.Context(), "changed", premise.ReadmitOptions{Content: new("second thoughts")}))
	again, _ := restored(t, r.bundle(premise.ExportOptions{}), "")
	again.expect(premise.Valid, "changed")
	again.expect(premise.Stale, "new")
}

func TestFailedRestoresLeaveNoStore(t *testing.T) {
	folder, others := t.TempDir(), t.TempDir()
	m, other := openMemory(t, &premise.Options{Archive: folder}), openMemory(t, &premise.Options{Archive: others})
	m.put("fact")
	other.put("fact")
	m.reopen()
	other.reopen()
	bundle := m.bundle(premise.ExportOptions{})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()

	dir := t.TempDir()
	for _, c := range []struct {
		ctx     context.Context
		bundle  []byte
		archive string
		says    string
	}{
		{t.Context(), m.bundle(premise.ExportOptions{NoText: true}), "", "without text"},
		{t.Context(), bundle[:len(bundle)-2], "", "cut short"},
		{t.Context(), []byte(`{"content":"x"}`), "", "does not start"},
		{t.Context(), bundle, t.TempDir(), "no archive"},
		{t.Context(), bundle, others, "holds no commits of"},
		{t.Context(), bundle, must(filepath.Glob(others + "/*"))[0], "and the bundle is of"},
		{cancelled, bundle, "", "canceled"},
	} {
		_, err := premise.Restore(c.ctx, dir, bytes.NewReader(c.bundle), premise.RestoreOptions{Archive: c.archive})
		if left := must(filepath.Glob(dir + "/[a-z]*")); err == nil || !strings.Contains(err.Error(), c.says) || len(left) > 0 {
			t.Errorf("want %q: got %v, and it left %q", c.says, err, left)
		}
	}

	// A copy made in mid-restore is what a kill would leave.
	killed := filepath.Join(t.TempDir(), "killed")
	atEnd := readerFunc(func([]byte) (int, error) {
		_ = os.CopyFS(killed, os.DirFS(dir))
		return 0, io.EOF
	})
	must(premise.Restore(t.Context(), dir, io.MultiReader(bytes.NewReader(bundle), atEnd), premise.RestoreOptions{}))
	must(os.Stat(filepath.Join(killed, "wal")))
	must(premise.Restore(t.Context(), killed, bytes.NewReader(bundle), premise.RestoreOptions{}))

	_, err := premise.Restore(t.Context(), dir, bytes.NewReader(bundle), premise.RestoreOptions{})
	refused(t, premise.ErrConflict, err)
	store := must(premise.Open(dir, nil))
	defer store.Close()
	must(store.Get("fact"))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(into []byte) (int, error) { return f(into) }

func TestRestoreKeepsLaterRulesAndEffectKeys(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	m := openMemory(t, &premise.Options{Archive: folder})
	token := must(m.TokenCreate(ctx, premise.TokenOptions{Profile: "agent"}))
	must(m.Put(ctx, premise.Draft{ID: "poison", Content: "x", Source: "tool"}))
	bundle := m.bundle(premise.ExportOptions{})
	pay := func(m *memory) (premise.Begun, error) {
		session := must(m.SessionOpen(ctx, premise.SessionOptions{})).Session
		return m.EffectBegin(ctx, premise.Intent{Session: session, Key: "invoice-7", Target: "bank", Environment: "live", Payload: []byte("70")})
	}
	begun := must(pay(m))
	must(m.EffectFinish(ctx, begun.OpID, begun.Attempt, premise.Outcome{State: premise.FullyCommitted, Receipt: "paid"}))
	must(m.TokenRevoke(ctx, token.ID))
	must(m.Revoke(ctx, premise.Revocation{Source: "tool", Reason: "compromised"}))
	must(m.PolicySet(ctx, []byte("[profiles.auditor]\nread = ['facts']\n"), premise.PolicyOptions{}))
	m.reopen()

	r, _ := restored(t, bundle, folder)
	r.expect(premise.Revoked, "poison")
	must(0, r.As("auditor").Err())
	_, err := r.Authenticate(token.Token)
	refused(t, premise.ErrDenied, err)
	if again := must(pay(r)); again.Status != premise.StatusDone {
		t.Errorf("%+v", again)
	}
	blind, _ := restored(t, bundle, "")
	_, err = pay(blind)
	refused(t, premise.ErrBlocked, err)
}
