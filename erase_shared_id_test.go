package premise_test

import (
	"slices"
	"testing"

	"github.com/premise/premise"
)

// namesakes returns two engines that have each made the id "note", in the scopes
// ann and bo, with a record derived from it. That of bo is the later.
func namesakes(t *testing.T) (ann, bo *memory) {
	clock := new(dial)
	write := func(scope string) *memory {
		clock.tick()
		m, ctx := openMemory(t, &premise.Options{Clock: clock.now}), t.Context()
		must(m.Put(ctx, premise.Draft{ID: "note", Scope: scope, Content: scope + "-content"}))
		must(m.Property(ctx, premise.PropertyEdit{Action: premise.AddProperty, IDs: []string{"note"}, Properties: []string{"a:" + scope + "-label"}}))
		must(m.Put(ctx, premise.Draft{ID: "of " + scope, Content: scope + "-quote", Cites: []string{"note"}}))
		return m
	}
	return write("ann"), write("bo")
}

func textsOf(scope string) []string {
	return []string{scope + "-content", scope + "-label", scope + "-quote"}
}

// exchange lets two engines hear all of each other, and returns them with a third
// that hears only of the outcome and a fourth that is restored from it.
func exchange(t *testing.T, a, b *memory) []*memory {
	for range 2 {
		a.pull(b)
		b.pull(a)
	}
	a.reopen()
	late := openMemory(t, nil)
	late.pull(a)
	r, _ := restored(t, b.bundle(premise.ExportOptions{}), "")
	return []*memory{a, b, late, r}
}

var (
	eraseDerived = premise.EraseOptions{Reason: "asked", Cascade: new(true)}
	scopeErasers = map[string]func(m *memory, scope string) premise.ErasureChange{
		"erase": func(m *memory, scope string) premise.ErasureChange {
			return must(m.Scope(scope).Erase(m.t.Context(), "note", eraseDerived))
		},
		"erase_scope": func(m *memory, scope string) premise.ErasureChange {
			return must(m.EraseScope(m.t.Context(), scope, eraseDerived))
		},
	}
)

func (m *memory) requireOnlyBosNote() {
	m.t.Helper()
	m.expect(premise.Valid, "note", "of bo")
	if got := must(m.Scope("bo").Get("note")).Record(); got.Content != "bo-content" || !slices.Equal(got.Properties, []string{"a:bo-label"}) {
		m.t.Errorf("the note is %+v", got)
	}
	m.requireInFiles(true, textsOf("bo")...)
	m.requireInFiles(false, "ann-content", "ann-label")
}

func TestAnErasureSparesTheSameIDInAnotherScope(t *testing.T) {
	eraseUnbound := func(m *memory) { must(m.Erase(m.t.Context(), "note", eraseDerived)) }
	for name, erase := range map[string]func(*memory){
		"erase":       eraseUnbound,
		"erase_scope": func(m *memory) { must(m.EraseScope(m.t.Context(), "ann", eraseDerived)) },
	} {
		t.Run(name, func(t *testing.T) {
			ann, bo := namesakes(t)
			bo.pull(ann)
			erase(ann)
			for _, m := range exchange(t, ann, bo) {
				m.requireOnlyBosNote()
				m.requireInFiles(false, "ann-quote")
			}
		})
	}
}

func TestErasingAScopeTakesOnlyItsVersionsOfAnIDThatItLost(t *testing.T) {
	ann, bo := namesakes(t)
	before := premise.AtSeq(ann.lastSeq())
	ann.pull(bo)
	if erasure := must(ann.EraseScope(t.Context(), "ann", eraseDerived)); erasure.Erased != 2 {
		t.Errorf("%+v", erasure)
	}
	_, err := ann.Lookup(t.Context(), premise.Selector{ID: "note", AsOf: before})
	refused(t, premise.ErrNotFound, err)
	for _, m := range exchange(t, ann, bo) {
		m.requireOnlyBosNote()
		m.requireInFiles(false, "ann-quote")
	}
}

func TestErasingTheHolderOfAnIDKeepsTheHistoryOfAnotherScope(t *testing.T) {
	for name, erase := range scopeErasers {
		t.Run(name, func(t *testing.T) {
			ann, bo := namesakes(t)
			before := premise.AtSeq(ann.lastSeq())
			ann.pull(bo)
			erase(ann, "bo")
			if got := must(ann.Scope("ann").Lookup(t.Context(), premise.Selector{ID: "note", AsOf: before})); got.Content != "ann-content" || len(got.Properties) != 1 {
				t.Errorf("the note was %+v", got)
			}
			for _, m := range exchange(t, ann, bo) {
				m.expect(premise.Erased, "note", "of bo")
				m.requireInFiles(false, textsOf("bo")...)
				m.requireInFiles(true, textsOf("ann")...)
			}
		})
	}
}

func TestAnUnboundErasureTakesEveryVersionThatItsEngineHas(t *testing.T) {
	for name, first := range map[string]func(ann, bo *memory){
		"at once":       func(_, _ *memory) {},
		"erasing again": func(_, bo *memory) { bo.eraseOnly("note") },
	} {
		t.Run(name, func(t *testing.T) {
			ann, bo := namesakes(t)
			first(ann, bo)
			bo.pull(ann)
			if erasure := must(bo.Erase(t.Context(), "note", eraseDerived)); erasure.Erased != 3 {
				t.Errorf("%+v", erasure)
			}
			for _, m := range exchange(t, ann, bo) {
				m.expect(premise.Erased, "note", "of ann", "of bo")
				m.requireInFiles(false, slices.Concat(textsOf("ann"), textsOf("bo"))...)
			}
		})
	}
}

func TestAnErasureReachesConcurrentVersionsInItsScope(t *testing.T) {
	for name, erase := range scopeErasers {
		t.Run(name, func(t *testing.T) {
			ann, bo := namesakes(t)
			updater, retrier := openMemory(t, nil), openMemory(t, nil)
			updater.pull(ann)
			updater.rewrite("note", "ann-update")
			must(retrier.Put(t.Context(), premise.Draft{ID: "note", Scope: "ann", Lane: "procedures", Content: "ann-retry"}))
			erase(ann, "ann")
			bo.pull(updater)
			ann.pull(retrier)
			for _, m := range exchange(t, ann, bo) {
				m.requireInFiles(false, "ann-content", "ann-update", "ann-retry")
				m.requireInFiles(true, "bo-content")
				m.agreesWith(ann, "note")
			}
		})
	}
}

func TestAnotherEnginesErasureSparesARecordAtHome(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	a.putAtHome("note")
	b.put("note")
	b.eraseOnly("note")
	a.pull(b)
	a.requireInFiles(true, "dear diary")
	a.eraseOnly("note")
	a.requireInFiles(false, "dear diary")
}

func TestErasingAScopeTakesNotesWhoseRecordHasYetToArrive(t *testing.T) {
	for name, taken := range map[string]bool{"the id is unknown": false, "another scope holds it": true} {
		t.Run(name, func(t *testing.T) {
			ann, bo := namesakes(t)
			ctx, annotator, eraser := t.Context(), openMemory(t, nil), openMemory(t, nil)
			if taken {
				eraser.pull(bo)
			}
			must(ann.Put(ctx, premise.Draft{ID: "error", Scope: "ann", Content: "ann-error"}))
			annotator.pull(ann)
			must(annotator.Property(ctx, premise.PropertyEdit{Action: premise.Group, IDs: []string{"note"}, Group: "ann-group"}))
			must(annotator.Correct(ctx, "error", premise.CorrectOptions{Text: "ann-correction"}))
			eraser.MergeOwnCommitsOf(t, annotator.Store)
			eraser.requireInFiles(true, "ann-group", "ann-correction")

			must(eraser.EraseScope(ctx, "ann", eraseDerived))
			eraser.requireInFiles(false, "ann-group", "ann-correction")
			eraser.pull(bo)
			for _, m := range exchange(t, eraser, annotator) {
				m.requireOnlyBosNote()
			}
		})
	}
}

func TestAnUnboundErasureTakesAVersionThatWaitsForAPremise(t *testing.T) {
	ctx, source, ann, bo := t.Context(), openMemory(t, nil), openMemory(t, nil), openMemory(t, nil)
	source.put("fact")
	ann.pull(source)
	must(ann.Put(ctx, premise.Draft{ID: "note", Scope: "ann", Content: "ann-content", Cites: []string{"fact"}}))
	must(bo.Put(ctx, premise.Draft{ID: "note", Scope: "bo", Content: "bo-content"}))
	bo.MergeOwnCommitsOf(t, ann.Store)
	bo.requireInFiles(true, "ann-content")
	bo.eraseOnly("note")
	bo.requireInFiles(false, "ann-content", "bo-content")
	for _, m := range exchange(t, ann, bo) {
		m.expect(premise.Erased, "note")
		m.requireInFiles(false, "ann-content", "bo-content")
	}
}

func TestAnotherEnginesErasureOfAScopeReachesItsRecordsAtHome(t *testing.T) {
	ctx, a, b := t.Context(), openMemory(t, nil), openMemory(t, nil)
	a.putAtHome("unscoped")
	must(a.Put(ctx, premise.Draft{ID: "note", Lane: "diary", Scope: "ann", Content: "ann-content"}))
	must(b.EraseScope(ctx, "ann", eraseAlone))
	a.pull(b)
	a.expect(premise.Erased, "note")
	a.expect(premise.Valid, "unscoped")
	a.requireInFiles(false, "ann-content")
}

func TestALabelLeftAtHomeCanBeGivenToTheRecordThatTookTheID(t *testing.T) {
	ctx, a, b := t.Context(), openMemory(t, nil), openMemory(t, nil)
	label := premise.PropertyEdit{Action: premise.AddProperty, IDs: []string{"note"}, Properties: []string{"mood:calm"}}
	a.putAtHome("note")
	must(a.Property(ctx, label))
	must(b.PolicySet(ctx, []byte("[lanes.diary]\n"), premise.PolicyOptions{}))
	must(b.Put(ctx, premise.Draft{ID: "note", Lane: "diary", Content: "shared"}))
	a.pull(b)
	if got := must(a.Property(ctx, label)).Record; got.Content != "shared" || !slices.Equal(got.Properties, label.Properties) {
		t.Errorf("the note is %+v", got)
	}
}
