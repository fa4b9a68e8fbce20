package fuzz

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	histories "github.com/premise/premise/internal/history"
)

var rewriteFixtures = flag.Bool("fixtures", false, "write testdata/fixtures anew, after a deliberate change of format")

// The fixtures are the sample as a crash left it, and its bundle. They show that
// this release reads what an earlier one wrote.
const (
	fixtureStore  = "testdata/fixtures/store"
	fixtureBundle = "testdata/fixtures/sample.bundle"
)

func TestFixtures(t *testing.T) {
	if *rewriteFixtures {
		writeFixtures(t)
	}
	exported, err := os.ReadFile(fixtureBundle)
	succeed(t, err)
	opts := &premise.Options{Clock: func() time.Time { return sampleStart }}

	t.Run("store", func(t *testing.T) {
		dir := readStoreFiles(t, fixtureStore).write(t, t.TempDir())
		db, err := histories.Inspect(filepath.Join(dir, engine.HistoryDir), nil)
		succeed(t, err)
		if succeed(t, db.Close()); db.Applied().Seq == 0 || db.Applied().Seq >= fixtureSeq {
			t.Errorf("its snapshot is at seq %d; want one, with log after it", db.Applied().Seq)
		}
		store := openVerified(t, dir, opts)
		var out bytes.Buffer
		_, err = store.Export(t.Context(), &out, premise.ExportOptions{})
		succeed(t, err)
		expectEveryKind(t, out.Bytes())
		expectFixture(t, store)
	})
	t.Run("bundle", func(t *testing.T) {
		expectEveryKind(t, exported)
		if v, err := premise.VerifyBundle(t.Context(), bytes.NewReader(exported), premise.VerifyOptions{}); err != nil || !v.OK || v.Seq != fixtureSeq {
			t.Fatalf("%+v, %v", v, err)
		}
		dir := t.TempDir()
		_, err := premise.Restore(t.Context(), dir, bytes.NewReader(exported), premise.RestoreOptions{})
		succeed(t, err)
		expectFixture(t, openVerified(t, dir, opts))
	})
}

func writeFixtures(t *testing.T) {
	s := newSample(t, "")
	s.live(func() {})
	succeed(t, os.RemoveAll(fixtureStore))
	readStoreFiles(t, copyOfOpenStore(t, s.Dir())).write(t, fixtureStore)
	succeed(t, os.WriteFile(fixtureBundle, s.bundleOf(s.Store, premise.ExportOptions{}).Bytes(), 0o600))
}

func expectEveryKind(t *testing.T, exported []byte) {
	r, err := bundle.NewReader(bytes.NewReader(exported))
	succeed(t, err)
	var found [256]bool
	_, err = r.Each(func(item bundle.Item) error {
		_, ops, err := item.Open()
		for _, op := range ops {
			found[op.Kind] = true
		}
		return err
	})
	succeed(t, err)
	for kind, found := range found {
		if name := commit.Kind(kind).EventType(); name != "" && !found {
			t.Errorf("no commit is of kind %d (%s); add one to the sample, and run: make fixtures", kind, name)
		}
	}
}

// fixtureReport collects what a store says, a line at a time.
type fixtureReport struct{ strings.Builder }

func (r *fixtureReport) line(words ...any) {
	fmt.Fprintln(r, strings.Join(strings.Fields(fmt.Sprintln(words...)), " "))
}

func (r *fixtureReport) expect(t *testing.T, what, want string) {
	t.Helper()
	if got := "\n" + r.String(); got != want {
		t.Errorf("%s are:%s\nwant:%s", what, got, want)
	}
	r.Reset()
}

func expectFixture(t *testing.T, store *premise.Store) {
	var r fixtureReport
	ctx := t.Context()
	for _, id := range sampleIDs {
		record, err := store.Lookup(ctx, premise.Selector{ID: id})
		if refusal, ok := errors.AsType[*premise.Error](err); ok && refusal.Cause != nil {
			r.line(id, refusal.Code, "by", refusal.Cause.EventType, "of", refusal.Cause.ID, refusal.Cause.Reason)
			continue
		}
		succeed(t, err)
		var cites []string
		for _, cite := range record.Cites {
			cites = append(cites, cite.ID)
		}
		r.line(id, record.Version, record.Lane, record.Scope, record.Subject, record.Content, cites, record.Properties)
	}
	r.expect(t, "the records", fixtureRecords)

	for _, id := range []string{"host", "backup", "port", "address", "owner"} {
		past, err := store.History(ctx, id, premise.HistoryOptions{})
		succeed(t, err)
		for _, was := range past.States {
			r.line(id, was.Seq, was.Version, was.State, was.Content)
		}
	}
	r.expect(t, "the histories", fixtureHistories)

	for _, e := range allEventsOf(t, store)[:fixtureSeq] {
		r.line(e.Seq, e.Timestamp.Sub(sampleStart), e.Principal, e.Type, e.RecordID)
	}
	r.expect(t, "the events", fixtureEvents)

	effects, err := store.EffectList(ctx, premise.EffectListOptions{})
	succeed(t, err)
	for _, e := range effects.Effects {
		r.line(e.Key, e.Target, e.State, e.Receipt, "steps:", len(e.Steps), "conflict:", e.Conflict)
	}
	r.expect(t, "the effects", fixtureEffects)

	policy, policyErr := store.PolicyGet(ctx)
	tokens, tokensErr := store.TokenList(ctx)
	keys, keysErr := store.KeyList(ctx)
	succeed(t, errors.Join(policyErr, tokensErr, keysErr))
	r.line("bulk:", *policy.File.BulkThreshold, "notes at home:", policy.File.Lanes["notes"].Home, "clerk reads:", policy.File.Profiles["clerk"].Read)
	for _, token := range tokens {
		r.line("token", token.Name, token.Profile, "revoked:", !token.RevokedAt.IsZero())
	}
	for _, key := range keys {
		r.line("key", key.Name, fmt.Sprintf("%x", key.PublicKey[:4]), "retired:", !key.RetiredAt.IsZero())
	}
	r.expect(t, "the rules", fixtureRules)
}
