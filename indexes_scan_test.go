package premise_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/premise/premise"
)

var churnSeeds = flag.Uint64("churn-seeds", 3, "how many random histories to check the indexes against")

var (
	churnIDs    = []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n"}
	churnScopes = []string{"ann", "bo", ""}
	everyState  = []premise.State{premise.Erased, premise.Deleted, premise.Revoked, premise.Superseded, premise.Corrected, premise.Expired, premise.Stale, premise.Valid}
)

// churn makes random changes to so few ids that two engines often use the same
// one in different lanes and scopes. Many are refused, which is no fault.
type churn struct {
	*rand.Rand
	t   *testing.T
	now time.Time
}

func (c *churn) oneOf(names ...string) string { return names[c.IntN(len(names))] }

func (c *churn) change(s *premise.Store) {
	ctx, id, source := c.t.Context(), c.oneOf(churnIDs...), c.oneOf("tool", "person")
	switch c.IntN(24) {
	case 0, 1:
		_, _ = s.Forget(ctx, id, premise.ForgetOptions{Reason: "test"})
	case 2:
		_, _ = s.Undelete(ctx, id, premise.UndeleteOptions{})
	case 3, 4:
		_, _ = s.Readmit(ctx, id, premise.ReadmitOptions{Content: new("word again"), Cites: []string{}, Source: source})
	case 5, 6:
		_, _ = s.Update(ctx, id, premise.Revision{Content: new(fmt.Sprint("word ", c.Int())), Source: source})
	case 7:
		_, _ = s.Correct(ctx, id, premise.CorrectOptions{Text: "untrue"})
	case 8:
		_, _ = s.Revoke(ctx, premise.Revocation{Source: source, Since: c.now.Add(-5 * time.Second), Until: c.now, Reason: "test"})
	default:
		draft := premise.Draft{
			ID: id, Content: "word", Lane: c.oneOf("facts", "procedures"), Scope: c.oneOf(churnScopes...), Subject: c.oneOf("", "", "", "topic"),
			Cites: []string{c.oneOf(churnIDs...)}[:c.IntN(2)], Latest: true, Source: source,
		}
		if c.IntN(8) == 0 {
			draft.ExpiresAt = c.now.Add(10 * time.Second)
		}
		_, _ = s.Put(ctx, draft)
	}
}

func (c *churn) step(m, other *memory) {
	ctx := c.t.Context()
	switch c.IntN(30) {
	case 0:
		m.reopen()
	case 1, 2:
		m.pull(other)
	case 3:
		must(m.Import(ctx, bytes.NewReader(other.bundle(premise.ExportOptions{})), premise.ImportOptions{DryRun: true}))
	case 4:
		m.merge(other.bundle(premise.ExportOptions{NoText: true}))
	case 5, 6:
		_, _ = m.Batch(ctx, premise.BatchOptions{}, func(tx *premise.Store) error {
			for range 3 {
				c.change(tx)
			}
			_, _ = tx.Revoke(ctx, premise.Revocation{Source: "tool", Reason: "abandoned"})
			return errors.New("abandoned")
		})
	case 7:
		if opts := (premise.EraseOptions{Reason: "test", Cascade: new(false), DryRun: c.IntN(2) == 0}); c.IntN(3) == 0 {
			must(m.EraseScope(ctx, "bo", opts))
		} else {
			_, _ = m.Erase(ctx, c.oneOf(churnIDs...), opts)
		}
	default:
		c.change(m.Store)
	}
}

// scanned is what looking up each id in turn says at a moment.
type scanned struct {
	byState map[premise.State][]string
	staleBy map[string][]string // by op_id
}

func scanEachID(t *testing.T, s *premise.Store, at premise.Moment) scanned {
	scan := scanned{map[premise.State][]string{}, map[string][]string{}}
	for _, id := range churnIDs {
		state := premise.Valid
		if _, err := s.Lookup(t.Context(), premise.Selector{ID: id, AsOf: at}); err != nil {
			refusal := premise.AsError(err)
			if state = premise.State(refusal.Code); state == premise.Stale {
				scan.staleBy[refusal.Cause.OpID] = append(scan.staleBy[refusal.Cause.OpID], id)
			}
		}
		scan.byState[state] = append(scan.byState[state], id)
	}
	return scan
}

func expectIDs(t *testing.T, s *premise.Store, what any, got, want []string) {
	t.Helper()
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Fatalf("%+v for %+v: got %v, want %v", what, s.Caller(), got, want)
	}
}

func expectListsToMatchAScan(t *testing.T, s *premise.Store, at premise.Moment) scanned {
	t.Helper()
	scan := scanEachID(t, s, at)
	for _, state := range everyState {
		opts := premise.ListOptions{State: state, AsOf: at, Limit: 3}
		expectIDs(t, s, opts, listedIDs(t, s, opts), scan.byState[state])
	}
	for op, want := range scan.staleBy {
		if opts := (premise.ListOptions{OpID: op, AsOf: at}); op != "" { // an expiry has none until it is logged
			expectIDs(t, s, opts, listedIDs(t, s, opts), want)
		}
	}
	return scan
}

func expectIndexesToMatchAScan(t *testing.T, s *premise.Store) {
	t.Helper()
	stats := must(s.Stats(t.Context()))
	scan := expectListsToMatchAScan(t, s, premise.Moment{})
	for _, state := range everyState {
		if stats.Records[state] != len(scan.byState[state]) {
			t.Fatalf("%+v counts %d %s, and sees %v", s.Caller(), stats.Records[state], state, scan.byState[state])
		}
	}
	causes := map[string]int{}
	for _, cause := range must(s.StaleCauses(t.Context(), premise.CauseOptions{})).Causes {
		causes[cause.Cause.OpID] = cause.Count
	}
	if !maps.EqualFunc(causes, scan.staleBy, func(count int, ids []string) bool { return count == len(ids) }) {
		t.Fatalf("%+v counts the causes %v, and sees %v", s.Caller(), causes, scan.staleBy)
	}
	found := must(s.Search(t.Context(), "word", premise.SearchOptions{Limit: len(churnIDs)}))
	var hits []string
	for _, hit := range found.Hits {
		hits = append(hits, hit.Record.ID)
	}
	expectIDs(t, s, "search", hits, scan.byState[premise.Valid])
	if withheld := slices.Concat(scan.byState[premise.Stale], scan.byState[premise.Corrected]); found.Withheld.Count != len(withheld) {
		t.Fatalf("%+v is told of %+v, and sees %v", s.Caller(), found.Withheld, withheld)
	}
}

func TestIndexesAgreeWithAScanThroughMergesAndRollbacks(t *testing.T) {
	for seed := range *churnSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &churn{rand.New(rand.NewPCG(seed, 0)), t, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
			var clock atomic.Int64
			clock.Store(c.now.Unix())
			opts := &premise.Options{Clock: func() time.Time { return time.Unix(clock.Load(), 0) }}
			engines := []*memory{openMemory(t, opts), openMemory(t, opts)}
			for _, m := range engines {
				must(m.PolicySet(t.Context(), []byte("[profiles.clerk]\nread = [\"facts\"]\n"), premise.PolicyOptions{}))
			}
			for range 120 {
				c.now = time.Unix(clock.Add(1), 0)
				here := c.IntN(2)
				m := engines[here]
				c.step(m, engines[1-here])
				then := premise.AtSeq(c.Uint64N(m.lastSeq() + 1))
				if c.IntN(2) == 0 {
					then = premise.AtTime(c.now.Add(-time.Duration(c.IntN(40)) * time.Second))
				}
				for _, caller := range []*premise.Store{m.Store, m.Scope("ann"), m.As("clerk"), m.As("clerk").Scope("bo")} {
					expectIndexesToMatchAScan(t, caller)
					expectListsToMatchAScan(t, caller, then)
				}
			}
		})
	}
}
