package premise_test

import (
	"testing"

	"github.com/premise/premise"
)

func TestStatsShowNoBulkRevocationOrWaitingVersionThatIsHidden(t *testing.T) {
	m, peer, ctx := openMemory(t, nil), openMemory(t, nil), t.Context()
	m.setPolicy("bulk_threshold = 1\n[profiles.clerk]\nread = ['procedures']")
	bo := m.Scope("bo")
	must(bo.Put(ctx, premise.Draft{ID: "root", Content: "x"}))
	must(bo.Put(ctx, premise.Draft{Content: "y", Cites: []string{"root"}}))
	must(bo.Forget(ctx, "root", premise.ForgetOptions{Reason: "test", Confirm: true}))
	must(peer.Scope("bo").Put(ctx, premise.Draft{Content: "z"}))
	m.merge(peer.bundle(premise.ExportOptions{NoText: true}))

	for caller, want := range map[*premise.Store]int{m.Store: 1, m.As("agent"): 1, m.Scope("ann"): 0, m.As("clerk"): 0} {
		if stats := must(caller.Stats(ctx)); stats.BulkRevocations != want || stats.Waiting != want || stats.AuditSeq != m.auditSeq() {
			t.Errorf("want %d of each, in %+v", want, stats)
		}
	}
}
