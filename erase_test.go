package premise_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/filescan"
)

func (m *memory) requireInFiles(want bool, texts ...string) {
	m.t.Helper()
	for _, text := range texts {
		if paths := must(filescan.Find(m.Dir(), text)); len(paths) > 0 != want {
			m.t.Fatalf("%q is in the files %q; want it in some: %v", text, paths, want)
		}
	}
}

var eraseAlone = premise.EraseOptions{Reason: "asked to", Cascade: new(false)}

func TestErasedTextIsInNoFile(t *testing.T) {
	secrets := []string{"first-secret", "second-secret", "subject-secret", "scope-secret", "property-secret"}
	for _, restarts := range []bool{false, true} {
		t.Run(fmt.Sprint("restarts=", restarts), func(t *testing.T) {
			m := openMemory(t, nil)
			var file strings.Builder
			for i := range 40_000 { // enough to be written as tables of their own
				fmt.Fprintf(&file, `{"id":"r%d","content":"filler %[1]d"}`+"\n", i)
				if i == 20_000 {
					file.WriteString(`{"id":"person","content":"first-secret","subject":"subject-secret","scope":"scope-secret","properties":["a:property-secret"]}` + "\n")
				}
			}
			must(m.Import(t.Context(), strings.NewReader(file.String()), premise.ImportOptions{}))
			if restarts {
				m.reopen()
			}
			must(m.Update(t.Context(), "person", premise.Revision{Content: new("second-secret")}))
			if restarts {
				m.reopen()
			}
			m.requireInFiles(true, secrets...)

			if erasure := must(m.Erase(t.Context(), "person", premise.EraseOptions{Reason: "asked to"})); erasure.Erased != 1 {
				t.Fatalf("erase = %+v", erasure)
			}
			for range 2 {
				m.requireInFiles(false, secrets...)
				m.requireInFiles(true, "filler 20000")
				m.expect(premise.Erased, "person")
				m.reopen()
			}
		})
	}
}

func TestEraseAsksAboutDerivedTextEvenWhenItIsDead(t *testing.T) {
	m := openMemory(t, nil)
	ctx := t.Context()
	m.put("source")
	m.put("quote", "source")
	m.put("requote", "quote")
	must(m.Update(ctx, "source", premise.Revision{Content: new("changed")}))
	must(m.Readmit(ctx, "quote", premise.ReadmitOptions{Content: new("independent"), Cites: []string{}}))
	must(m.Put(ctx, premise.Draft{ID: "later", Content: "about later", Cites: []string{"quote"}, Latest: true}))
	m.reopen()

	_, err := m.Erase(ctx, "source", premise.EraseOptions{Reason: "asked to"})
	if refusal := refused(t, premise.ErrInvalid, err); refusal.Count != 2 || refusal.Field != "cascade" {
		t.Fatalf("refusal = %+v", refusal)
	}
	m.expect(premise.Valid, "source")
	must(m.Erase(ctx, "source", eraseAlone))
	m.requireInFiles(true, "about quote", "about requote")

	erasure := must(m.Erase(ctx, "source", premise.EraseOptions{Reason: "asked to", Cascade: new(true)}))
	if erasure.Erased != 2 || erasure.Invalidated != 1 {
		t.Fatalf("erase = %+v", erasure)
	}
	m.expect(premise.Erased, "source", "quote", "requote")
	m.expect(premise.Stale, "later")
	m.requireInFiles(false, "about source", "about quote", "about requote")
	if again := must(m.Erase(ctx, "source", premise.EraseOptions{Reason: "asked to"})); again.OpID != "" {
		t.Fatalf("erasing again logged %+v", again)
	}
}

func TestEraseScopeTakesOnePersonAndLeavesTheScopeUsable(t *testing.T) {
	m := openMemory(t, nil)
	ctx := t.Context()
	person := m.Scope("scope-secret")
	for i := range 30 {
		must(person.Put(ctx, premise.Draft{ID: fmt.Sprint("p", i), Content: "person-secret", Subject: fmt.Sprint("subject-secret", i)}))
		must(m.Scope("other").Put(ctx, premise.Draft{ID: fmt.Sprint("o", i), Content: "kept"}))
	}
	m.put("report", "p0")
	m.reopen()
	_, err := m.As("agent").EraseScope(ctx, "scope-secret", eraseAlone)
	refused(t, premise.ErrDenied, err)
	_, err = m.EraseScope(ctx, "", eraseAlone)
	refused(t, premise.ErrInvalid, err)

	if erasure := must(m.EraseScope(ctx, "scope-secret", eraseAlone)); erasure.Erased != 30 || erasure.Invalidated != 1 {
		t.Fatalf("erase = %+v", erasure)
	}
	m.requireInFiles(false, "scope-secret", "person-secret", "subject-secret")
	m.expect(premise.Valid, "o0", "o29")
	must(m.Scope("scope-secret").Put(ctx, premise.Draft{ID: "back", Content: "again", Subject: "subject-secret0"}))
	m.reopen()
	m.expect(premise.Valid, "back")
	m.expect(premise.Erased, "p0", "p29")

	for _, id := range []string{"late", "later"} { // the second is written when the catalog exists
		must(m.Scope("other").Put(ctx, premise.Draft{ID: id, Content: "new"}))
		m.forget(id)
		must(m.EraseScope(ctx, "other", eraseAlone))
		m.expect(premise.Erased, id, "o0")
	}
	m.expect(premise.Valid, "back")
}

func TestWritesGoOnBesideErasures(t *testing.T) {
	m := openMemory(t, nil)
	var erasers sync.WaitGroup
	for eraser := range 4 {
		erasers.Go(func() {
			for i := range 5 {
				id := fmt.Sprintf("gone-%d-%d", eraser, i)
				must(m.Put(t.Context(), premise.Draft{ID: id, Content: "passing-secret"}))
				m.put("kept-" + id)
				must(m.Erase(t.Context(), id, eraseAlone))
			}
		})
	}
	erasers.Wait()
	m.reopen()
	m.requireInFiles(false, "passing-secret")
	if records := must(m.Stats(t.Context())).Records; records[premise.Valid] != 20 || records[premise.Erased] != 20 {
		t.Fatalf("stats = %v", records)
	}
}
