package premise_test

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"

	"github.com/premise/premise"
)

func (m *memory) bundle(opts premise.ExportOptions) []byte {
	var file bytes.Buffer
	if summary := must(m.Export(m.t.Context(), &file, opts)); int(summary.Bytes) != file.Len() {
		m.t.Fatalf("export reports %d bytes, and wrote %d", summary.Bytes, file.Len())
	}
	return file.Bytes()
}

func (m *memory) merge(bundle []byte) premise.ImportSummary {
	return must(m.Import(m.t.Context(), bytes.NewReader(bundle), premise.ImportOptions{}))
}

func (m *memory) pull(from *memory) premise.ImportSummary {
	return m.merge(from.bundle(premise.ExportOptions{}))
}

func (m *memory) lastSeq() uint64 { return must(m.Stats(m.t.Context())).AuditSeq }

// answers is what a store says of some ids.
func (m *memory) answers(ids ...string) map[string]string {
	answers := map[string]string{}
	for _, id := range ids {
		if view, err := m.Get(id); err != nil {
			answers[id] = string(premise.AsError(err).Code)
		} else {
			answers[id] = fmt.Sprint(view.Ref(), " ", view.Content)
		}
	}
	return answers
}

func (m *memory) agreesWith(other *memory, ids ...string) {
	m.t.Helper()
	got, want := m.answers(ids...), other.answers(ids...)
	for _, id := range ids {
		if !reflect.DeepEqual(got[id], want[id]) {
			m.t.Fatalf("%q is %q here, and %q there", id, got[id], want[id])
		}
	}
}

func TestMergeBringsEverythingOnce(t *testing.T) {
	eachPlacement(t, func(t *testing.T, b *memory) {
		a := openMemory(t, nil)
		a.put("fact")
		a.put("rule", "fact")
		a.reopen()
		a.put("gone")
		a.put("orphan", "gone")
		a.forget("gone")
		must(a.Scope("ann").Put(t.Context(), premise.Draft{ID: "hers", Content: "tea", Subject: "drink"}))
		bundle := a.bundle(premise.ExportOptions{})

		dry := must(b.Import(t.Context(), bytes.NewReader(bundle), premise.ImportOptions{DryRun: true}))
		if dry.Imported != 5 || dry.OpID != "" || b.lastSeq() != 0 {
			t.Fatalf("a dry run gave %+v, and left seq %d", dry, b.lastSeq())
		}
		if first := b.merge(bundle); first.Imported != 5 || first.OpID == "" || first.Bundle.Events != a.lastSeq() {
			t.Fatalf("%+v %+v", first, first.Bundle)
		}
		b.agreesWith(a, "fact", "rule", "gone", "orphan", "hers")
		must(b.Scope("ann").Get("hers"))
		_, err := b.Scope("bo").Get("hers")
		refused(t, premise.ErrNotFound, err)

		b.forget("fact")
		b.reopen()
		seq := b.lastSeq()
		if second := b.merge(bundle); second.Imported != 0 || second.OpID != "" || b.lastSeq() != seq {
			t.Fatalf("a second import gave %+v, and moved seq from %d to %d", second, seq, b.lastSeq())
		}
		b.expect(premise.Deleted, "fact")
		b.expect(premise.Stale, "rule")
		must(b.Scope("ann").Put(t.Context(), premise.Draft{Content: "coffee", Subject: "drink"}))
		a.pull(b)
		a.expect(premise.Superseded, "hers")
		a.expect(premise.Stale, "rule")
	})
}
