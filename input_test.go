package premise_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/premise/premise"
)

func (m *memory) auditSeq() uint64 { return must(m.Stats(m.t.Context())).AuditSeq }

func TestABadDraftIsRefusedByFieldAndChangesNothing(t *testing.T) {
	m := openMemory(t, nil)
	ref := m.put("fact").Record.Ref
	long, before := strings.Repeat("x", premise.MaxName+1), m.auditSeq()
	type draft = premise.Draft
	for name, c := range map[string]struct {
		draft draft
		code  premise.Code
		field string
	}{
		"no content":          {draft{}, premise.ErrInvalid, "content"},
		"blank content":       {draft{Content: " \t\r\n\u00a0\u3000"}, premise.ErrInvalid, "content"},
		"content not UTF-8":   {draft{Content: "caf\xe9"}, premise.ErrInvalid, "content"},
		"long content":        {draft{Content: strings.Repeat("x", premise.MaxContent+1)}, premise.ErrTooLarge, "content"},
		"long id":             {draft{Content: "x", ID: long}, premise.ErrTooLarge, "id"},
		"blank id":            {draft{Content: "x", ID: " "}, premise.ErrInvalid, "id"},
		"escape in id":        {draft{Content: "x", ID: "a\x1b[2J"}, premise.ErrInvalid, "id"},
		"C1 control in id":    {draft{Content: "x", ID: "a\u009b"}, premise.ErrInvalid, "id"},
		"id like a ref":       {draft{Content: "x", ID: "ref_00000000000000011"}, premise.ErrInvalid, "id"},
		"id that is a ref":    {draft{Content: "x", ID: ref}, premise.ErrInvalid, "id"},
		"used id":             {draft{Content: "x", ID: "fact"}, premise.ErrConflict, "id"},
		"long subject":        {draft{Content: "x", Subject: long}, premise.ErrTooLarge, "subject"},
		"newline in subject":  {draft{Content: "x", Subject: "a\nb"}, premise.ErrInvalid, "subject"},
		"long scope":          {draft{Content: "x", Scope: long}, premise.ErrTooLarge, "scope"},
		"blank scope":         {draft{Content: "x", Scope: " "}, premise.ErrInvalid, "scope"},
		"NUL in source":       {draft{Content: "x", Source: "a\x00"}, premise.ErrInvalid, "source"},
		"unknown lane":        {draft{Content: "x", Lane: "fact"}, premise.ErrInvalid, "lane"},
		"past expiry":         {draft{Content: "x", ExpiresAt: time.Unix(0, 0)}, premise.ErrInvalid, "expires_at"},
		"expiry out of range": {draft{Content: "x", ExpiresAt: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)}, premise.ErrInvalid, "expires_at"},
		"bare property":       {draft{Content: "x", Properties: []string{"red"}}, premise.ErrInvalid, "properties"},
		"too many cites":      {draft{Content: "x", Cites: slices.Repeat([]string{"fact"}, premise.MaxCites+1)}, premise.ErrTooLarge, "cites"},
		"empty cite":          {draft{Content: "x", Cites: []string{""}}, premise.ErrInvalid, "cites"},
		"cite in wrong case":  {draft{Content: "x", Cites: []string{"Fact"}}, premise.ErrMissingPremise, "cites"},
		"ref never written":   {draft{Content: "x", Cites: []string{ref[:len(ref)-1] + "ffffffff"}}, premise.ErrMissingPremise, "cites"},
		"cites itself":        {draft{Content: "x", ID: "a", Cites: []string{"a"}}, premise.ErrCycle, "cites"},
		"adjusts nothing":     {draft{Content: "x", Adjusts: []string{"nowhere"}}, premise.ErrNotFound, "adjusts"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := m.Put(t.Context(), c.draft)
			if got := refused(t, c.code, err).Field; got != c.field || m.auditSeq() != before {
				t.Errorf("field %q, want %q; the log went from %d to %d", got, c.field, before, m.auditSeq())
			}
		})
	}
}

func TestADraftAtEveryLimitSurvivesAReopen(t *testing.T) {
	m := openMemory(t, nil)
	name := strings.Repeat("é/@ ", premise.MaxName/5) + "xx"
	draft := premise.Draft{ID: name, Scope: name, Subject: name, Lane: "Procedures", Content: strings.Repeat("x", premise.MaxContent)}
	must(m.Batch(t.Context(), premise.BatchOptions{}, func(tx *premise.Store) error {
		for range premise.MaxCites {
			draft.Cites = append(draft.Cites, must(tx.Put(t.Context(), premise.Draft{Content: "premise"})).Record.ID)
		}
		return nil
	}))
	must(m.Put(t.Context(), draft))
	m.reopen()
	if r := must(m.Get(name)).Record(); r.Content != draft.Content || r.Scope != name || r.Subject != name || r.Lane != "procedures" || len(r.Cites) != premise.MaxCites {
		t.Fatalf("got %d bytes and %d cites in lane %q", len(r.Content), len(r.Cites), r.Lane)
	}
	m.forget(draft.Cites[premise.MaxCites-1])
	m.expect(premise.Stale, name)
}

func TestAValidatorHasTheLastWord(t *testing.T) {
	errRumour := errors.New("no rumours")
	m := openMemory(t, &premise.Options{Validators: []premise.Validator{func(draft premise.Draft, premises []premise.View) error {
		if draft.Content == "bomb" {
			panic("the host's bug")
		}
		if slices.ContainsFunc(premises, func(p premise.View) bool { return p.Content == "about rumour" }) {
			return errRumour
		}
		return nil
	}}})
	ctx := t.Context()
	m.put("rumour")
	m.put("fact")
	before := m.auditSeq()
	_, putErr := m.Put(ctx, premise.Draft{Content: "x", Cites: []string{"rumour"}})
	_, updateErr := m.Update(ctx, "fact", premise.Revision{Cites: []string{"rumour"}})
	_, importErr := m.Import(ctx, strings.NewReader(`{"content":"x","cites":["rumour"]}`), premise.ImportOptions{})
	for _, err := range []error{putErr, updateErr, importErr} {
		if refused(t, premise.ErrInvalid, err); !errors.Is(err, errRumour) {
			t.Errorf("%v lacks the validator's error", err)
		}
	}

	// A panic is the host's to see, and must leave the store whole and unlocked.
	func() {
		defer func() {
			if got := recover(); got != "the host's bug" {
				t.Errorf("recovered %v", got)
			}
		}()
		_, err := m.Import(ctx, strings.NewReader(`{"id":"first","content":"x"}`+"\n"+`{"content":"bomb"}`), premise.ImportOptions{})
		t.Errorf("the import returned %v", err)
	}()
	if m.expect(premise.NotFound, "first"); m.auditSeq() != before {
		t.Error("a refused write was logged")
	}
	m.put("first", "fact")
}

func TestABadImportNamesItsLineAndImportsNothing(t *testing.T) {
	m := openMemory(t, nil)
	m.put("used")
	before := m.auditSeq()
	for name, c := range map[string]struct {
		lines, mentions string
		code            premise.Code
	}{
		"missing premise": {`{"content":"x","cites":["good","nowhere"]}`, "nowhere", premise.ErrMissingPremise},
		"misspelt field":  {`{"content":"x","cite":["good"]}`, "cite", premise.ErrInvalid},
		"cut short":       {`{"content":"x`, "", premise.ErrInvalid},
		"not UTF-8":       {"{\"content\":\"caf\xe9\"}", "UTF-8", premise.ErrInvalid},
		"blank content":   {`{"content":" "}`, "content", premise.ErrInvalid},
		"used id":         {`{"id":"used","content":"x"}`, "used", premise.ErrConflict},
		"id given twice":  {`{"id":"good","content":"y"}`, "good", premise.ErrConflict},
		"cites itself":    {`{"id":"a","content":"x","cites":["a"]}`, "a", premise.ErrCycle},
	} {
		t.Run(name, func(t *testing.T) {
			file := `{"id":"good","lane":"new","content":"x"}` + "\r\n\r\n" + c.lines
			_, err := m.Import(t.Context(), strings.NewReader(file), premise.ImportOptions{})
			if got := refused(t, c.code, err); got.Line != 3 || !strings.Contains(got.Message, c.mentions) || m.auditSeq() != before {
				t.Errorf("line %d: %v; the log went from %d to %d", got.Line, err, before, m.auditSeq())
			}
		})
	}
}

func TestAnImportWithACycleNamesItsRecords(t *testing.T) {
	m := openMemory(t, nil)
	file := `{"id":"hen","content":"x","cites":["egg"]}` + "\n" + `{"id":"egg","content":"x","cites":["hen"]}`
	_, err := m.Import(t.Context(), strings.NewReader(file), premise.ImportOptions{})
	if got := refused(t, premise.ErrCycle, err); got.Line == 0 || !strings.Contains(got.Message, `"hen"`) || !strings.Contains(got.Message, `"egg"`) {
		t.Errorf("line %d: %v", got.Line, err)
	}
	m.expect(premise.NotFound, "hen", "egg")
}

func TestAnImportMayListDependentsFirst(t *testing.T) {
	m := openMemory(t, nil)
	file := `{"id":"c","content":"x","cites":["b"]}` + "\n" + `{"id":"b","content":"x","cites":["a"]}` + "\n" + `{"id":"a","content":"x"}`
	must(m.Import(t.Context(), strings.NewReader(file), premise.ImportOptions{}))
	m.forget("a")
	if again := must(m.Import(t.Context(), strings.NewReader(file), premise.ImportOptions{})); again.Skipped != 3 || again.OpID != "" {
		t.Errorf("importing it again gave %+v", again)
	}
	m.expect(premise.Deleted, "a")
	m.expect(premise.Stale, "b", "c")
}

func TestAnIDUsedTwiceInAFileGivesOutNoRef(t *testing.T) {
	m := openMemory(t, nil)
	file := `{"id":"a","content":"one"}` + "\n" + `{"id":"a","content":"two"}`
	_, err := m.Import(t.Context(), strings.NewReader(file), premise.ImportOptions{})
	if refusal := refused(t, premise.ErrConflict, err); refusal.Line != 2 || refusal.Ref != "" {
		t.Fatalf("refusal = %+v", refusal)
	}
}
