package premise_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/premise/premise"
)

// pastStore is a store whose records were imported, after which a quarter were
// updated and a twentieth forgotten, one call each.
type pastStore struct {
	*premise.Store
	ids, updated []string
	imported     premise.Moment // a seq
	importedAt   premise.Moment // a time
	events       uint64
}

func openPastStore(b *testing.B, records int) *pastStore {
	ctx, text := b.Context(), strings.Repeat("twenty bytes of text", 10)
	s := &pastStore{Store: must(premise.Open(b.TempDir(), nil))}
	b.Cleanup(func() { s.Close() })
	var file bytes.Buffer
	for i := range records {
		s.ids = append(s.ids, fmt.Sprintf("record-%07d", i))
		fmt.Fprintf(&file, `{"id":%q,"lane":%q,"content":"%d %s"}`+"\n", s.ids[i], []string{"facts", "facts", "procedures"}[i%3], i, text)
	}
	must(s.Import(ctx, &file, premise.ImportOptions{}))
	s.imported, s.importedAt = premise.AtSeq(uint64(records)), premise.AtTime(time.Now())
	err := s.Pipeline(func(p *premise.Store) {
		for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(records)[:records/4] {
			must(p.Update(ctx, s.ids[i], premise.Revision{Content: &text}))
			if s.updated = append(s.updated, s.ids[i]); i%5 == 0 {
				must(p.Forget(ctx, s.ids[i], premise.ForgetOptions{Reason: "retired"}))
			}
		}
	})
	if err != nil || s.Close() != nil {
		b.Fatal("could not fill the store", err)
	}
	s.Store = must(premise.Open(s.Dir(), nil))
	s.events = must(s.Stats(ctx)).AuditSeq
	return s
}

func BenchmarkAudit(b *testing.B) {
	for _, records := range []int{40_000, 400_000} {
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			ctx, s, random := b.Context(), openPastStore(b, records), rand.New(rand.NewPCG(2, 2))
			run := func(name string, query func()) {
				b.Run(name, func(b *testing.B) {
					for b.ReportAllocs(); b.Loop(); {
						query()
					}
				})
			}
			pick := func(ids []string) string { return ids[random.IntN(len(ids))] }
			page := func(filter premise.EventFilter, from uint64) func() {
				return func() {
					cursor := fmt.Sprint(from + random.Uint64N(s.events-from))
					if len(must(s.Events(ctx, premise.EventOptions{EventFilter: filter, Cursor: cursor})).Events) != 100 {
						b.Fatal("the page is not full")
					}
				}
			}
			get := func(ids []string, at premise.Moment) func() {
				return func() { must(s.Lookup(ctx, premise.Selector{ID: pick(ids), AsOf: at})) }
			}
			run("trace", func() { must(s.Trace(ctx, pick(s.ids), premise.TraceOptions{})) })
			run("trace-updated", func() { must(s.Trace(ctx, pick(s.updated), premise.TraceOptions{})) })
			run("page-lane", page(premise.EventFilter{Lane: "procedures"}, 1000))
			run("page-updates", page(premise.EventFilter{Lane: "procedures", Type: "sr_updated"}, uint64(records)+2000))
			run("page-deletes", page(premise.EventFilter{Type: "sr_deleted"}, uint64(records)+2000))
			run("as-of-seq", get(s.ids, s.imported))
			run("as-of-time", get(s.ids, s.importedAt))
			run("as-of-replaced", get(s.updated, s.imported))
		})
	}
}
