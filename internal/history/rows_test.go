package history_test

import (
	"bytes"
	"context"
	"io"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/internal/state"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// variedStore has rows in every key space and in most tables.
func variedStore(f *testing.F) *premise.Store {
	ctx, store, other := f.Context(), must(premise.Open(f.TempDir(), nil)), must(premise.Open(f.TempDir(), nil))
	f.Cleanup(func() { must(0, store.Close()) })
	must(other.Put(ctx, premise.Draft{ID: "far", Content: "from elsewhere"}))
	var bundle bytes.Buffer
	must(other.Export(ctx, &bundle, premise.ExportOptions{}))
	must(0, other.Close())
	must(store.Import(ctx, &bundle, premise.ImportOptions{}))

	must(store.PolicySet(ctx, []byte("[lanes.notes]"), premise.PolicyOptions{}))
	must(store.Put(ctx, premise.Draft{ID: "a", Content: "one", Subject: "count", Properties: []string{"team:red"}}))
	must(store.Put(ctx, premise.Draft{ID: "b", Content: "two", Cites: []string{"a", "far"}, ExpiresAt: time.Now().AddDate(1, 0, 0)}))
	must(store.Put(ctx, premise.Draft{ID: "a2", Content: "three", Subject: "count"}))
	must(store.Readmit(ctx, "b", premise.ReadmitOptions{Cites: []string{"a2"}}))
	must(store.Scope("ann").Put(ctx, premise.Draft{ID: "secret", Content: "four"}))
	must(store.EraseScope(ctx, "ann", premise.EraseOptions{Reason: "asked"}))
	session := must(store.SessionOpen(ctx, premise.SessionOptions{})).Session
	begun := must(store.EffectBegin(ctx, premise.Intent{Session: session, Key: "k", Target: "t", Environment: "test", PayloadHash: "h", Cites: []string{"b"}}))
	must(store.EffectFinish(ctx, begun.OpID, begun.Attempt, premise.Outcome{State: premise.FullyCommitted}))
	must(store.Forget(ctx, "a2", premise.ForgetOptions{Reason: "wrong"}))
	return store
}

// readPast makes the reads that decode the history. Errors are among the answers.
func readPast(ctx context.Context, store *premise.Store) (answers []byte) {
	note := func(answer any, err error) {
		answers = append(answers, must(json.Marshal([]any{answer, err != nil}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)))...)
	}
	note(store.Events(ctx, premise.EventOptions{}))
	note(store.Events(ctx, premise.EventOptions{EventFilter: premise.EventFilter{Type: "sr_ingested", Lane: "facts"}}))
	for _, id := range []string{"a", "b", "far", "secret"} {
		note(store.History(ctx, id, premise.HistoryOptions{}))
		note(store.Trace(ctx, id, premise.TraceOptions{}))
	}
	note(store.List(ctx, premise.ListOptions{AsOf: premise.AtTime(time.Unix(1<<33, 0))}))
	note(store.List(ctx, premise.ListOptions{AsOf: premise.AtSeq(6)}))
	erasure, err := store.Erase(ctx, "a", premise.EraseOptions{Reason: "test", Cascade: new(true), DryRun: true})
	note(erasure.Erased, err)
	_, err = store.Export(ctx, io.Discard, premise.ExportOptions{})
	note(nil, err)
	return answers
}

// FuzzRow changes any one value of the history. No reader may panic, and verify
// must object if an answer changes. The input is a patch, since hashes differ
// from run to run.
func FuzzRow(f *testing.F) {
	store := variedStore(f)
	e := must(link.EngineOf(store))
	must(0, e.Snapshot())
	rows, sound := must(e.History.Rows()), readPast(f.Context(), store)
	for n := range rows {
		f.Add(uint8(n), uint16(n), []byte{1}, uint8(0))
		f.Add(uint8(n), uint16(0), []byte{}, uint8(1))
	}
	f.Add(uint8(0), uint16(0), []byte{0x30}, uint8(0))      // the end of a change of several commits
	f.Add(uint8(80), uint16(126), []byte{0x30}, uint8(0))   // a payload that is not JSON
	f.Add(uint8(128), uint16(0), []byte{1, 0x9d}, uint8(1)) // a version that does not exist
	f.Add(uint8(207), uint16(0), []byte{}, uint8(24))       // the whole text of a dead version
	f.Add(uint8(11), uint16(89), []byte{0x1a}, uint8(0))    // an event about no record
	f.Fuzz(func(t *testing.T, n uint8, at uint16, patch []byte, cut uint8) {
		key, original := rows[int(n)%len(rows)][0], rows[int(n)%len(rows)][1]
		value := bytes.Clone(original)
		for i, flip := range patch {
			if len(value) <= int(at)%(len(original)+1)+i {
				value = append(value, 0)
			}
			value[int(at)%(len(original)+1)+i] ^= flip
		}
		must(0, e.History.SetRow(key, value[:max(len(value)-int(cut), 0)]))
		defer func() { must(0, e.History.SetRow(key, original)) }()

		_ = e.History.Load(state.New(e.State.Identity)) // it must not panic
		verdict, err := store.Verify(t.Context(), premise.VerifyOptions{})
		if answers := readPast(t.Context(), store); err == nil && verdict.OK && !bytes.Equal(answers, sound) {
			t.Fatalf("verify accepts key %q as %x for %x, and the answers are\n%s\nfor\n%s", key, value, original, answers, sound)
		}
	})
}
