package premise_test

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
)

// dial is a clock that moves only when it is told to.
type dial struct{ seconds atomic.Int64 }

func (d *dial) now() time.Time { return time.Unix(1_800_000_000+d.seconds.Load(), 0).UTC() }

func (d *dial) tick() time.Time {
	d.seconds.Add(1)
	return d.now()
}

func asJSON[T any](value T, err error) string {
	if err != nil {
		full := *premise.AsError(err)
		if full.Code == premise.ErrNotFound {
			full.Message = ""
		}
		return string(must(json.Marshal(full)))
	}
	return string(must(json.Marshal(value, json.Deterministic(true))))
}

const pastIDs = 8

// everyAnswer is all that get, list and history say, as of a moment.
func everyAnswer(t *testing.T, s *premise.Store, at premise.Moment) (answers []string) {
	for i := range pastIDs {
		id := fmt.Sprint("r", i)
		answers = append(answers, asJSON(s.Lookup(t.Context(), premise.Selector{ID: id, AsOf: at})))
		history, _ := s.History(t.Context(), id, premise.HistoryOptions{AsOf: at})
		answers = append(answers, asJSON(history.States, nil))
	}
	answers = append(answers, asJSON(s.Lookup(t.Context(), premise.Selector{Subject: "home", AsOf: at})))
	for _, state := range []premise.State{premise.Valid, premise.Stale, premise.Expired, premise.Corrected, premise.Superseded, premise.Deleted} {
		answers = append(answers, asJSON(s.List(t.Context(), premise.ListOptions{State: state, AsOf: at, Limit: 3})))
	}
	return append(answers, asJSON(s.List(t.Context(), premise.ListOptions{Property: "team:a", AsOf: at})))
}

// changeAtRandom makes one write, which may well be refused.
func changeAtRandom(t *testing.T, s *premise.Store, random *rand.Rand, now time.Time) {
	ctx, text := t.Context(), fmt.Sprint("text ", random.IntN(1000))
	pick := func() string { return fmt.Sprint("r", random.IntN(pastIDs)) }
	sometimes := func() bool { return random.IntN(3) == 0 }
	switch id := pick(); random.IntN(11) {
	case 0, 1, 9, 10:
		draft := premise.Draft{ID: id, Content: text, Latest: true}
		if random.IntN(9) == 0 {
			draft.Lane = "procedures"
		}
		if !sometimes() {
			draft.Cites = []string{pick()}
		}
		if sometimes() {
			draft.Subject = "home"
		}
		if sometimes() {
			draft.Scope = []string{"ann", "bob"}[random.IntN(2)]
		}
		if sometimes() {
			draft.ExpiresAt = now.Add(time.Duration(1+random.IntN(30)) * time.Second)
		}
		if sometimes() {
			draft.Properties = premise.Properties{"team:a"}
		}
		if random.IntN(9) == 0 {
			draft.Adjusts = []string{pick()}
		}
		_, _ = s.Put(ctx, draft)
	case 2:
		_, _ = s.Update(ctx, id, premise.Revision{Content: &text})
	case 3:
		_, _ = s.Forget(ctx, id, premise.ForgetOptions{Reason: text})
	case 4:
		_, _ = s.Undelete(ctx, id, premise.UndeleteOptions{})
	case 5:
		_, _ = s.Readmit(ctx, id, premise.ReadmitOptions{Content: &text, Cites: []string{}})
	case 6:
		if _, err := s.Get(id); err != nil && premise.AsError(err).Correction != nil {
			_, _ = s.Correct(ctx, id, premise.CorrectOptions{Retract: premise.AsError(err).Correction.ID})
		} else {
			_, _ = s.Correct(ctx, id, premise.CorrectOptions{Text: text})
		}
	case 7, 8:
		edits := []premise.PropertyEdit{
			{Action: premise.AddProperty, Properties: premise.Properties{"team:a"}}, {Action: premise.RemoveProperty, Properties: premise.Properties{"team:a"}},
			{Action: premise.Connect, Other: pick()}, {Action: premise.Disconnect, Other: pick()}, {Action: premise.Unadjust, Other: pick()},
			{Action: premise.Group, Group: "g"}, {Action: premise.Ungroup, Group: "g"},
		}
		edit := edits[random.IntN(len(edits))]
		edit.IDs = []string{id}
		_, _ = s.Property(ctx, edit)
	}
}

func TestAsOfAnswersAsTheStoreDidThen(t *testing.T) {
	for seed := range uint64(4) {
		clock, random := new(dial), rand.New(rand.NewPCG(seed, 1))
		m := openMemory(t, &premise.Options{Clock: clock.now})
		callers := func() []*premise.Store { return []*premise.Store{m.Store, m.Scope("ann")} }
		type observation struct {
			at      premise.Moment
			caller  int
			answers []string
		}
		var past []observation
		for range 100 {
			changeAtRandom(t, m.Store, random, clock.tick())
			seq := must(m.Stats(t.Context())).AuditSeq
			for i, caller := range callers() {
				answers := everyAnswer(t, caller, premise.Moment{})
				past = append(past, observation{premise.AtTime(clock.now()), i, answers}, observation{premise.AtSeq(seq), i, answers})
			}
		}
		if seed%2 == 0 {
			m.reopen()
		}
		for _, then := range past {
			for i, got := range everyAnswer(t, callers()[then.caller], then.at) {
				if got != then.answers[i] {
					t.Fatalf("seed %d, caller %d, as of %s:\n got %s\nwant %s", seed, then.caller, then.at, got, then.answers[i])
				}
			}
		}
	}
}

func TestAsOfHonoursAnExpiryThatWasLoggedLater(t *testing.T) {
	clock := new(dial)
	m := openMemory(t, &premise.Options{Clock: clock.now})
	expiry := clock.now().Add(time.Minute)
	must(m.Put(t.Context(), premise.Draft{ID: "offer", Content: "10% off", ExpiresAt: expiry}))
	m.put("advice", "offer")
	clock.seconds.Add(3600)
	must(m.Readmit(t.Context(), "offer", premise.ReadmitOptions{ExpiresAt: expiry.AddDate(1, 0, 0)}))

	must(m.Lookup(t.Context(), premise.Selector{ID: "advice", AsOf: premise.AtTime(expiry.Add(-1))}))
	for id, code := range map[string]premise.Code{"offer": premise.ErrExpired, "advice": premise.ErrStale} {
		_, err := m.Lookup(t.Context(), premise.Selector{ID: id, AsOf: premise.AtTime(expiry)})
		if cause := refused(t, code, err).Cause; cause.ID != "offer" || cause.EventType != "sr_expired" {
			t.Errorf("%s: %+v", id, cause)
		}
		if states := must(m.History(t.Context(), id, premise.HistoryOptions{AsOf: premise.AtTime(expiry)})).States; len(states) != 2 || string(states[0].State) != string(code) {
			t.Errorf("%s: %+v", id, states)
		}
	}
}

func TestASeqIsRoundedUpToItsWholeChange(t *testing.T) {
	m := openMemory(t, nil)
	m.put("a")
	m.put("b", "a")
	m.forget("a") // seq 3, and the cascade is 4
	_, err := m.Lookup(t.Context(), premise.Selector{ID: "b", AsOf: premise.AtSeq(3)})
	_ = refused(t, premise.ErrStale, err)
	_, err = m.Lookup(t.Context(), premise.Selector{ID: "a", AsOf: premise.AtSeq(0)})
	_ = refused(t, premise.ErrNotFound, err)
	_, err = m.Lookup(t.Context(), premise.Selector{ID: "a", AsOf: premise.AtSeq(5)})
	_ = refused(t, premise.ErrInvalid, err)
}
