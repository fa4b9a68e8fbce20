package premise_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/premise/premise"
)

func TestForgettingOnePremiseSurvivesARestart(t *testing.T) {
	eachPlacement(t, func(t *testing.T, m *memory) {
		m.put("a")
		m.put("b")
		m.put("summary", "a", "b")
		if change := m.forget("a"); change.Invalidated != 1 || !slices.Equal(change.Sample, []string{"summary"}) {
			t.Fatalf("forget = %+v", change)
		}
		for range 2 {
			m.expect(premise.Deleted, "a")
			m.expect(premise.Valid, "b")
			m.expect(premise.Stale, "summary")
			m.reopen()
		}
	})
}

func TestExplainWalksBackToTheForgottenDocument(t *testing.T) {
	eachPlacement(t, func(t *testing.T, m *memory) {
		m.put("document")
		m.put("answer", "document")
		m.put("lesson", "answer")
		m.put("later", "lesson")
		forget := m.forget("document")
		for range 2 {
			m.expect(premise.Stale, "answer", "lesson", "later")
			e := must(m.Explain(t.Context(), "later"))
			if !slices.Equal(e.Path, []string{"later", "lesson", "answer", "document"}) || e.Content != "about later" ||
				e.Cause.ID != "document" || e.Cause.OpID != forget.OpID || e.Cause.EventType != "sr_deleted" {
				t.Fatalf("explain = %+v, cause %+v", e, e.Cause)
			}
			m.reopen()
		}
	})
}

func TestUndeleteAndOneReadmitUndoAForget(t *testing.T) {
	eachPlacement(t, func(t *testing.T, m *memory) {
		m.put("fact")
		m.put("middle", "fact")
		m.put("top", "middle", "fact")
		forget := m.forget("fact")
		m.reopen()
		must(m.Undelete(t.Context(), "fact", premise.UndeleteOptions{}))
		m.expect(premise.Stale, "middle", "top")
		if r := must(m.ReadmitOp(t.Context(), forget.OpID, premise.ReadmitOpOptions{})); r.Readmitted != 2 || r.Remaining != 0 {
			t.Fatalf("readmit = %+v", r)
		}
		m.expect(premise.Valid, "fact", "middle", "top")
		if hits := must(m.Search(t.Context(), "top", premise.SearchOptions{})).Hits; len(hits) != 1 || hits[0].Record.Version != 2 {
			t.Fatalf("search = %+v", hits)
		}
	})
}

func TestASecondOpenNamesTheOwner(t *testing.T) {
	m := openMemory(t, nil)
	_, err := premise.Open(m.Dir(), nil)
	if !errors.Is(err, premise.ErrLocked) || !errors.Is(err, premise.ErrUnavailable) {
		t.Fatalf("second open: %v", err)
	}
}

func TestAClosedStoreServesNothing(t *testing.T) {
	m := openMemory(t, nil)
	m.put("a")
	closed := m.Store
	m.reopen()
	m.forget("a")
	if _, err := closed.Get("a"); !errors.Is(err, premise.ErrUnavailable) {
		t.Fatalf("get on a closed store: %v", err)
	}
}

func TestGetAllocatesNothing(t *testing.T) {
	eachPlacement(t, func(t *testing.T, m *memory) {
		m.put("valid")
		m.put("deleted")
		m.put("stale", "deleted")
		m.forget("deleted")
		for _, store := range []*premise.Store{m.Store, m.As("agent").Scope("ada")} {
			for _, id := range []string{"valid", "deleted", "stale", "unknown"} {
				if allocs := testing.AllocsPerRun(100, func() { _, _ = store.Get(id) }); allocs != 0 {
					t.Errorf("Get(%q) as %v allocates %v times", id, store.Caller(), allocs)
				}
			}
		}
	})
}
