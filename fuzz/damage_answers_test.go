package fuzz

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
)

// storeAnswers is what a store says to every kind of read, by question.
type storeAnswers map[string]string

const corruptAnswer = "corrupt"

// The questions that reach the log's end, which a salvage adds to.
const (
	askEvents = "events"
	askExport = "export"
)

func askEverything(t *testing.T, store *premise.Store, session string) storeAnswers {
	ctx, answers := t.Context(), storeAnswers{}
	ask := func(question ...any) func(any, error) {
		return func(reply any, err error) {
			if err != nil {
				reply = premise.AsError(err)
			}
			text, jsonErr := json.Marshal(reply, json.Deterministic(true))
			if succeed(t, jsonErr); errors.Is(err, premise.ErrCorrupt) {
				text = []byte(corruptAnswer)
			}
			answers[fmt.Sprint(question...)] = string(text)
		}
	}
	earlier := premise.AtSeq(20)
	for _, id := range sampleIDs {
		view, err := store.Get(id)
		ask("get ", id)(view.Content, err)
		ask("lookup ", id)(store.Lookup(ctx, premise.Selector{ID: id}))
		ask("lookup earlier ", id)(store.Lookup(ctx, premise.Selector{ID: id, AsOf: earlier}))
		ask("explain ", id)(store.Explain(ctx, id))
		ask("history ", id)(store.History(ctx, id, premise.HistoryOptions{}))
		ask("trace ", id)(store.Trace(ctx, id, premise.TraceOptions{Expand: true}))
		ask("impact ", id)(store.Impact(ctx, id, premise.ImpactOptions{}))
	}
	for _, state := range []premise.State{premise.Valid, premise.Stale, premise.Deleted, premise.Superseded} {
		ask("list ", state)(store.List(ctx, premise.ListOptions{State: state}))
	}
	ask("list earlier")(store.List(ctx, premise.ListOptions{AsOf: earlier}))
	ask("search")(store.Search(ctx, "the vendor rate", premise.SearchOptions{}))
	ask(askEvents)(store.Events(ctx, premise.EventOptions{Limit: 1000}))
	ask("forgets")(store.Events(ctx, premise.EventOptions{EventFilter: premise.EventFilter{Type: "sr_deleted", Start: sampleStart}}))
	ask("effects")(store.EffectList(ctx, premise.EffectListOptions{}))
	ask("session")(store.SessionManifest(ctx, session))
	ask("policy")(store.PolicyGet(ctx))
	ask("tokens")(store.TokenList(ctx))
	ask("keys")(store.KeyList(ctx))
	var bundle bytes.Buffer
	if _, err := store.Export(ctx, &bundle, premise.ExportOptions{}); err != nil {
		ask(askExport)(nil, err)
	} else {
		ask(askExport)(premise.VerifyBundle(ctx, &bundle, premise.VerifyOptions{}))
	}
	return answers
}

// expect fails on any answer that is neither the truth nor corrupt, and counts the latter.
func (a storeAnswers) expect(t *testing.T, truth storeAnswers) (corrupt int) {
	t.Helper()
	for question, answer := range a {
		if answer == corruptAnswer {
			corrupt++
		} else if answer != truth[question] {
			t.Fatalf("%s:\n got %s\nwant %s", question, answer, truth[question])
		}
	}
	return corrupt
}
