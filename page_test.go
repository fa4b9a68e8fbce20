package premise_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/premise/premise"
)

func eachAsJSON[T any](items []T, err error) ([]string, error) {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = asJSON(item, nil)
	}
	return texts, err
}

// pagedLists fills a store, and returns each of its lists that takes a cursor.
func pagedLists(m *memory) map[string]func(cursor string) ([]string, error) {
	ctx, w := m.t.Context(), newWorker(m.t, m.Store, "")
	m.put("hub")
	for i := range 3 {
		id := fmt.Sprint(i)
		m.put("leaf"+id, "hub")
		m.put("root" + id)
		m.put("stale"+id, "root"+id)
		m.forget("root" + id)
		must(m.EffectBegin(ctx, premise.Intent{Session: w.session, Key: id, Target: id, Environment: "test", PayloadHash: "h"}))
	}
	list := func(opts premise.ListOptions) func(string) ([]string, error) {
		return func(cursor string) ([]string, error) {
			opts.Cursor = cursor
			page, err := m.List(ctx, opts)
			return eachAsJSON(page.Records, err)
		}
	}
	return map[string]func(string) ([]string, error){
		"list":       list(premise.ListOptions{State: premise.Stale}),
		"list as_of": list(premise.ListOptions{State: premise.Stale, AsOf: premise.AtSeq(m.auditSeq())}),
		"search": func(cursor string) ([]string, error) {
			result, err := m.Search(ctx, "about", premise.SearchOptions{Cursor: cursor})
			return eachAsJSON(result.Hits, err)
		},
		"explain": func(cursor string) ([]string, error) {
			explanation, err := m.ExplainPart(ctx, "stale0", premise.ExplainOptions{Cursor: cursor})
			return explanation.Path, err
		},
		"impact": func(cursor string) ([]string, error) {
			impact, err := m.Impact(ctx, "hub", premise.ImpactOptions{Cursor: cursor})
			return impact.IDs, err
		},
		"nearby": func(cursor string) ([]string, error) {
			near, err := m.Nearby(ctx, "hub", premise.NearbyOptions{Cursor: cursor})
			return eachAsJSON(near.Edges, err)
		},
		"stale_causes": func(cursor string) ([]string, error) {
			page, err := m.StaleCauses(ctx, premise.CauseOptions{Cursor: cursor})
			return eachAsJSON(page.Causes, err)
		},
		"events": func(cursor string) ([]string, error) {
			page, err := m.Events(ctx, premise.EventOptions{Cursor: cursor})
			return eachAsJSON(page.Events, err)
		},
		"trace": func(cursor string) ([]string, error) {
			page, err := m.Trace(ctx, "root0", premise.TraceOptions{EventOptions: premise.EventOptions{Cursor: cursor}})
			return eachAsJSON(page.Events, err)
		},
		"history": func(cursor string) ([]string, error) {
			history, err := m.History(ctx, "root0", premise.HistoryOptions{Cursor: cursor})
			return eachAsJSON(history.States, err)
		},
		"effect_list": func(cursor string) ([]string, error) {
			page, err := m.EffectList(ctx, premise.EffectListOptions{Cursor: cursor})
			return eachAsJSON(page.Effects, err)
		},
	}
}

// FuzzCursor checks that every list refuses a cursor by name, or goes on with a
// run of its own items.
func FuzzCursor(f *testing.F) {
	m := openMemory(f, nil)
	lists := pagedLists(m)
	op := must(m.Explain(f.Context(), "stale1")).Cause.OpID
	effect := must(m.EffectList(f.Context(), premise.EffectListOptions{})).Effects[0].OpID
	for _, cursor := range []string{"2", "-1", "4294967296", "9223372036854775807", "other:1", ":"} {
		f.Add(uint8(0), cursor)
	}
	f.Add(uint8(1), ":1")
	f.Add(uint8(2), "")
	f.Fuzz(func(t *testing.T, start uint8, rest string) {
		cursor := [...]string{"", op, effect}[start%3] + rest // these differ from run to run
		for name, list := range lists {
			items, err := list(cursor)
			if err != nil {
				if fault := premise.AsError(err); fault.Code != premise.ErrInvalid || fault.Field != "cursor" || len(fault.Message) > 1000 {
					t.Errorf("%s: %v", name, err)
				}
			} else if whole := must(list("")); len(items) > 0 {
				if at := slices.Index(whole, items[0]); at < 0 || !slices.Equal(items, whole[at:min(at+len(items), len(whole))]) {
					t.Errorf("%s goes on with %s, in %s", name, items, whole)
				}
			}
		}
	})
}
