package premise_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/premise/premise"
)

func TestARestoredStoreCatchesUpFromItsOwnNewerBundle(t *testing.T) {
	for name, opts := range map[string]premise.ExportOptions{"with text": {}, "without": {NoText: true}} {
		t.Run(name, func(t *testing.T) {
			ctx, m := t.Context(), openMemory(t, nil)
			token := must(m.TokenCreate(ctx, premise.TokenOptions{Profile: "agent"}))
			m.signer("tool")
			for _, id := range []string{"kept", "forgotten", "corrected", "changed"} {
				m.putAtHome(id)
				m.putAtHome("on "+id, id)
			}
			must(m.Put(ctx, premise.Draft{ID: "erased", Lane: "diary", Content: "home-secret"}))
			must(m.Put(ctx, premise.Draft{ID: "old", Lane: "diary", Content: "tea", Subject: "drink"}))
			r, _ := restored(t, m.bundle(premise.ExportOptions{}), "")

			must(m.TokenRevoke(ctx, token.ID))
			must(m.KeyRetire(ctx, "tool"))
			m.forget("forgotten")
			m.reopen()
			later := must(m.TokenCreate(ctx, premise.TokenOptions{Profile: "operator"}))
			m.eraseOnly("erased")
			must(m.Correct(ctx, "corrected", premise.CorrectOptions{Text: "it never was"}))
			m.rewrite("changed", "second thoughts")
			must(m.Put(ctx, premise.Draft{ID: "new", Lane: "diary", Content: "coffee", Subject: "drink"}))
			r.merge(m.bundle(opts))

			again, _ := restored(t, r.bundle(premise.ExportOptions{}), "")
			r.reopen()
			for _, r := range []*memory{r, again} {
				r.agreesWith(m, "kept", "on kept", "forgotten", "on forgotten", "corrected", "on corrected", "on changed", "erased", "old")
				r.requireInFiles(false, "home-secret")
				for _, secret := range []string{token.Token, later.Token} {
					_, err := r.Authenticate(secret)
					refused(t, premise.ErrDenied, err)
				}
				if keys := must(r.KeyList(ctx)); keys[0].RetiredAt.IsZero() {
					t.Errorf("the keys are %+v", keys)
				}
				if opts.NoText {
					r.expect(premise.Stale, "changed", "new")
					must(r.Readmit(ctx, "changed", premise.ReadmitOptions{Content: new("second thoughts")}))
				} else {
					r.agreesWith(m, "changed", "new")
				}
				if waiting := must(r.Stats(ctx)).Waiting; waiting != 0 {
					t.Errorf("%d versions wait", waiting)
				}
			}

			peer := openMemory(t, nil)
			peer.pull(r)
			peer.expect(premise.NotFound, "changed", "new")
			peer.requireInFiles(false, "second thoughts", "coffee", "it never was")
		})
	}
}

func TestARestoredStoreLearnsItsOwnEffectKeysAtHome(t *testing.T) {
	ctx, m := t.Context(), openMemory(t, nil)
	m.putAtHome("note")
	r, _ := restored(t, m.bundle(premise.ExportOptions{}), "")
	pay := func(m *memory) premise.Begun {
		session := must(m.SessionOpen(ctx, premise.SessionOptions{})).Session
		return must(m.EffectBegin(ctx, premise.Intent{Session: session, Lane: "diary", Key: "invoice-7", Target: "bank", Environment: "live"}))
	}
	begun := pay(m)
	must(m.EffectFinish(ctx, begun.OpID, begun.Attempt, premise.Outcome{State: premise.FullyCommitted, Receipt: "paid"}))
	r.pull(m)
	must(r.AcceptGap(ctx, "caught up"))
	if again := pay(r); again.Status != premise.StatusDone || again.Receipt != "paid" {
		t.Errorf("%+v", again)
	}
}

// The history follows the log some milliseconds later, and so lacks the version
// in nearly every run.
func TestAVersionRegainedWithoutItsTextCanBeReadAtOnce(t *testing.T) {
	for name, read := range map[string]func(r *memory) error{
		"readmit": func(r *memory) error {
			_, err := r.Readmit(t.Context(), "note", premise.ReadmitOptions{Content: new("second thoughts")})
			return err
		},
		"search": func(r *memory) error {
			found, err := r.Search(t.Context(), "diary", premise.SearchOptions{})
			if len(found.Hits)+found.Withheld.Count > 0 {
				err = fmt.Errorf("the words of the replaced version match: %+v", found)
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := openMemory(t, nil)
			m.putAtHome("note")
			r, _ := restored(t, m.bundle(premise.ExportOptions{}), "")
			must(r.Search(t.Context(), "diary", premise.SearchOptions{}))
			m.rewrite("note", "second thoughts")
			r.merge(m.bundle(premise.ExportOptions{NoText: true}))
			if err := read(r); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestARegainedRetirementSparesAnotherKeyOfThatName(t *testing.T) {
	ctx, m := t.Context(), openMemory(t, nil)
	r, _ := restored(t, m.bundle(premise.ExportOptions{}), "")
	for _, name := range []string{"reused", "unknown"} {
		m.signer(name)
		must(m.KeyRetire(ctx, name))
	}
	r.signer("reused")
	own := must(r.KeyList(ctx))[0]
	r.merge(m.bundle(premise.ExportOptions{}))

	keys := must(r.KeyList(ctx))
	if !reflect.DeepEqual(keys[0], own) {
		t.Errorf("the key is %+v, and was %+v", keys[0], own)
	}
	if keys[1].RetiredAt.IsZero() || keys[1].RegisteredAt.IsZero() {
		t.Errorf("the key that it had not heard of is %+v", keys[1])
	}
}
