package fuzz

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/engine"
	histories "github.com/premise/premise/internal/history"
)

// loggedTruth is what a salvage's summary is held against.
type loggedTruth struct {
	events []premise.Event
	// valid has, for the last seq of each change, the content of every valid record.
	valid map[uint64]map[string]string
}

func loggedTruthOf(s *sample) loggedTruth {
	truth := loggedTruth{events: allEventsOf(s.t, s.Store), valid: map[uint64]map[string]string{}}
	var ends []uint64
	succeed(s.t, s.engine.ReadHistory(func(r *histories.Reader) error {
		for seq := uint64(1); seq <= uint64(len(truth.events)); seq = ends[len(ends)-1] + 1 {
			stored, err := r.CommitAt(seq)
			if err != nil {
				return err
			}
			ends = append(ends, stored.UnitEnd)
		}
		return nil
	}))
	for _, seq := range ends {
		truth.valid[seq] = validContents(s.t, s.Store, premise.AtSeq(seq))
	}
	return truth
}

func allEventsOf(t *testing.T, store *premise.Store) []premise.Event {
	page, err := store.Feed(t.Context(), premise.FeedOptions{Limit: 1000})
	succeed(t, err)
	return page.Events
}

func validContents(t *testing.T, store *premise.Store, asOf premise.Moment) map[string]string {
	page, err := store.List(t.Context(), premise.ListOptions{AsOf: asOf})
	succeed(t, err)
	contents := map[string]string{}
	for _, record := range page.Records {
		contents[record.ID] = record.Content
	}
	return contents
}

func (l loggedTruth) changesAfter(seq uint64) (changes uint64) {
	for end := range l.valid {
		if end > seq {
			changes++
		}
	}
	return changes
}

func (v *victim) checkSalvage(t *testing.T, damaged string, h harm, withArchive bool) (outcome string) {
	dir, opts := damaged+"-salvaged", premise.SalvageOptions{}
	if withArchive {
		opts.Archive = v.archive
	}
	before := readStoreFiles(t, damaged)
	summary, err := premise.Salvage(t.Context(), dir, damaged, opts)
	if !readStoreFiles(t, damaged).equal(before) {
		t.Fatal("the salvage changed files")
	}
	if errors.Is(err, premise.ErrCorrupt) && strings.Contains(err.Error(), "restore a backup") {
		if slices.Contains(h.paths, engine.IdentityFile) {
			return "nothing, for want of the identity"
		}
		if opts.Archive == "" && slices.ContainsFunc(h.paths, func(name string) bool { return name == engine.HistoryDir || strings.HasSuffix(name, ".sst") }) {
			return "nothing, for want of the first commit"
		}
	}
	succeed(t, err)
	store, err := v.open(dir)
	succeed(t, err)
	defer store.Close()
	if verified, err := store.Verify(t.Context(), premise.VerifyOptions{}); err != nil || !verified.OK {
		t.Fatalf("verify after %+v: %v %q", summary, err, verified.Problems)
	}

	last, events := uint64(len(v.log.events)), allEventsOf(t, store)
	sameEvent := func(a, b premise.Event) bool {
		return a.LogID == b.LogID && a.Type == b.Type && a.RecordID == b.RecordID
	}
	if v.log.valid[summary.Seq] == nil || !slices.EqualFunc(events[:summary.Seq], v.log.events[:summary.Seq], sameEvent) {
		t.Fatalf("%+v: that is not a whole prefix of the log", summary)
	}
	lost, witnessed := v.log.changesAfter(summary.Seq), !slices.Contains(h.paths, engine.WitnessFile)
	if summary.LostChanges > lost || witnessed && summary.LostChanges < lost || lost > 0 && (!summary.Gap || opts.Archive != "") {
		t.Fatalf("%+v, of a log that ends at seq %d, %d changes later", summary, last, lost)
	}
	switch {
	case summary.Gap:
		v.checkHeld(t, store, summary)
		if summary.Seq == last {
			return "the whole log, but held, since its end is unknown"
		}
		return "the log up to a hole, and held"
	case summary.LostTexts > 0:
		v.checkServed(t, store, summary)
		return "the whole log, less some texts"
	}
	answers := v.ask(t, store)
	delete(answers, askEvents)
	delete(answers, askExport)
	if answers.expect(t, v.answers) > 0 {
		t.Fatal("the salvaged store is corrupt")
	}
	return "everything"
}

// checkHeld wants nothing served and nothing run until the operator says so.
func (v *victim) checkHeld(t *testing.T, store *premise.Store, summary premise.SalvageSummary) {
	ctx := t.Context()
	if served := validContents(t, store, premise.Moment{}); len(served) > 0 {
		t.Fatalf("despite a gap, it serves %q", served)
	}
	if _, err := store.Authenticate(v.sample.token); !errors.Is(err, premise.ErrDenied) {
		t.Fatalf("despite a gap, a token gave %v", err)
	}
	opened, err := store.SessionOpen(ctx, premise.SessionOptions{})
	succeed(t, err)
	if _, err := store.EffectBegin(ctx, premise.Intent{Session: opened.Session, Key: "new", Target: "payments", Environment: "prod", Payload: []byte("new")}); !errors.Is(err, premise.ErrBlocked) {
		t.Fatalf("despite a gap, an effect gave %v", err)
	}
	if summary.Held > 0 {
		back, err := store.ReadmitOp(ctx, summary.HeldOpID, premise.ReadmitOpOptions{})
		if err != nil || back.Readmitted != summary.Held {
			t.Fatalf("%+v, but readmitting gave %+v, %v", summary, back, err)
		}
	}
	for _, id := range summary.Changed {
		if !slices.ContainsFunc(v.log.events[summary.Seq:], func(e premise.Event) bool { return e.RecordID == id }) {
			t.Fatalf("no lost change was about %q", id)
		}
	}
	v.checkServed(t, store, summary)
}

// checkServed wants just the records that were valid at the summary's seq, less
// those that it lists and their dependents.
func (v *victim) checkServed(t *testing.T, store *premise.Store, summary premise.SalvageSummary) {
	served, want, listed := validContents(t, store, premise.Moment{}), v.log.valid[summary.Seq], slices.Concat(summary.Textless, summary.Changed)
	for id, content := range served {
		// The past that the truth was read from no longer shows what was erased since.
		erasureLost := slices.ContainsFunc(v.log.events[summary.Seq:], func(e premise.Event) bool { return e.RecordID == id && e.Type == "sr_erased" })
		if content != want[id] && !erasureLost || slices.Contains(listed, id) {
			t.Fatalf("%+v, yet %q is served as %q", summary, id, content)
		}
	}
	for id := range want {
		if _, ok := served[id]; !ok {
			why, err := store.Explain(t.Context(), id)
			if succeed(t, err); why.Cause == nil || !slices.Contains(listed, why.Cause.ID) {
				t.Fatalf("%+v does not account for %+v", summary, why)
			}
		}
	}
}
