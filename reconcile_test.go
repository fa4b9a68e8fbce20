package premise_test

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/premise/premise"
)

// putWithAGap writes fact ← plan ← step and fact ← note, and hides from the
// reverse index that plan cites fact.
func (m *memory) putWithAGap() {
	m.put("fact")
	m.put("other")
	m.put("plan", "fact", "other")
	m.put("step", "plan")
	m.put("note", "fact")
	if err := m.DropEdges(m.t.Context(), "plan"); err != nil {
		m.t.Fatal(err)
	}
}

// expectRepaired checks that what the cascade missed is stale, logged and explained.
func (m *memory) expectRepaired(forget premise.Change) {
	m.t.Helper()
	ctx := m.t.Context()
	m.expect(premise.Stale, "plan", "step", "note")
	m.expect(premise.Valid, "other")
	if why := must(m.Explain(ctx, "step")); !slices.Equal(why.Path, []string{"step", "plan", "fact"}) || why.Cause.OpID != forget.OpID {
		m.t.Errorf("explained by %q and %+v", why.Path, why.Cause)
	}
	if logged := must(m.Feed(ctx, premise.FeedOptions{EventFilter: premise.EventFilter{Type: "sr_invalidated"}})).Events; len(logged) != 3 {
		m.t.Errorf("logged %+v, want one event for each stale record", logged)
	}
	if stats := must(m.Stats(ctx)); stats.Records[premise.Stale] != 3 {
		m.t.Errorf("stats has %v", stats.Records)
	}
}

func TestResolveRefusesWhatACascadeMissed(t *testing.T) {
	m := openMemory(t, &premise.Options{Placement: premise.Resolve})
	ctx := t.Context()
	m.putWithAGap()
	m.expect(premise.Valid, "step") // so that the resolver has an answer to forget
	forget := m.forget("fact")
	if forget.Invalidated != 1 {
		t.Fatalf("the cascade took %d records, so there was no gap", forget.Invalidated)
	}
	m.expect(premise.Stale, "plan", "step")
	if listed := must(m.List(ctx, premise.ListOptions{})).Records; len(listed) != 1 {
		t.Errorf("list serves %+v", listed)
	}
	if hits := must(m.Search(ctx, "plan step", premise.SearchOptions{})).Hits; len(hits) != 0 {
		t.Errorf("search serves %+v", hits)
	}
	_, err := m.Put(ctx, premise.Draft{Content: "more", Cites: []string{"step"}})
	refused(t, premise.ErrStalePremise, err)
	m.expectRepaired(forget)
}

func TestVerifyRepairsWhatACascadeMissed(t *testing.T) {
	eachPlacement(t, func(t *testing.T, m *memory) {
		m.putWithAGap()
		forget := m.forget("fact")
		if v := must(m.Verify(t.Context(), premise.VerifyOptions{})); v.OK || !strings.Contains(v.Problems[0], "missed 2 records") {
			t.Fatalf("verify gave %+v", v)
		}
		m.expectRepaired(forget)
		m.reopen()
		m.expectRepaired(forget)
		must(m.Undelete(t.Context(), "fact", premise.UndeleteOptions{}))
		must(m.ReadmitOp(t.Context(), forget.OpID, premise.ReadmitOpOptions{}))
		m.expect(premise.Valid, "plan", "step", "note")
	})
}

func TestVerifyRepairsAGapBeforeItMatters(t *testing.T) {
	eachPlacement(t, func(t *testing.T, m *memory) {
		m.putWithAGap()
		if v := must(m.Verify(t.Context(), premise.VerifyOptions{})); v.OK || !strings.Contains(v.Problems[0], "lacked 2 edges") {
			t.Fatalf("verify gave %+v", v)
		}
		m.expect(premise.Valid, "plan", "step")
		m.expectRepaired(m.forget("fact"))
	})
}

// A reopen rebuilds the reverse index, but must not leave a missed record valid.
func TestAMissedRecordIsNotServedAfterAReopen(t *testing.T) {
	m := openMemory(t, &premise.Options{Placement: premise.Resolve})
	m.putWithAGap()
	forget := m.forget("fact")
	m.reopen()
	m.expectRepaired(forget)
}

// Content that comes back is a new version, so it must not hide the gap.
func TestUndeletingAPremiseDoesNotReviveAMissedRecord(t *testing.T) {
	m := openMemory(t, &premise.Options{Placement: premise.Resolve})
	m.putWithAGap()
	forget := m.forget("fact")
	must(m.Undelete(t.Context(), "fact", premise.UndeleteOptions{}))
	m.expectRepaired(forget)
}

// logLines passes on each line that is logged.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestTheReconcilerRepairsInTheBackground(t *testing.T) {
	logged := make(logLines, 100)
	opts := &premise.Options{Logger: slog.New(slog.NewTextHandler(logged, nil))}
	m := &memory{must(premise.OpenReconciling(t.TempDir(), opts, 5*time.Millisecond)), t, opts}
	defer m.Close()
	m.putWithAGap()
	forget := m.forget("fact")
	select {
	case line := <-logged:
		if !strings.Contains(line, "repaired the reverse index") {
			t.Fatal("logged", line)
		}
	case <-time.After(time.Minute):
		t.Fatal("the reconciler never reported the gap")
	}
	m.expectRepaired(forget)
}
