package premise_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/premise/premise"
)

func TestAFeedFromPastTheEndOfTheLogIsRefused(t *testing.T) {
	m, ctx := openMemory(t, nil), t.Context()
	m.put("a")
	must(m.Put(ctx, premise.Draft{ID: "his", Content: "x", Scope: "bo"}))
	for _, caller := range []*premise.Store{m.Store, m.Scope("ann")} {
		if page := must(caller.Feed(ctx, premise.FeedOptions{SinceSeq: 2})); page.LastSeq != 2 || len(page.Events) != 0 {
			t.Errorf("at the end: %+v", page)
		}
		for _, since := range []uint64{3, math.MaxUint64} {
			_, err := caller.Feed(ctx, premise.FeedOptions{SinceSeq: since, Wait: time.Millisecond})
			if fault := refused(t, premise.ErrInvalid, err); fault.Field != "since_seq" || !strings.Contains(fault.Message, "the last event is 2") {
				t.Errorf("%+v", fault)
			}
		}
	}
	for _, err := range m.Follow(ctx, 3, premise.EventFilter{}) {
		_ = refused(t, premise.ErrInvalid, err)
	}
}

func TestAFeedCanStartAtTheSeqInStatsWhileOthersWrite(t *testing.T) {
	m, done := openMemory(t, nil), make(chan struct{})
	go func() {
		defer close(done)
		for range 200 {
			must(m.Put(t.Context(), premise.Draft{Content: "x"}))
		}
	}()
	for since := uint64(0); since < 200; {
		since = m.auditSeq()
		if _, err := m.Feed(t.Context(), premise.FeedOptions{SinceSeq: since}); err != nil {
			t.Error(err)
		}
	}
	<-done
}
