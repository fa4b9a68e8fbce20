package premise_test

import (
	"strings"
	"testing"
	"time"

	"github.com/premise/premise"
)

func TestAGetThatACascadeOvertakesIsRefused(t *testing.T) {
	eachPlacement(t, func(t *testing.T, m *memory) {
		m.put("fact")
		m.put("summary", "fact")
		_, err := m.GetAcross("summary", func() { m.forget("fact") })
		refused(t, premise.ErrStale, err)
	})
}

func TestARefusalSaysEachThingOnce(t *testing.T) {
	m := openMemory(t, nil)
	ref := m.put("fact").Record.Ref
	m.put("summary", "fact")
	m.forget("fact")
	m.put("old")
	must(m.Put(t.Context(), premise.Draft{ID: "new", Content: "x", Adjusts: []string{"old"}}))
	for id, want := range map[string]string{
		"fact":    `"fact" is deleted ("no longer true"). Do not`,
		"summary": `"summary" is stale: it rests on "fact", which was forgotten ("no longer true"). Do not`,
		"old":     `"old" is superseded. Get "new" instead`,
		ref:       `not_found: "` + ref + `" is a ref`,
	} {
		if _, err := m.Lookup(t.Context(), premise.Selector{ID: id}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheBulkGuardSaysWhatWouldHappen(t *testing.T) {
	m, ctx := openMemory(t, nil), t.Context()
	m.setPolicy("bulk_threshold = 2")
	for _, id := range []string{"a", "b"} {
		must(m.Put(ctx, premise.Draft{ID: id, Content: "x", Source: "crawler"}))
	}
	m.put("c", "a")
	m.put("d", "c")
	for want, err := range map[string]error{
		"would invalidate 2 records,":                   errorOf(m.Forget(ctx, "a", premise.ForgetOptions{Reason: "r"})),
		"would erase 2 records,":                        errorOf(m.Erase(ctx, "a", premise.EraseOptions{Reason: "r", Cascade: new(true)})),
		"would revoke 2 records and invalidate 2 more,": errorOf(m.Revoke(ctx, premise.Revocation{Source: "crawler", Reason: "r"})),
	} {
		if got := refused(t, premise.ErrBulkRevocation, err).Message; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFarExpiryIsKeptExactly(t *testing.T) {
	m := openMemory(t, nil)
	times := []string{"2249-12-31T23:59:59.999999999Z", "2250-01-01T00:00:00Z", "2999-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"}
	for _, at := range times {
		must(m.Put(t.Context(), premise.Draft{ID: at, Content: "x", ExpiresAt: must(time.Parse(time.RFC3339, at))}))
	}
	m.reopen()
	for _, at := range times {
		if got := must(m.Get(at)).Record().ExpiresAt.Format(time.RFC3339Nano); got != at {
			t.Errorf("%s came back as %s", at, got)
		}
	}
}

func TestAFailedBatchOffersNoRefThatItWrote(t *testing.T) {
	m, ctx := openMemory(t, nil), t.Context()
	first := m.put("fact").Record.Ref
	for _, c := range []struct {
		code premise.Code
		then func(*premise.Store) (premise.Change, error)
	}{
		{premise.ErrAmbiguousPremise, func(tx *premise.Store) (premise.Change, error) {
			return tx.Put(ctx, premise.Draft{Content: "x", Cites: []string{"fact"}})
		}},
		{premise.ErrStalePremise, func(tx *premise.Store) (premise.Change, error) {
			return tx.Put(ctx, premise.Draft{Content: "x", Cites: []string{first}})
		}},
		{premise.ErrConflict, func(tx *premise.Store) (premise.Change, error) {
			return tx.Update(ctx, "fact", premise.Revision{IfRef: first})
		}},
		{premise.ErrConflict, func(tx *premise.Store) (premise.Change, error) {
			return tx.Put(ctx, premise.Draft{ID: "fact", Content: "x"})
		}},
	} {
		var own string
		_, err := m.Batch(ctx, premise.BatchOptions{}, func(tx *premise.Store) error {
			own = must(tx.Update(ctx, "fact", premise.Revision{Content: new("changed")})).Record.Ref
			return errorOf(c.then(tx))
		})
		if got := refused(t, c.code, err); got.Ref != "" || strings.Contains(got.Message, own) {
			t.Errorf("%+v", got)
		}
	}
}

func TestADryRunOfABatchOffersNoRef(t *testing.T) {
	m := openMemory(t, nil)
	must(m.Batch(t.Context(), premise.BatchOptions{DryRun: true}, func(tx *premise.Store) error {
		change, err := tx.Put(t.Context(), premise.Draft{ID: "a", Content: "never stored"})
		if change.Record != nil || change.OpID != "" || !change.DryRun {
			t.Errorf("a write that is rolled back returned %+v", change)
		}
		return err
	}))
}

func TestABatchCannotMultiplyALargeRecord(t *testing.T) {
	m, ctx := openMemory(t, nil), t.Context()
	draft := premise.Draft{ID: "large", Content: strings.Repeat("x", premise.MaxContent)}
	must(m.Put(ctx, draft))
	done := 0
	_, err := m.Batch(ctx, premise.BatchOptions{}, func(tx *premise.Store) error {
		for ; done < premise.MaxBatch; done++ {
			if _, err := tx.Update(ctx, draft.ID, premise.Revision{}); err != nil {
				return err
			}
		}
		return nil
	})
	if refused(t, premise.ErrTooLarge, err); done != premise.MaxBatchBytes/premise.MaxContent {
		t.Errorf("it stopped after %d operations", done)
	}
}
