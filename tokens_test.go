package premise_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/premise/premise"
)

func tokenFor(t *testing.T, s *premise.Store, profile string) premise.NewToken {
	return must(s.TokenCreate(t.Context(), premise.TokenOptions{Profile: profile, Name: "holder-of-" + s.Caller().Scope}))
}

func TestATokenIsOneCallerUntilItIsRevoked(t *testing.T) {
	m := openMemory(t, nil)
	ctx := t.Context()
	token := tokenFor(t, m.Store, "operator")
	m.reopen()
	_, secret, _ := strings.Cut(token.Token, ".")
	m.requireInFiles(false, secret)
	for _, wrong := range []string{"", token.ID, token.Token + "0", secret} {
		refused(t, premise.ErrDenied, errorOf(m.Authenticate(wrong)))
	}
	holder := must(m.Authenticate(token.Token + "\n"))
	if got := must(holder.Put(ctx, premise.Draft{ID: "a", Content: "x"})).Record.Provenance.Principal; got != "token:"+token.ID {
		t.Fatalf("the principal is %q", got)
	}
	refused(t, premise.ErrDenied, holder.As("agent").Err())
	refused(t, premise.ErrDenied, holder.WithPrincipal("someone").Err())

	narrowed := holder.Scope("ann")
	_, err := m.Batch(ctx, premise.BatchOptions{}, func(tx *premise.Store) error {
		must(tx.TokenRevoke(ctx, token.ID))
		return errors.New("changed my mind")
	})
	refused(t, premise.ErrInvalid, err)
	allowed(t, errorOf(narrowed.Get("a")))
	if allocations := testing.AllocsPerRun(10, func() { _, _ = holder.Get("a") }); allocations != 0 {
		t.Errorf("Get allocates %v times", allocations)
	}

	must(m.TokenRevoke(ctx, token.Token))
	for _, s := range []*premise.Store{holder, narrowed} {
		for _, err := range []error{errorOf(s.Get("a")), errorOf(s.Check("a")), errorOf(s.Stats(ctx)), putIn(t, s, "", "b", "x")} {
			refused(t, premise.ErrDenied, err)
		}
	}
	m.reopen()
	refused(t, premise.ErrDenied, errorOf(m.Authenticate(token.Token)))
	if must(m.TokenRevoke(ctx, token.ID)).OpID != "" || must(m.TokenList(ctx))[0].RevokedAt.IsZero() {
		t.Error("the revocation was not kept")
	}
}

func TestWhoMakesTokens(t *testing.T) {
	m := openMemory(t, nil)
	ctx := t.Context()
	m.setPolicy("[profiles.admin]\nmay = ['administer']")
	refused(t, premise.ErrDenied, errorOf(m.As("agent").TokenCreate(ctx, premise.TokenOptions{Profile: "agent"})))
	refused(t, premise.ErrDenied, errorOf(m.As("admin").TokenCreate(ctx, premise.TokenOptions{Profile: "operator"})))
	refused(t, premise.ErrInvalid, errorOf(m.TokenCreate(ctx, premise.TokenOptions{Profile: "nobody"})))
	unbound := tokenFor(t, m.Store, "admin")

	ann := must(m.Authenticate(tokenFor(t, m.Scope("ann"), "operator").Token))
	refused(t, premise.ErrDenied, ann.Scope("bo").Err())
	if made := tokenFor(t, ann, "agent"); made.Scope != "ann" || len(must(ann.TokenList(ctx))) != 2 {
		t.Fatalf("a scoped operator made %+v, and lists %+v", made.TokenInfo, must(ann.TokenList(ctx)))
	}
	refused(t, premise.ErrNotFound, errorOf(ann.TokenRevoke(ctx, unbound.ID)))

	m.setPolicy("# the defaults")
	refused(t, premise.ErrDenied, errorOf(m.Authenticate(unbound.Token)))
}

func TestErasingAScopeTakesItsTokens(t *testing.T) {
	const scope = "ann-secret"
	m := openMemory(t, nil)
	token, other := tokenFor(t, m.Scope(scope), "agent"), tokenFor(t, m.Scope("bo"), "agent")
	m.reopen()
	holder := must(m.Authenticate(token.Token))
	allowed(t, putIn(t, holder, "", "a", "x"))
	m.requireInFiles(true, scope)

	must(m.EraseScope(t.Context(), scope, eraseAlone))
	refused(t, premise.ErrDenied, errorOf(holder.Get("a")))
	for range 2 {
		m.requireInFiles(false, scope)
		refused(t, premise.ErrDenied, errorOf(m.Authenticate(token.Token)))
		allowed(t, errorOf(m.Authenticate(other.Token)))
		m.reopen()
	}
	refused(t, premise.ErrErased, errorOf(m.Correct(t.Context(), "a", premise.CorrectOptions{Text: "x"})))
	refused(t, premise.ErrErased, errorOf(m.Property(t.Context(), premise.PropertyEdit{Action: premise.Group, IDs: []string{"a"}, Group: "g"})))
}
