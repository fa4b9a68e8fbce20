package premise_test

import (
	"strings"
	"testing"

	"github.com/premise/premise"
)

func TestTheAuditHidesLanesThatAProfileCannotRead(t *testing.T) {
	m, ctx := openMemory(t, nil), t.Context()
	m.setPolicy("bulk_threshold = 2\n[lanes.payroll]\n[profiles.clerk]\nread = ['facts']")
	m.put("shared")
	m.put("outdated")
	must(m.Put(ctx, premise.Draft{
		ID: "secret-id", Lane: "payroll", Content: "secret text", Subject: "secret subject", Cites: []string{"shared"}, Adjusts: []string{"outdated"},
	}))
	m.put("derived", "secret-id")
	m.put("further", "derived")
	must(m.Property(ctx, premise.PropertyEdit{Action: premise.Connect, IDs: []string{"shared"}, Other: "secret-id"}))
	must(m.Property(ctx, premise.PropertyEdit{Action: premise.Group, IDs: []string{"secret-id"}, Group: "secret group"}))
	session := must(m.SessionOpen(ctx, premise.SessionOptions{})).Session
	must(m.EffectBegin(ctx, premise.Intent{Session: session, Lane: "payroll", Target: "bank", Environment: "secret environment", Payload: []byte("70")}))
	must(m.Forget(ctx, "secret-id", premise.ForgetOptions{Reason: "secret reason", Confirm: true}))
	must(m.Correct(ctx, "secret-id", premise.CorrectOptions{Text: "secret correction"}))

	log := allEvents(t, m.Store, premise.EventOptions{})
	all, clerks := wholeAudit(t, m.Store, log), wholeAudit(t, m.As("clerk"), log)
	for _, secret := range []string{"-id", " text", " subject", " group", " environment", " reason", " correction"} {
		if !strings.Contains(all, "secret"+secret) {
			t.Errorf("the control lacks secret%s", secret)
		}
	}
	if strings.Contains(clerks, "secret") || strings.Contains(clerks, "payroll") || !strings.Contains(clerks, `"cause_id":"hidden"`) {
		t.Error(clerks)
	}
}

func TestTheAuditKeepsThePolicyKeysAndTokensToAdministrators(t *testing.T) {
	m := openMemory(t, nil)
	m.setPolicy("[profiles.treasurer]\nread = ['facts']")
	must(m.TokenCreate(t.Context(), premise.TokenOptions{Profile: "treasurer"}))
	m.signer("tool")
	must(m.KeyRetire(t.Context(), "tool"))

	log := allEvents(t, m.Store, premise.EventOptions{})
	all, agents := wholeAudit(t, m.Store, log), wholeAudit(t, m.As("agent"), log)
	for _, detail := range []string{"treasurer", "bulk_threshold", "public_key"} {
		if !strings.Contains(all, detail) || strings.Contains(agents, detail) {
			t.Errorf("%q: the operator sees it %v, and an agent %v", detail, strings.Contains(all, detail), strings.Contains(agents, detail))
		}
	}
	if seen := allEvents(t, m.As("agent"), premise.EventOptions{}); len(seen) != len(log) {
		t.Errorf("an agent sees %d of %d events", len(seen), len(log))
	}
}
