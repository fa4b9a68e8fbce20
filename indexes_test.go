package premise_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/premise/premise"
)

// importSpread stores r0, r1 and so on, in the scopes s0 to s9 in turn. Each cites hub.
func (m *memory) importSpread(t *testing.T, records int) {
	var lines strings.Builder
	for i := range records {
		fmt.Fprintf(&lines, `{"id": "r%d", "content": "x", "scope": "s%d", "source": "tool%d", "cites": ["hub"]}`+"\n", i, i%10, i%1000)
	}
	m.put("hub")
	must(m.Import(t.Context(), strings.NewReader(lines.String()), premise.ImportOptions{}))
}

func listedIDs(t *testing.T, store *premise.Store, opts premise.ListOptions) (ids []string) {
	for {
		page := must(store.List(t.Context(), opts))
		for _, record := range page.Records {
			ids = append(ids, record.ID)
		}
		if opts.Cursor = page.Next; page.Next == "" {
			return ids
		}
	}
}

func TestListsFindRecordsFarApart(t *testing.T) {
	m := openMemory(t, nil)
	m.importSpread(t, 20_000)
	forgotten := []string{"r0", "r2046", "r2047", "r2048", "r18430", "r18431", "r19999"}
	for _, id := range forgotten {
		m.forget(id)
	}
	then := premise.AtSeq(must(m.Stats(t.Context())).AuditSeq)
	expect := func(store *premise.Store, opts premise.ListOptions, want ...string) {
		t.Helper()
		if opts.Limit = 2; !slices.Equal(listedIDs(t, store, opts), want) {
			t.Errorf("%+v: got %v, want %v", opts, listedIDs(t, store, opts), want)
		}
	}
	expect(m.Store, premise.ListOptions{State: premise.Deleted}, forgotten...)
	for _, id := range forgotten[1:5] {
		must(m.Undelete(t.Context(), id, premise.UndeleteOptions{}))
	}
	m.forget("r9000")
	m.put("later")
	m.forget("hub")
	for range 2 {
		expect(m.Store, premise.ListOptions{State: premise.Deleted, AsOf: then}, forgotten...)
		expect(m.Scope("s0"), premise.ListOptions{State: premise.Deleted, AsOf: then}, "r0", "r18430")
		expect(m.Store, premise.ListOptions{State: premise.Stale, AsOf: then})
		if valid := listedIDs(t, m.Scope("s0"), premise.ListOptions{AsOf: then, Limit: 700}); len(valid) != 1+2000-2 || !slices.Contains(valid, "r9000") {
			t.Errorf("%d were valid", len(valid))
		}
		m.reopen()
	}
}

func TestARolledBackBatchLeavesNoTraceInTheIndexes(t *testing.T) {
	m := openMemory(t, nil)
	m.put("a")
	m.put("b")
	m.put("of a", "a")
	must(m.Put(t.Context(), premise.Draft{ID: "of b", Content: "x", Cites: []string{"b"}, Source: "crawler"}))
	forget := m.forget("a")
	abandoned := errors.New("abandoned")
	_, err := m.Batch(t.Context(), premise.BatchOptions{}, func(tx *premise.Store) error {
		must(tx.Put(t.Context(), premise.Draft{ID: "new", Content: "x", Cites: []string{"b"}, Source: "other"}))
		must(tx.Update(t.Context(), "of b", premise.Revision{Content: new("y"), Source: "person"}))
		must(tx.Forget(t.Context(), "b", premise.ForgetOptions{Reason: "test"}))
		must(tx.Undelete(t.Context(), "a", premise.UndeleteOptions{}))
		for _, want := range []int{1, 0} {
			if got := must(tx.ReadmitOp(t.Context(), forget.OpID, premise.ReadmitOpOptions{})); got.Readmitted != want {
				t.Errorf("got %+v, want %d", got, want)
			}
		}
		if got := must(tx.Revoke(t.Context(), premise.Revocation{Source: "other", Reason: "test"})); got.Revoked != 1 {
			t.Errorf("revoked %d in the batch", got.Revoked)
		}
		return abandoned
	})
	if !errors.Is(err, abandoned) {
		t.Fatal(err)
	}
	if causes := must(m.StaleCauses(t.Context(), premise.CauseOptions{})).Causes; len(causes) != 1 || causes[0].Cause.OpID != forget.OpID || causes[0].Count != 1 {
		t.Errorf("causes: %+v", causes)
	}
	for source, want := range map[string]int{"other": 0, "person": 0, "crawler": 1} {
		if got := must(m.Revoke(t.Context(), premise.Revocation{Source: source, Reason: "test"})); got.Revoked != want || got.OpID == "" {
			t.Errorf("%s: %+v", source, got)
		}
	}
}

func TestCausesFollowRepairs(t *testing.T) {
	m := openMemory(t, nil)
	expect := func(want string) {
		t.Helper()
		got := ""
		for opts := (premise.CauseOptions{Limit: 1}); got == "" || opts.Cursor != ""; {
			page := must(m.StaleCauses(t.Context(), opts))
			got, opts.Cursor = got+fmt.Sprint(page.Causes[0].Cause.ID, page.Causes[0].Count), page.Next
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for root, dependents := range []int{3, 2, 2} {
		id := string(rune('a' + root))
		m.put(id)
		for i := range dependents {
			m.put(fmt.Sprint(id, i), id)
		}
		m.forget(id)
	}
	expect("a3c2b2")
	m.forget("a0")
	must(m.Readmit(t.Context(), "a1", premise.ReadmitOptions{Cites: []string{}}))
	expect("c2b2a1")
	m.forget("a2")
	m.forget("c0")
	expect("b2c1")
}

func TestRevokeAndEraseScopeFindAllAmongMany(t *testing.T) {
	m := openMemory(t, nil)
	m.importSpread(t, 9000)
	if got := must(m.Revoke(t.Context(), premise.Revocation{Source: "tool191", Reason: "test"})); got.Revoked != 9 {
		t.Errorf("revoked %d", got.Revoked)
	}
	m.expect(premise.Revoked, "r191", "r8191")
	if got := must(m.Scope("s3").Revoke(t.Context(), premise.Revocation{Source: "tool192", Reason: "test"})); got.Revoked != 0 {
		t.Errorf("revoked %d of another scope", got.Revoked)
	}
	if got := must(m.EraseScope(t.Context(), "s2", premise.EraseOptions{Reason: "test"})); got.Erased != 900 {
		t.Errorf("erased %d", got.Erased)
	}
}

func TestNearbyCountsAHubOnlyWhenAskedAboutIt(t *testing.T) {
	m := openMemory(t, nil)
	m.importSpread(t, 1500)
	for range 2 {
		for id, want := range map[string]premise.Neighbour{"hub": {Dependents: 1500}, "r7": {Dependents: 1000, Partial: true}} {
			nodes := must(m.Nearby(t.Context(), id, premise.NearbyOptions{})).Nodes
			if hub := nodes[slices.IndexFunc(nodes, func(n premise.Neighbour) bool { return n.ID == "hub" })]; hub.Dependents != want.Dependents || hub.Partial != want.Partial {
				t.Errorf("from %s: %+v", id, hub)
			}
		}
		m.forget("hub")
		m.reopen()
	}
}

func TestEffectListsFollowChanges(t *testing.T) {
	m := openMemory(t, nil)
	session := must(m.SessionOpen(t.Context(), premise.SessionOptions{})).Session
	begin := func(store *premise.Store, key string) string {
		return must(store.EffectBegin(t.Context(), premise.Intent{Session: session, Key: key, Target: key, Environment: "test", Payload: []byte("x")})).OpID
	}
	expect := func(store *premise.Store, q premise.EffectListOptions, want ...string) {
		t.Helper()
		var got []string
		for q.Limit = 1; ; {
			page := must(store.EffectList(t.Context(), q))
			for _, e := range page.Effects {
				got = append(got, e.OpID)
			}
			if q.Cursor = page.Next; q.Cursor == "" {
				break
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", q, got, want)
		}
	}
	first, shared := begin(m.Scope("a"), "pay"), begin(m.Store, "deploy")
	expect(m.Store, premise.EffectListOptions{State: premise.RolledBack})
	other, last := begin(m.Scope("b"), "pay"), begin(m.Scope("a"), "mail")
	must(m.EffectFinish(t.Context(), other, 1, premise.Outcome{State: premise.RolledBack}))
	expect(m.Store, premise.EffectListOptions{State: premise.RolledBack}, other)
	expect(m.Store, premise.EffectListOptions{Key: "pay"}, first, other)
	expect(m.Store, premise.EffectListOptions{Session: session}, first, shared, other, last)
	expect(m.Scope("a"), premise.EffectListOptions{}, first, shared, last)
	must(m.EraseScope(t.Context(), "b", premise.EraseOptions{Reason: "test"}))
	expect(m.Store, premise.EffectListOptions{Key: "pay"}, first)
}

func TestAnIDThatMovedIsCountedWhereItIsAndListedWhereItWas(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	must(a.Put(t.Context(), premise.Draft{ID: "tea", Content: "green", Scope: "ann"}))
	must(b.Put(t.Context(), premise.Draft{ID: "tea", Content: "black", Scope: "bo", Lane: "preferences"}))
	valid := func(scope string) int { return must(a.Scope(scope).Stats(t.Context())).Records[premise.Valid] }
	then := premise.ListOptions{AsOf: premise.AtSeq(a.lastSeq()), Lane: "facts"}
	if valid("ann") != 1 {
		t.Fatalf("ann has %d", valid("ann"))
	}
	a.pull(b)
	for range 2 {
		if valid("ann") != 0 || valid("bo") != 1 {
			t.Errorf("ann has %d, and bo %d", valid("ann"), valid("bo"))
		}
		if got := listedIDs(t, a.Scope("ann"), then); !slices.Equal(got, []string{"tea"}) {
			t.Errorf("ann had %v", got)
		}
		a.reopen()
	}
}

func TestScoresTellNothingOfHiddenRecords(t *testing.T) {
	m := openMemory(t, nil)
	must(m.PolicySet(t.Context(), []byte("[profiles.clerk]\nread = [\"facts\"]\n"), premise.PolicyOptions{}))
	must(m.Put(t.Context(), premise.Draft{Content: "asthma", Scope: "ann"}))
	score := func(s *premise.Store) float64 {
		return must(s.Search(t.Context(), "asthma", premise.SearchOptions{})).Hits[0].Score
	}
	want := score(m.Store)
	must(m.Put(t.Context(), premise.Draft{Content: "has asthma and hay fever", Scope: "bo", Lane: "preferences"}))
	for _, caller := range []*premise.Store{m.Scope("ann"), m.As("clerk")} {
		if got := score(caller); got != want {
			t.Errorf("for %+v the score went from %v to %v", caller.Caller(), want, got)
		}
	}
}
