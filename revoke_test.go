package premise_test

import (
	"testing"
	"time"

	"github.com/premise/premise"
)

func TestARevocationStands(t *testing.T) {
	for by, revocation := range map[string]premise.Revocation{
		"key": {Key: "tool"}, "principal": {Principal: "bot"}, "profile": {Profile: "agent"}, "source": {Source: "web"},
	} {
		t.Run(by, func(t *testing.T) {
			m := openMemory(t, nil)
			ctx, signer := t.Context(), m.signer("tool")
			write := func(id string) error {
				return errorOf(m.WithPrincipal("bot").As("agent").Put(ctx, must(signer.Sign(premise.Draft{ID: id, Content: id, Source: "web"}))))
			}
			for _, id := range []string{"poison", "copied", "deleted"} {
				allowed(t, write(id))
				if id != "poison" {
					m.forget(id)
				}
			}
			must(m.Undelete(ctx, "copied", premise.UndeleteOptions{}))
			m.put("derived", "poison")
			m.put("bystander")
			m.setPolicy("bulk_threshold = 4")

			revocation.Reason = "wrote poison"
			refused(t, premise.ErrDenied, errorOf(m.As("agent").Revoke(ctx, revocation)))
			if got := refused(t, premise.ErrBulkRevocation, errorOf(m.Revoke(ctx, revocation))).Count; got != 4 {
				t.Fatalf("the guard counts %d", got)
			}
			allowed(t, write("poison"))
			revocation.Confirm = true
			if change := must(m.Revoke(ctx, revocation)); change.Revoked != 3 || change.Invalidated != 1 {
				t.Fatalf("revoke = %+v", change)
			}
			m.reopen()
			m.expect(premise.Revoked, "poison", "copied")
			m.expect(premise.Stale, "derived")
			m.expect(premise.Valid, "bystander")
			refused(t, premise.ErrRevoked, write("later"))
			refused(t, premise.ErrConflict, errorOf(m.Undelete(ctx, "deleted", premise.UndeleteOptions{})))
			if must(m.Revoke(ctx, revocation)).OpID != "" {
				t.Error("a repeat was logged")
			}
			must(m.Readmit(ctx, "poison", premise.ReadmitOptions{Content: new("checked")}))
		})
	}
}

func TestARevokedAuthorityCannotAnnotate(t *testing.T) {
	m := openMemory(t, nil)
	ctx, bot := t.Context(), m.WithPrincipal("bot")
	m.put("a")
	must(m.Revoke(ctx, premise.Revocation{Principal: "bot", Reason: "r"}))
	refused(t, premise.ErrRevoked, errorOf(bot.Correct(ctx, "a", premise.CorrectOptions{Text: "poison"})))
	refused(t, premise.ErrRevoked, errorOf(bot.Property(ctx, premise.PropertyEdit{Action: premise.Group, IDs: []string{"a"}, Group: "g"})))
}

func TestARevocationKeepsToItsTimesAndScope(t *testing.T) {
	clock := new(dial)
	m := openMemory(t, &premise.Options{Clock: clock.now})
	ctx := t.Context()
	write := func(id, scope string) {
		must(m.Put(ctx, premise.Draft{ID: id, Content: id, Scope: scope, Source: "web"}))
	}
	write("before", "ann")
	since := clock.tick()
	write("during", "ann")
	write("elsewhere", "bo")
	write("unscoped", "")
	must(m.Scope("ann").Revoke(ctx, premise.Revocation{Source: "web", Reason: "r", Since: since, Until: since}))
	until := clock.tick()
	write("after", "ann")
	m.expect(premise.Revoked, "during")
	m.expect(premise.Valid, "before", "elsewhere", "unscoped", "after")
	for _, bad := range []premise.Revocation{
		{Reason: "r"}, {Key: "k", Source: "s", Reason: "r"}, {Key: "k"}, {Key: "k", Reason: "r", Since: until, Until: since},
	} {
		refused(t, premise.ErrInvalid, errorOf(m.Revoke(ctx, bad)))
	}
}

func TestRevokingOneselfOrTheOperatorEndsNow(t *testing.T) {
	for by, c := range map[string]struct {
		caller     string
		revocation premise.Revocation
	}{
		"own principal": {"operator", premise.Revocation{Principal: "ann"}},
		"own profile":   {"operator", premise.Revocation{Profile: "operator"}},
		"another's":     {"guard", premise.Revocation{Profile: "operator"}},
	} {
		t.Run(by, func(t *testing.T) {
			clock := new(dial)
			m := openMemory(t, &premise.Options{Clock: clock.now, Principal: "ann"})
			ctx, r := t.Context(), c.revocation
			m.setPolicy("[profiles.guard]\nread = ['*']\nmay = ['revoke']")
			m.put("poison")
			m.put("rewritten")
			m.rewrite("rewritten", "within the same tick")

			r.Reason, r.Since = "mistakes", farOff
			refused(t, premise.ErrInvalid, errorOf(m.As(c.caller).Revoke(ctx, r)))
			r.Since = time.Time{}
			change := must(m.As(c.caller).Revoke(ctx, r))
			m.expect(premise.Revoked, "poison", "rewritten")
			logged := allEvents(t, m.Store, premise.EventOptions{EventFilter: premise.EventFilter{Type: "authority_revoked"}})[0]
			if got := string(logged.Details.Other["until"]); change.Until.IsZero() || got != asJSON(change.Until, nil) {
				t.Errorf("it ends at %v, and the audit says %s", change.Until, got)
			}
			clock.tick()
			m.put("later")
			must(m.Readmit(ctx, "poison", premise.ReadmitOptions{Content: new("checked")}))

			lockout := premise.Revocation{Profile: "operator", Reason: "r", Until: farOff}
			refused(t, premise.ErrDenied, errorOf(m.As("guard").Revoke(ctx, lockout)))
		})
	}
}
