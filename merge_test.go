package premise_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/premise/premise"
)

func (m *memory) bundle(opts premise.ExportOptions) []byte {
	var file bytes.Buffer
	if summary := must(m.Export(m.t.Context(), &file, opts)); int(summary.Bytes) != file.Len() {
		m.t.Fatalf("export reports %d bytes, and wrote %d", summary.Bytes, file.Len())
	}
	return file.Bytes()
}

func (m *memory) merge(bundle []byte) premise.ImportSummary {
	return must(m.Import(m.t.Context(), bytes.NewReader(bundle), premise.ImportOptions{}))
}

func (m *memory) pull(from *memory) premise.ImportSummary {
	return m.merge(from.bundle(premise.ExportOptions{}))
}

func (m *memory) lastSeq() uint64 { return must(m.Stats(m.t.Context())).AuditSeq }

// answers is what a store says of some ids.
func (m *memory) answers(ids ...string) map[string]string {
	answers := map[string]string{}
	for _, id := range ids {
		if view, err := m.Get(id); err != nil {
			answers[id] = string(premise.AsError(err).Code)
		} else {
			answers[id] = fmt.Sprint(view.Ref(), " ", view.Content)
		}
	}
	return answers
}

func (m *memory) agreesWith(other *memory, ids ...string) {
	m.t.Helper()
	got, want := m.answers(ids...), other.answers(ids...)
	for _, id := range ids {
		if got[id] != want[id] {
			m.t.Fatalf("%q is %q here, and %q there", id, got[id], want[id])
		}
	}
}

func TestMergeBringsEverythingOnce(t *testing.T) {
	eachPlacement(t, func(t *testing.T, b *memory) {
		a := openMemory(t, nil)
		a.put("fact")
		a.put("rule", "fact")
		a.reopen()
		a.put("gone")
		a.put("orphan", "gone")
		a.forget("gone")
		must(a.Scope("ann").Put(t.Context(), premise.Draft{ID: "hers", Content: "tea", Subject: "drink"}))
		bundle := a.bundle(premise.ExportOptions{})

		dry := must(b.Import(t.Context(), bytes.NewReader(bundle), premise.ImportOptions{DryRun: true}))
		if dry.Imported != 5 || dry.OpID != "" || b.lastSeq() != 0 {
			t.Fatalf("a dry run gave %+v, and left seq %d", dry, b.lastSeq())
		}
		if first := b.merge(bundle); first.Imported != 5 || first.OpID == "" || first.Bundle.Events != a.lastSeq() {
			t.Fatalf("%+v %+v", first, first.Bundle)
		}
		b.agreesWith(a, "fact", "rule", "gone", "orphan", "hers")
		must(b.Scope("ann").Get("hers"))
		_, err := b.Scope("bo").Get("hers")
		refused(t, premise.ErrNotFound, err)

		b.forget("fact")
		b.reopen()
		seq := b.lastSeq()
		if second := b.merge(bundle); second.Imported != 0 || second.OpID != "" || b.lastSeq() != seq {
			t.Fatalf("a second import gave %+v, and moved seq from %d to %d", second, seq, b.lastSeq())
		}
		b.expect(premise.Deleted, "fact")
		b.expect(premise.Stale, "rule")
		must(b.Scope("ann").Put(t.Context(), premise.Draft{Content: "coffee", Subject: "drink"}))
		a.pull(b)
		a.expect(premise.Superseded, "hers")
		a.expect(premise.Stale, "rule")
	})
}

func TestTextlessVersionsWaitForALaterBundle(t *testing.T) {
	a, b, c := openMemory(t, nil), openMemory(t, nil), openMemory(t, nil)
	a.put("fact")
	b.pull(a)
	a.rewrite("fact", "revised")
	a.put("rule", must(a.Get("fact")).Ref())
	textless := a.bundle(premise.ExportOptions{NoText: true})
	if summary := b.merge(textless); summary.Imported != 0 || summary.Bundle.Waiting != 2 {
		t.Fatalf("%+v %+v", summary, summary.Bundle)
	}
	b.expect(premise.Stale, "fact") // it is known to have been replaced
	b.expect(premise.NotFound, "rule")
	b.reopen()
	if summary := b.pull(a); summary.Imported != 2 || summary.Bundle.Waiting != 0 || summary.OpID == "" {
		t.Fatalf("%+v %+v", summary, summary.Bundle)
	}
	b.agreesWith(a, "fact", "rule")

	c.merge(b.bundle(premise.ExportOptions{NoText: true}))
	c.pull(b) // which has the texts only where they reached it
	c.agreesWith(a, "fact", "rule")
}

func TestNothingErasedComesBack(t *testing.T) {
	const here, there, scoped = "Hq7$dn2!Wv9z#Lk", "Tr5&bx8@Mp3y%Jc", "Sg4*ft6^Nu1e+Rd"
	a, b, late := openMemory(t, nil), openMemory(t, nil), openMemory(t, nil)
	must(a.Put(t.Context(), premise.Draft{ID: "here", Content: here}))
	must(a.Put(t.Context(), premise.Draft{ID: "there", Content: there}))
	a.put("derived", "there")
	b.pull(a)
	must(a.Scope("ann").Put(t.Context(), premise.Draft{ID: "hers", Content: scoped}))
	before := a.bundle(premise.ExportOptions{})
	b.reopen()
	if !anyFileHas(b.Dir(), here) || !anyFileHas(b.Dir(), there) {
		t.Fatal("the search does not find text that is there")
	}
	b.eraseOnly("here")
	must(b.EraseScope(t.Context(), "ann", premise.EraseOptions{Reason: "asked"}))
	a.rewrite("here", here+" again")
	a.eraseOnly("there")

	b.pull(a)
	late.pull(b) // erased versions come without their text
	for _, m := range []*memory{b, late} {
		m.merge(before)
		m.expect(premise.Erased, "here", "there", "hers")
		m.expect(premise.Stale, "derived")
		if anyFileHas(m.Dir(), here) || anyFileHas(m.Dir(), there) || anyFileHas(m.Dir(), scoped) || must(m.Stats(t.Context())).Waiting != 0 {
			t.Error("erased text is in a file, or a version still waits")
		}
	}
}

func TestHomeLanesAreBackedUpButNotMerged(t *testing.T) {
	const secret = "Vb6!rk3#Xe8q@Zt"
	a, b := openMemory(t, nil), openMemory(t, nil)
	must(a.PolicySet(t.Context(), []byte("[lanes.diary]\nhome = true\n"), premise.PolicyOptions{}))
	must(a.Put(t.Context(), premise.Draft{ID: "entry", Lane: "diary", Content: secret}))
	if summary := b.pull(a); !slices.Equal(summary.CreatedLanes, []string{"diary"}) || summary.Imported != 0 || anyFileHas(b.Dir(), secret) {
		t.Errorf("%+v, or the text came too", summary)
	}
	b.expect(premise.NotFound, "entry")
	r, _ := restored(t, a.bundle(premise.ExportOptions{}), "")
	r.agreesWith(a, "entry")
}

func TestAMergeIsNeverABulkRevocation(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	a.put("root")
	b.pull(a)
	must(b.Import(t.Context(), strings.NewReader(linesCiting("root", 1500)), premise.ImportOptions{}))
	a.forget("root")
	if summary := b.pull(a); summary.Invalidated != 1500 {
		t.Errorf("%+v", summary)
	}
}

func linesCiting(root string, count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, `{"id":"r%d","content":"Step %[1]d of the runbook says to check service %d first.","cites":[%q]}`+"\n", i, i*7919%1000, root)
	}
	return lines.String()
}

func TestBadBundlesAndCallersChangeNothing(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	a.put("fact")
	a.forget("fact")
	bundle := a.bundle(premise.ExportOptions{})
	flipped := bytes.Clone(bundle)
	flipped[len(flipped)/2] ^= 1
	for _, bad := range [][]byte{bundle[:10], bundle[:len(bundle)-1], flipped, append(bytes.Clone(bundle), '\n')} {
		_, err := b.Import(t.Context(), bytes.NewReader(bad), premise.ImportOptions{})
		refused(t, premise.ErrInvalid, err)
		if must(premise.VerifyBundle(t.Context(), bytes.NewReader(bad), premise.VerifyOptions{})).OK {
			t.Error("a bad bundle verifies")
		}
	}
	for _, caller := range []*premise.Store{b.As("agent"), b.Scope("ann")} {
		_, err := caller.Import(t.Context(), bytes.NewReader(bundle), premise.ImportOptions{})
		refused(t, premise.ErrDenied, err)
		_, err = caller.Export(t.Context(), io.Discard, premise.ExportOptions{})
		refused(t, premise.ErrDenied, err)
	}
	if b.lastSeq() != 0 {
		t.Error("something was logged")
	}
}

// stir makes a random change, and lets the store refuse it.
func (m *memory) stir(random *rand.Rand, ids []string) {
	ctx, id, text := m.t.Context(), ids[random.IntN(len(ids))], fmt.Sprint("text ", random.IntN(1000))
	store, cites := m.Store, []string{ids[random.IntN(len(ids))]}[:random.IntN(2)]
	if random.IntN(5) == 0 {
		store = store.Scope("ann")
	}
	source := fmt.Sprint("tool", random.IntN(6))
	var err error
	switch roll := random.IntN(100); {
	case roll < 35:
		subject := []string{"", "", "", "weather"}[random.IntN(4)]
		_, err = store.Put(ctx, premise.Draft{ID: id, Content: text, Cites: cites, Subject: subject, Source: source, Latest: true})
	case roll < 55:
		_, err = store.Update(ctx, id, premise.Revision{Content: &text, Cites: cites, Source: source, Latest: true})
	case roll < 63:
		_, err = store.Forget(ctx, id, premise.ForgetOptions{Reason: "r"})
	case roll < 73:
		_, err = store.Undelete(ctx, id, premise.UndeleteOptions{})
	case roll < 90:
		_, err = store.Readmit(ctx, id, premise.ReadmitOptions{Content: &text, Cites: cites, Latest: true})
	case roll < 95:
		_, err = store.Correct(ctx, id, premise.CorrectOptions{Text: text})
	case roll < 97:
		_, err = store.Revoke(ctx, premise.Revocation{Source: source, Reason: "r"})
	case roll < 99:
		_, err = store.Erase(ctx, id, premise.EraseOptions{Reason: "r", Cascade: new(false)})
	default:
		_, err = m.EraseScope(ctx, "ann", premise.EraseOptions{Reason: "r", Cascade: new(false)})
	}
	if errors.Is(err, premise.ErrUnavailable) || errors.Is(err, premise.ErrCorrupt) {
		m.t.Fatal(err)
	}
}

var mergeSeeds = flag.Int("merge-seeds", 4, "how many random histories to merge")

func TestStoresAgreeWhateverOrderBundlesComeIn(t *testing.T) {
	ids := strings.Split("abcdefghijklmnop", "")
	for seed := range *mergeSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			stores := []*memory{openMemory(t, nil), openMemory(t, nil), openMemory(t, &premise.Options{Placement: premise.Resolve})}
			var bundles [][]byte
			for range 150 {
				switch m, roll := stores[random.IntN(3)], random.IntN(100); {
				case roll < 10:
					bundles = append(bundles, m.bundle(premise.ExportOptions{NoText: roll < 3}))
				case roll < 25 && len(bundles) > 0:
					m.merge(bundles[random.IntN(len(bundles))])
				case roll == 99:
					m.reopen()
				default:
					m.stir(random, ids)
				}
			}
			// One round carries every fact, and a second the erasures that they led to.
			for range 2 {
				for _, pair := range [][2]int{{0, 1}, {0, 2}, {1, 0}, {2, 0}} {
					stores[pair[0]].pull(stores[pair[1]])
				}
			}
			fresh := openMemory(t, nil)
			if summary := fresh.pull(stores[1]); summary.Bundle.Waiting != 0 {
				t.Errorf("%d versions still wait", summary.Bundle.Waiting)
			}
			restored, _ := restored(t, stores[2].bundle(premise.ExportOptions{}), "")
			for _, m := range []*memory{stores[1], stores[2], fresh, restored} {
				m.agreesWith(stores[0], ids...)
			}
		})
	}
}

// BenchmarkMerge compares a merge with the import that made its records. Give
// their number as -benchtime 1000000x.
func BenchmarkMerge(b *testing.B) {
	timed := func(name string, run func()) float64 {
		runtime.GC()
		start := time.Now()
		run()
		b.ReportMetric(time.Since(start).Seconds(), name+"-s")
		return time.Since(start).Seconds()
	}
	lines := `{"id":"root","content":"root"}` + "\n" + linesCiting("root", b.N)
	var bundle bytes.Buffer
	store := must(premise.Open(b.TempDir(), nil))
	imported := timed("import", func() { must(store.Import(b.Context(), strings.NewReader(lines), premise.ImportOptions{})) })
	must(0, store.Close())
	store = must(premise.Open(store.Dir(), nil))
	timed("export", func() { must(store.Export(b.Context(), &bundle, premise.ExportOptions{})) })
	must(0, store.Close())

	store = must(premise.Open(b.TempDir(), nil))
	merged := timed("merge", func() { must(store.Import(b.Context(), bytes.NewReader(bundle.Bytes()), premise.ImportOptions{})) })
	must(0, store.Close())
	b.ReportMetric(merged/imported, "merge/import")
	b.ReportMetric(float64(bundle.Len())/float64(b.N), "B/record")
	timed("restore", func() { must(premise.Restore(b.Context(), b.TempDir(), &bundle, premise.RestoreOptions{})) })
}
