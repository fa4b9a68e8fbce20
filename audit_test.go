package premise_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/premise/premise"
)

// allEvents follows a list of events to its end.
func allEvents(t *testing.T, s *premise.Store, opts premise.EventOptions) (events []premise.Event) {
	t.Helper()
	for {
		page := must(s.Events(t.Context(), opts))
		if opts.Cursor != "" && len(page.Events) == 0 {
			t.Fatalf("%+v: next led to an empty page", opts)
		}
		if events, opts.Cursor = append(events, page.Events...), page.Next; page.Next == "" {
			return events
		}
	}
}

func seqsOf(events []premise.Event, keep func(premise.Event) bool) (seqs []uint64) {
	for _, e := range events {
		if keep == nil || keep(e) {
			seqs = append(seqs, e.Seq)
		}
	}
	return seqs
}

// checkFilter compares the indexes' answer, in both orders, with a scan of the log.
func checkFilter(t *testing.T, s *premise.Store, log []premise.Event, f premise.EventFilter, limit int) {
	t.Helper()
	is := func(want, got string) bool { return want == "" || want == got }
	want := seqsOf(log, func(e premise.Event) bool {
		return is(f.ID, e.RecordID) && is(f.Type, e.Type) && is(f.OpID, e.OpID) && is(f.Lane, e.Lane) && is(f.ActorProfile, e.ActorProfile) &&
			is(f.Source, e.Source) && !e.Timestamp.Before(f.Start) && (f.End.IsZero() || !e.Timestamp.After(f.End))
	})
	rising := seqsOf(allEvents(t, s, premise.EventOptions{EventFilter: f, Limit: limit, SinceSeq: new(uint64)}), nil)
	falling := seqsOf(allEvents(t, s, premise.EventOptions{EventFilter: f, Limit: limit}), nil)
	if slices.Reverse(falling); !slices.Equal(rising, want) || !slices.Equal(falling, want) {
		t.Fatalf("%+v: %d events oldest first and %d newest first, want %d", f, len(rising), len(falling), len(want))
	}
}

func TestEveryFilterAgreesWithAScan(t *testing.T) {
	clock, random := new(dial), rand.New(rand.NewPCG(4, 4))
	m := openMemory(t, &premise.Options{Clock: clock.now})
	for range 300 {
		changeAtRandom(t, []*premise.Store{m.Store, m.As("agent")}[random.IntN(2)], random, clock.tick())
		lane := []string{"facts", "procedures"}[random.IntN(2)]
		must(m.Put(t.Context(), premise.Draft{Content: "filler", Lane: lane, Source: fmt.Sprint("tool", random.IntN(3))}))
	}
	log := allEvents(t, m.Store, premise.EventOptions{SinceSeq: new(uint64)})
	if seq := must(m.Stats(t.Context())).AuditSeq; uint64(len(log)) != seq || log[len(log)-1].Seq != seq {
		t.Fatalf("%d events for %d seqs", len(log), seq)
	}
	for range 300 {
		e := log[random.IntN(len(log))]
		some := func(value string) string { return []string{value, "", ""}[random.IntN(3)] }
		f := premise.EventFilter{
			ID: some(e.RecordID), Type: some(e.Type), OpID: some(some(e.OpID)), Lane: some(e.Lane), ActorProfile: some(e.ActorProfile), Source: some(e.Source),
		}
		if random.IntN(3) == 0 {
			f.Start = e.Timestamp
		}
		if random.IntN(3) == 0 {
			f.End = e.Timestamp.Add(time.Duration(random.IntN(20)) * time.Second)
		}
		checkFilter(t, m.Store, log, f, 1+random.IntN(200))
	}
}

func TestFiltersSpanChunksOfTheIndex(t *testing.T) {
	const dependents = 70_000
	m := openMemory(t, nil)
	must(m.Put(t.Context(), premise.Draft{ID: "hub", Content: "hub", Source: "rare"}))
	var file strings.Builder
	for i := range dependents {
		fmt.Fprintf(&file, `{"id":"d%d","content":"x","cites":["hub"],"lane":%q}`+"\n", i, []string{"facts", "procedures"}[min(i%9973, 1)])
	}
	imported := must(m.Import(t.Context(), strings.NewReader(file.String()), premise.ImportOptions{}))
	forgot := m.forget("hub")
	must(m.Put(t.Context(), premise.Draft{Content: "last", Source: "rare"}))

	log := allEvents(t, m.Store, premise.EventOptions{SinceSeq: new(uint64), Limit: premise.MaxBatch})
	ids := map[string]bool{}
	for _, e := range log {
		if e.Type == "sr_invalidated" && e.Details.CauseID == "hub" && e.OpID == forgot.OpID {
			ids[e.RecordID], ids[e.LogID] = true, true
		}
	}
	if len(ids) != 2*dependents {
		t.Fatalf("the cascade has %d distinct ids and log ids", len(ids))
	}
	for _, f := range []premise.EventFilter{
		{Source: "rare"}, {Source: "none"}, {Lane: "facts"}, {Type: "sr_deleted"}, {Type: "bulk_revocation"}, {ID: "d69999"},
		{Lane: "facts", OpID: imported.OpID}, {Lane: "facts", OpID: forgot.OpID}, {Start: log[len(log)-1].Timestamp},
	} {
		checkFilter(t, m.Store, log, f, 3)
	}
}

func TestSingleBatchAndImportGiveTheSameAuditFields(t *testing.T) {
	drafts := []premise.Draft{
		{ID: "a", Content: "one", Source: "wiki", Authority: "ops", Subject: "s", Properties: premise.Properties{"team:a"}},
		{ID: "b", Content: "two", Lane: "procedures", Cites: []string{"a"}, Scope: "ann", Source: "chat"},
		{ID: "c", Content: "three", Subject: "s"},
	}
	putAll := func(s *premise.Store) error {
		for _, draft := range drafts {
			must(s.Put(t.Context(), draft))
		}
		return nil
	}
	var trails []string
	for _, write := range []func(*premise.Store){
		func(s *premise.Store) { _ = putAll(s) },
		func(s *premise.Store) { must(s.Batch(t.Context(), premise.BatchOptions{}, putAll)) },
		func(s *premise.Store) {
			must(s.Import(t.Context(), strings.NewReader(asJSON(drafts, nil)), premise.ImportOptions{}))
		},
	} {
		m := openMemory(t, &premise.Options{Clock: new(dial).now})
		write(m.Store)
		events := allEvents(t, m.Store, premise.EventOptions{})
		for i := range events {
			e := &events[i]
			// These are random in each store, so only their presence can be compared.
			for _, field := range []*string{&e.LogID, &e.OpID, &e.Origin, &e.Details.Ref, &e.Details.ContentHash} {
				*field = fmt.Sprint(*field != "")
			}
		}
		trails = append(trails, asJSON(events, nil))
	}
	if trails[0] != trails[1] || trails[0] != trails[2] || strings.Count(trails[0], `"seq"`) != 5 {
		t.Errorf("the trails differ:\n%s", strings.Join(trails, "\n"))
	}
}

func TestATombstoneIsBoundToTheVersionThatItRemoved(t *testing.T) {
	m := openMemory(t, nil)
	must(m.Put(t.Context(), premise.Draft{ID: "a", Content: "old", Authority: "ops"}))
	must(m.Update(t.Context(), "a", premise.Revision{Content: new("new")}))
	m.forget("a")
	must(m.Undelete(t.Context(), "a", premise.UndeleteOptions{}))
	m.reopen()
	events := must(m.Trace(t.Context(), "a", premise.TraceOptions{})).Events
	written, deleted := events[1].Details, events[2]
	want := premise.EventDetails{Ref: written.Ref, Version: 2, ContentHash: written.ContentHash, AuthorityLevel: "ops", Reason: "no longer true"}
	want.TombstoneHash = fmt.Sprintf("%x", sha256.Sum256([]byte("tombstone\n"+deleted.LogID+"\n"+want.Ref+"\n"+want.ContentHash)))
	if !reflect.DeepEqual(deleted.Details, want) || want.ContentHash == events[0].Details.ContentHash {
		t.Errorf("got %+v, want %+v", deleted.Details, want)
	}
	if got := must(m.Inspect(t.Context(), deleted.LogID)); got.Before.State != premise.Valid || got.After.State != premise.Deleted || got.After.Content != "new" {
		t.Errorf("%+v, %+v", got.Before, got.After)
	}
	var states []string
	for opts := (premise.HistoryOptions{Limit: 3}); len(states) == 0 || opts.Cursor != ""; {
		page := must(m.History(t.Context(), "a", opts))
		for _, s := range page.States {
			states = append(states, fmt.Sprint(s.Version, " ", s.State, " ", s.Content))
		}
		opts.Cursor = page.Next
	}
	if want := []string{"3 valid new", "2 deleted new", "2 valid new", "1 valid old"}; !slices.Equal(states, want) {
		t.Errorf("got %q, want %q", states, want)
	}
}

func TestExpandGivesCorrectionsAndAdjustments(t *testing.T) {
	m, ctx := openMemory(t, nil), t.Context()
	m.put("old")
	must(m.Put(ctx, premise.Draft{ID: "mid", Content: "mid", Adjusts: []string{"old"}}))
	wrong := must(m.Correct(ctx, "mid", premise.CorrectOptions{Text: "a typo"})).Correction
	must(m.Correct(ctx, "mid", premise.CorrectOptions{Retract: wrong.ID}))
	must(m.Put(ctx, premise.Draft{ID: "new", Content: "new", Adjusts: []string{"mid"}}))
	trace := must(m.Trace(ctx, "mid", premise.TraceOptions{Expand: true}))
	if trace.Record.State != premise.Superseded || trace.Corrections[0].Correction != *wrong || !trace.Corrections[0].Retracted ||
		trace.Adjusts[0].Content != "about old" || trace.AdjustedBy[0].ID != "new" || trace.Events[1].Target.ID != wrong.ID {
		t.Error(asJSON(trace, nil))
	}
}

// wholeAudit is all that a caller can learn of the past, given every id and log id.
func wholeAudit(t *testing.T, s *premise.Store, log []premise.Event) string {
	ctx, out := t.Context(), new(strings.Builder)
	note := func(answer string) {
		if !strings.HasPrefix(answer, `{"code":"not_found"`) { // which only repeats the question
			out.WriteString(answer + "\n")
		}
	}
	note(asJSON(allEvents(t, s, premise.EventOptions{}), nil))
	note(asJSON(s.Feed(ctx, premise.FeedOptions{})))
	for _, e := range log {
		note(asJSON(s.Inspect(ctx, e.LogID)))
		note(asJSON(allEvents(t, s, premise.EventOptions{EventFilter: premise.EventFilter{ID: e.RecordID}}), nil))
		note(asJSON(s.Trace(ctx, e.RecordID, premise.TraceOptions{Expand: true})))
		note(asJSON(s.History(ctx, e.RecordID, premise.HistoryOptions{})))
		for _, then := range log {
			note(asJSON(s.Lookup(ctx, premise.Selector{ID: e.RecordID, AsOf: premise.AtSeq(then.Seq)})))
		}
		for _, state := range []premise.State{premise.Valid, premise.Stale, premise.Corrected, premise.Superseded, premise.Erased} {
			note(asJSON(s.List(ctx, premise.ListOptions{State: state, AsOf: premise.AtSeq(e.Seq)})))
		}
	}
	return out.String()
}

func TestTheAuditHidesWhatACallerCannotRead(t *testing.T) {
	m, ctx := openMemory(t, nil), t.Context()
	m.put("shared")
	must(m.Put(ctx, premise.Draft{ID: "secret-id", Content: "secret text", Scope: "bob", Cites: []string{"shared"}}))
	m.put("derived", "secret-id")
	must(m.Property(ctx, premise.PropertyEdit{Action: premise.Connect, IDs: []string{"shared"}, Other: "secret-id"}))
	must(m.Correct(ctx, "secret-id", premise.CorrectOptions{Text: "secret correction"}))
	must(m.Readmit(ctx, "derived", premise.ReadmitOptions{Cites: []string{}}))
	must(m.Readmit(ctx, "secret-id", premise.ReadmitOptions{Content: new("secret again")}))
	must(m.Put(ctx, premise.Draft{ID: "later", Content: "later", Cites: []string{"secret-id"}, Latest: true}))
	must(m.Forget(ctx, "secret-id", premise.ForgetOptions{Reason: "secret reason"}))

	log := allEvents(t, m.Store, premise.EventOptions{})
	all, anns := wholeAudit(t, m.Scope("bob"), log), wholeAudit(t, m.Scope("ann"), log)
	for _, secret := range []string{"secret-id", "secret text", "secret correction", "secret reason"} {
		if !strings.Contains(all, secret) || strings.Contains(anns, secret) {
			t.Errorf("%q: its own scope sees it %v, and another %v", secret, strings.Contains(all, secret), strings.Contains(anns, secret))
		}
	}
	if !strings.Contains(anns, `"cause_id":"hidden"`) {
		t.Error("the cascade is not shown")
	}
}

func TestNoReadOfThePastHasErasedText(t *testing.T) {
	m, ctx := openMemory(t, nil), t.Context()
	must(m.Put(ctx, premise.Draft{ID: "a", Content: "secret one", Scope: "secret scope", Subject: "secret subject", Properties: premise.Properties{"secret:put"}}))
	m.put("b", "a")
	must(m.Update(ctx, "a", premise.Revision{Content: new("secret two")}))
	must(m.Property(ctx, premise.PropertyEdit{Action: premise.Group, IDs: []string{"a"}, Group: "secret group"}))
	must(m.Correct(ctx, "a", premise.CorrectOptions{Text: "secret correction"}))
	before := wholeAudit(t, m.Store, allEvents(t, m.Store, premise.EventOptions{}))
	for _, secret := range []string{" one", " two", " scope", " subject", ":put", " group", " correction"} {
		if !strings.Contains(before, "secret"+secret) {
			t.Errorf("the control lacks secret%s", secret)
		}
	}
	// The readers that those queries left open must not hold the erasure up.
	must(m.Erase(ctx, "a", premise.EraseOptions{Reason: "asked", Cascade: new(false)}))
	if after := wholeAudit(t, m.Store, allEvents(t, m.Store, premise.EventOptions{})); strings.Contains(after, "secret") {
		t.Error(after)
	}
	_, err := m.Lookup(ctx, premise.Selector{ID: "a", AsOf: premise.AtSeq(1)})
	_ = refused(t, premise.ErrErased, err)
}

func TestTheFeedHasNoGapsUnderLoad(t *testing.T) {
	const writers, rounds, eventsPerRound = 4, 40, 4
	m := openMemory(t, nil)
	var running sync.WaitGroup
	defer running.Wait()
	for w := range writers {
		running.Go(func() {
			for i := range rounds {
				id := fmt.Sprint(w, "-", i)
				m.put(id)
				m.put(id+"-derived", id)
				m.forget(id)
			}
		})
	}
	var last uint64
	for e, err := range m.Follow(t.Context(), 0, premise.EventFilter{}) {
		if last++; err != nil || e.Seq != last {
			t.Fatalf("got seq %d, want %d: %v", e.Seq, last, err)
		}
		if last == writers*rounds*eventsPerRound {
			break
		}
	}
	page := must(m.Feed(t.Context(), premise.FeedOptions{EventFilter: premise.EventFilter{Lane: "procedures"}, Wait: time.Millisecond}))
	if len(page.Events) != 0 || page.LastSeq != last {
		t.Errorf("a filtered feed says %+v at seq %d", page, last)
	}
}

func TestAWaitingFeedEndsWithItsContextOrItsStore(t *testing.T) {
	s := must(premise.Open(t.TempDir(), nil))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := s.Feed(ctx, premise.FeedOptions{Wait: time.Hour}); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
	time.AfterFunc(10*time.Millisecond, func() { s.Close() })
	_, err := s.Feed(t.Context(), premise.FeedOptions{Wait: time.Hour})
	_ = refused(t, premise.ErrUnavailable, err)
	if err := s.Close(); err != nil {
		t.Error(err)
	}
}

func TestEventsThatAreNotAboutARecord(t *testing.T) {
	m, ctx := openMemory(t, nil), t.Context()
	must(m.Put(ctx, premise.Draft{ID: "private", Content: "x", Scope: "bob"}))
	must(m.TokenCreate(ctx, premise.TokenOptions{Profile: "agent"}))
	session := must(m.SessionOpen(ctx, premise.SessionOptions{})).Session
	effect := must(m.EffectBegin(ctx, premise.Intent{Session: session, Target: "mail", Environment: "prod", Payload: []byte("hi"), Cites: []string{"private"}}))

	tokens := premise.EventOptions{EventFilter: premise.EventFilter{Type: "token_created"}}
	if got := asJSON(allEvents(t, m.Store, tokens)[0].Details, nil); got != `{"profile":"agent"}` {
		t.Errorf("a token's details are %s", got)
	}
	if got := allEvents(t, m.Scope("ann"), tokens); len(got) > 0 {
		t.Errorf("a scoped caller sees %+v", got)
	}
	for s, want := range map[*premise.Store]string{m.Store: must(m.Get("private")).Ref(), m.Scope("ann"): premise.Hidden} {
		begun := must(s.Trace(ctx, effect.OpID, premise.TraceOptions{})).Events[0]
		if *begun.Target != (premise.EventTarget{Type: "effect", ID: effect.OpID}) || string(begun.Details.Other["cites"]) != `["`+want+`"]` {
			t.Error(asJSON(begun, nil))
		}
	}
}
