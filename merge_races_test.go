package premise_test

import (
	"slices"
	"testing"

	"github.com/premise/premise"
)

func (m *memory) putAtHome(id string, cites ...string) {
	must(m.PolicySet(m.t.Context(), []byte("[lanes.diary]\nhome = true\n"), premise.PolicyOptions{}))
	must(m.Put(m.t.Context(), premise.Draft{ID: id, Lane: "diary", Content: "dear diary", Cites: cites}))
}

func TestAnErasureAtHomeSparesAnotherEnginesRecord(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	a.putAtHome("note")
	a.eraseOnly("note")
	b.pull(a)
	b.put("note")
	a.merge(b.bundle(premise.ExportOptions{NoText: true}))
	a.expect(premise.Erased, "note")
	a.pull(b)
	a.reopen()
	a.expect(premise.Valid, "note")
	a.agreesWith(b, "note")
}

func TestAnErasureAtHomeSparesAVersionThatWaits(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	a.putAtHome("note")
	b.put("note")
	a.merge(b.bundle(premise.ExportOptions{NoText: true}))
	a.eraseOnly("note")
	b.pull(a)
	a.pull(b)
	a.requireInFiles(false, "dear diary")
	a.expect(premise.Valid, "note")
	a.agreesWith(b, "note")
}

func TestACascadeAtHomeIsFiledInItsOwnLane(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	a.put("fact")
	a.putAtHome("note", "fact")
	a.forget("fact")
	b.put("note")
	b.pull(a)
	for lane, want := range map[string]int{"diary": 1, "facts": 0} {
		if got := allEvents(t, b.Store, premise.EventOptions{EventFilter: premise.EventFilter{Type: "sr_invalidated", Lane: lane}}); len(got) != want {
			t.Errorf("lane %s has %+v", lane, got)
		}
	}
}

func TestALateTextCompletesANoteOrAnEffect(t *testing.T) {
	ctx, a, b, c := t.Context(), openMemory(t, nil), openMemory(t, nil), openMemory(t, nil)
	a.put("fact")
	a.put("error")
	must(a.Property(ctx, premise.PropertyEdit{Action: premise.AddProperty, IDs: []string{"fact"}, Properties: []string{"team:ops"}}))
	must(a.Correct(ctx, "error", premise.CorrectOptions{Text: "it was Tuesday"}))
	session := must(a.SessionOpen(ctx, premise.SessionOptions{})).Session
	begun := must(a.EffectBegin(ctx, premise.Intent{Session: session, Key: "refund", Target: "order-42", Environment: "prod"}))
	textless := a.bundle(premise.ExportOptions{NoText: true})
	b.merge(textless)
	b.reopen()
	b.pull(a)
	c.merge(textless)
	c.pull(b) // which has the texts only where they reached it

	for _, m := range []*memory{b, c} {
		for _, at := range []premise.Moment{{}, premise.AtSeq(m.lastSeq())} {
			if got := must(m.Lookup(ctx, premise.Selector{ID: "fact", AsOf: at})).Properties; !slices.Equal(got, []string{"team:ops"}) {
				t.Errorf("as of %q the properties are %q", at, got)
			}
			_, err := m.Lookup(ctx, premise.Selector{ID: "error", AsOf: at})
			if got := refused(t, premise.ErrCorrected, err).Correction; got.Text != "it was Tuesday" {
				t.Errorf("as of %q the correction is %+v", at, got)
			}
		}
		if got := must(m.EffectGet(ctx, begun.OpID)); got.Target != "order-42" {
			t.Errorf("the effect is %+v", got)
		}
	}
}

func TestAPutRetriedOnAnotherEngineDoesNotSupersedeItself(t *testing.T) {
	clock := new(dial)
	opts := &premise.Options{Clock: clock.now}
	a, b := openMemory(t, opts), openMemory(t, opts)
	for _, m := range []*memory{a, b} {
		clock.tick()
		must(m.Put(t.Context(), premise.Draft{ID: "drink", Subject: "drink", Content: "tea"}))
	}
	clock.tick()
	a.rewrite("drink", "coffee")
	a.pull(b)
	b.pull(a)
	a.expect(premise.Valid, "drink")
	a.agreesWith(b, "drink")
}

func TestAnEffectNamesAPremiseThatStayedHome(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	a.putAtHome("note")
	session := must(a.SessionOpen(t.Context(), premise.SessionOptions{})).Session
	begun := must(a.EffectBegin(t.Context(), premise.Intent{Session: session, Key: "send", Target: "mail", Environment: "prod", Cites: []string{"note"}}))
	b.pull(a)
	want := []premise.Citation{{ID: "note", Ref: must(a.Get("note")).Ref()}}
	if got := must(b.EffectGet(t.Context(), begun.OpID)).Cites; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACorrectionKeepsItsWordsWhereItWasMade(t *testing.T) {
	clock, ctx := new(dial), t.Context()
	opts := &premise.Options{Clock: clock.now}
	a, b := openMemory(t, opts), openMemory(t, opts)
	a.putAtHome("note")
	must(a.Correct(ctx, "note", premise.CorrectOptions{Text: "private"}))
	must(a.Put(ctx, premise.Draft{ID: "drink", Scope: "ann", Content: "tea"}))
	hers := must(a.Correct(ctx, "drink", premise.CorrectOptions{Text: "she prefers gin"})).Correction.ID
	clock.tick()
	b.put("note")
	must(b.Put(ctx, premise.Draft{ID: "drink", Scope: "bo", Content: "milk"}))
	a.pull(b)
	if got := must(a.Trace(ctx, "note", premise.TraceOptions{Expand: true})).Corrections; got != nil {
		t.Errorf("the record from elsewhere shows %+v", got)
	}
	if got := must(a.Scope("bo").Correct(ctx, "drink", premise.CorrectOptions{Retract: hers})).Correction; got.Text != premise.Hidden {
		t.Errorf("another scope reads %q", got.Text)
	}
}

func TestAnEngineThatMissedAnOldErasureDoesNotEraseANewEffect(t *testing.T) {
	ctx, eraser, worker, helper := t.Context(), openMemory(t, nil), openMemory(t, nil), openMemory(t, nil)
	must(eraser.EraseScope(ctx, "bo", eraseAlone))
	worker.pull(eraser)
	session := must(worker.Scope("bo").SessionOpen(ctx, premise.SessionOptions{})).Session
	begun := must(worker.Scope("bo").EffectBegin(ctx, premise.Intent{Session: session, Key: "pay", Target: "order-42", Environment: "prod"}))

	helper.MergeOwnCommitsOf(t, worker.Store)
	must(helper.EffectStep(ctx, begun.OpID, begun.Attempt, "charged"))
	helper.pull(eraser)
	worker.pull(helper)
	for _, m := range []*memory{worker, helper} {
		if effect := must(m.EffectGet(ctx, begun.OpID)); effect.Erased || effect.Target != "order-42" {
			t.Errorf("the effect is %+v", effect)
		}
	}
}
