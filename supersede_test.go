package premise_test

import (
	"testing"

	"github.com/premise/premise"
)

func TestAnAdjustedRecordStillLosesItsSubject(t *testing.T) {
	m := openMemory(t, nil)
	must(m.Put(t.Context(), premise.Draft{ID: "old", Subject: "city", Content: "Oslo"}))
	must(m.Put(t.Context(), premise.Draft{ID: "note", Content: "has moved", Adjusts: []string{"old"}}))
	must(m.Put(t.Context(), premise.Draft{ID: "new", Subject: "city", Content: "Lima"}))
	must(m.Property(t.Context(), premise.PropertyEdit{Action: premise.Unadjust, IDs: []string{"old"}, Other: "note"}))
	m.expect(premise.Superseded, "old")
	m.expect(premise.Valid, "new")
	if got := must(m.Explain(t.Context(), "old")).Replacement; got != "new" {
		t.Fatalf("replaced by %q, want new", got)
	}
}
