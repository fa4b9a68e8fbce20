package premise_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/premise/premise"
)

func TestNearbyPagesAHubWhateverItsDependentsStates(t *testing.T) {
	m := openMemory(t, nil)
	m.put("hub")
	for i := range 20 {
		m.put(fmt.Sprint("d", i), "hub")
	}
	must(m.Update(t.Context(), "d0", premise.Revision{Cites: []string{}}))
	m.forget("d1")
	check := func() {
		t.Helper()
		cites := map[string]bool{}
		for cursor, pages := "", 0; pages == 0 || cursor != ""; pages++ {
			near := must(m.Nearby(t.Context(), "hub", premise.NearbyOptions{Cursor: cursor}))
			if cursor = near.Next; near.Nodes[0].Dependents != 19 || len(near.Nodes) > 7 {
				t.Fatalf("page %d: %+v", pages, near.Nodes)
			}
			for _, edge := range near.Edges {
				cites[edge.From] = true
			}
		}
		if len(cites) != 19 || cites["d0"] {
			t.Errorf("cited by %v", cites)
		}
	}
	check()
	m.forget("hub")
	check()
	m.reopen()
	check()
	if near := must(m.Nearby(t.Context(), "hub", premise.NearbyOptions{})); near.Record.Content != "" || near.Nodes[0].Excerpt != "" {
		t.Errorf("a forgotten record has content: %+v", near)
	}
}

func TestNearbyShortensALongPath(t *testing.T) {
	m := openMemory(t, nil)
	m.put("0")
	for i := range 19 {
		m.put(fmt.Sprint(i+1), fmt.Sprint(i))
	}
	m.forget("0")
	near := must(m.Nearby(t.Context(), "19", premise.NearbyOptions{}))
	if !slices.Equal(near.Explanation.Path, []string{"19", "18", "17", "2", "1", "0"}) || near.Skipped != 14 || len(near.Nodes) != 6 {
		t.Errorf("%+v", near)
	}
}

func TestNearbyAndCausesKeepToTheCallersScope(t *testing.T) {
	m := openMemory(t, nil)
	m.put("shared")
	m.put("other")
	m.put("of other", "other")
	for _, id := range []string{"a1", "b1", "b2"} {
		must(m.Scope(id[:1]).Put(t.Context(), premise.Draft{ID: id, Content: id, Cites: []string{"shared"}}))
	}
	large, small := m.forget("shared"), m.forget("other")

	if near := must(m.Scope("a").Nearby(t.Context(), "shared", premise.NearbyOptions{})); len(near.Nodes) != 2 || near.Nodes[0].Dependents != 1 {
		t.Errorf("scope a sees %+v", near.Nodes)
	}
	_, err := m.Scope("a").Nearby(t.Context(), "b1", premise.NearbyOptions{})
	refused(t, premise.ErrNotFound, err)

	expect := func(store *premise.Store, opts premise.CauseOptions, id string, count int) string {
		t.Helper()
		page := must(store.StaleCauses(t.Context(), opts))
		if len(page.Causes) != 1 || page.Causes[0].Cause.ID != id || page.Causes[0].Count != count {
			t.Errorf("%+v: got %+v, want %d by %s", opts, page, count, id)
		}
		return page.Next
	}
	next := expect(m.Store, premise.CauseOptions{Limit: 1}, "shared", 3)
	expect(m.Store, premise.CauseOptions{Cursor: next}, "other", 1)
	expect(m.Store, premise.CauseOptions{OpID: small.OpID}, "other", 1)
	expect(m.Scope("a"), premise.CauseOptions{OpID: large.OpID}, "shared", 1)
	must(m.Readmit(t.Context(), "b1", premise.ReadmitOptions{Cites: []string{}}))
	expect(m.Store, premise.CauseOptions{OpID: large.OpID}, "shared", 2)
}

func TestNearbyDoesNotTakeAHiddenStepForARecordOfThatName(t *testing.T) {
	m := openMemory(t, nil)
	m.put(premise.Hidden)
	must(m.Put(t.Context(), premise.Draft{ID: "his", Content: "x", Scope: "bo"}))
	m.put("shared", "his")
	m.forget("his")
	near := must(m.Scope("ann").Nearby(t.Context(), "shared", premise.NearbyOptions{}))
	if !slices.Equal(near.Explanation.Path, []string{"shared", premise.Hidden}) || len(near.Nodes) != 1 {
		t.Errorf("%+v", near)
	}
}
