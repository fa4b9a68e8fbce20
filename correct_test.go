package premise_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/premise/premise"
)

func TestCorrectionsArePinnedAndRetracted(t *testing.T) {
	eachPlacement(t, func(t *testing.T, m *memory) {
		correct := func(opts premise.CorrectOptions) premise.CorrectionChange {
			return must(m.Correct(t.Context(), "fact", opts))
		}
		m.put("base")
		m.put("fact", "base")
		m.put("plan", "fact")
		first := correct(premise.CorrectOptions{Text: "it never was"})
		if again := correct(premise.CorrectOptions{Text: "it never was"}); first.Invalidated != 1 || again.OpID != "" || *again.Correction != *first.Correction {
			t.Fatalf("first %+v, repeat %+v", first, again)
		}
		second := correct(premise.CorrectOptions{Text: "nor this"})
		m.reopen()
		_, err := m.Get("fact")
		if got := refused(t, premise.ErrCorrected, err).Correction; *got != *first.Correction {
			t.Fatalf("the refusal has %+v, want %+v", got, first.Correction)
		}
		correct(premise.CorrectOptions{Retract: first.Correction.ID})
		m.expect(premise.Corrected, "fact")
		if last := correct(premise.CorrectOptions{Retract: second.Correction.ID}); last.Record.State != premise.Valid || last.Record.Version != 2 {
			t.Fatalf("retracting the last gave %+v", last.Record)
		}
		m.expect(premise.Stale, "plan")
		if again := correct(premise.CorrectOptions{Retract: second.Correction.ID}); again.OpID != "" {
			t.Fatal("a repeated retraction was logged")
		}

		third := correct(premise.CorrectOptions{Text: "wrong after all"})
		m.forget("base")
		correct(premise.CorrectOptions{Retract: third.Correction.ID})
		m.expect(premise.Stale, "fact")

		_, err = m.Correct(t.Context(), "plan", premise.CorrectOptions{Retract: third.Correction.ID})
		refused(t, premise.ErrNotFound, err)
		for _, bad := range []premise.CorrectOptions{{}, {Text: " "}, {Text: "x", Retract: third.Correction.ID}} {
			_, err = m.Correct(t.Context(), "fact", bad)
			refused(t, premise.ErrInvalid, err)
		}
	})
}

func (m *memory) edit(edit premise.PropertyEdit, ids ...string) premise.Change {
	edit.IDs = ids
	return must(m.Property(m.t.Context(), edit))
}

func TestOnlyCitationsCarryAForget(t *testing.T) {
	eachPlacement(t, func(t *testing.T, m *memory) {
		m.put("a")
		m.put("b")
		m.edit(premise.PropertyEdit{Action: premise.AddProperty, Properties: []string{"team:ops"}}, "a", "b")
		m.edit(premise.PropertyEdit{Action: premise.Group, Group: "runbook"}, "a", "b")
		m.edit(premise.PropertyEdit{Action: premise.Connect, Other: "b"}, "a")
		if change := m.forget("a"); change.Invalidated != 0 {
			t.Fatalf("invalidated %d", change.Invalidated)
		}
		m.reopen()
		b := must(m.Get("b")).Record()
		if got := fmt.Sprint(b.Version, b.Properties, b.Groups, b.Connections); got != "1 [team:ops] [runbook] [a]" {
			t.Fatal(got)
		}
	})
}

func TestPropertiesToggleWhileTheClockStandsStill(t *testing.T) {
	now := time.Now()
	m := openMemory(t, &premise.Options{Clock: func() time.Time { return now }})
	m.put("a")
	for _, action := range []premise.PropertyAction{premise.AddProperty, premise.RemoveProperty, premise.AddProperty} {
		edit := premise.PropertyEdit{Action: action, Properties: []string{"k:v"}}
		change, again := m.edit(edit, "a"), m.edit(edit, "a")
		if change.OpID == "" || again.OpID != "" || slices.Contains(change.Record.Properties, "k:v") != (action == premise.AddProperty) {
			t.Fatalf("%s gave %+v, then %+v", action, change.Record, again)
		}
	}
}

func TestAConnectionNeedsBothEnds(t *testing.T) {
	m := openMemory(t, nil)
	m.put("shared")
	must(m.Put(t.Context(), premise.Draft{ID: "own", Content: "x", Scope: "ann"}))
	connect := premise.PropertyEdit{Action: premise.Connect, IDs: []string{"own"}, Other: "shared"}
	_, err := m.Scope("ann").Property(t.Context(), connect)
	refused(t, premise.ErrDenied, err)

	full := premise.Draft{ID: "full", Content: "x"}
	for i := range premise.MaxProperties {
		full.Properties = append(full.Properties, fmt.Sprint("n:", i))
	}
	must(m.Put(t.Context(), full))
	connect.Other = "full"
	_, err = m.Property(t.Context(), connect)
	refused(t, premise.ErrTooLarge, err)
	if got := must(m.Get("own")).Record().Connections; got != nil {
		t.Fatalf("a refused connection left %q", got)
	}

	m.edit(premise.PropertyEdit{Action: premise.Connect, Other: "shared"}, "own")
	if got := must(m.Scope("bo").Get("shared")).Record().Connections; !slices.Equal(got, []string{premise.Hidden}) {
		t.Fatalf("another scope sees %q", got)
	}
	m.edit(premise.PropertyEdit{Action: premise.Disconnect, Other: "own"}, "shared")
	if got := must(m.Get("own")).Record().Connections; got != nil {
		t.Fatalf("still connected to %q", got)
	}
}

func TestRemovingTheLastAdjustmentReadmits(t *testing.T) {
	m := openMemory(t, nil)
	m.put("old")
	for _, id := range []string{"new", "newer"} {
		must(m.Put(t.Context(), premise.Draft{ID: id, Content: id, Adjusts: []string{"old"}}))
	}
	m.edit(premise.PropertyEdit{Action: premise.Unadjust, Other: "new"}, "old")
	m.expect(premise.Superseded, "old")
	m.edit(premise.PropertyEdit{Action: premise.Unadjust, Other: "old"}, "newer")
	m.expect(premise.Valid, "old", "new", "newer")
	if again := m.edit(premise.PropertyEdit{Action: premise.Unadjust, Other: "old"}, "newer"); again.OpID != "" {
		t.Fatal("a repeat was logged")
	}
}
