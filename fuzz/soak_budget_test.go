package fuzz

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/premise/premise"
)

// Sessions, effects and tombstones stay in memory for good, so what each costs is a limit.
func TestWhatStaysKeepsToItsBudget(t *testing.T) {
	const count = 1000
	dir, sessions := t.TempDir(), make([]string, count)
	heapAfter := func(change func(*premise.Store, int)) int {
		store, err := premise.Open(dir, nil)
		succeed(t, err)
		succeed(t, store.Pipeline(func(p *premise.Store) {
			for n := range count {
				change(p, n)
			}
		}))
		succeed(t, store.Close())
		store, err = premise.Open(dir, nil) // without what the writes left in passing
		succeed(t, err)
		defer store.Close()
		runtime.GC()
		runtime.GC() // the second empties pools
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	records := heapAfter(func(store *premise.Store, n int) {
		_, err := store.Put(t.Context(), premise.Draft{ID: fmt.Sprint(n), Content: "approved"})
		succeed(t, err)
	})
	opened := heapAfter(func(store *premise.Store, n int) {
		session, err := store.SessionOpen(t.Context(), premise.SessionOptions{})
		succeed(t, err)
		sessions[n] = session.Session
	})
	finished := heapAfter(func(store *premise.Store, n int) {
		key := fmt.Sprint(n)
		begun, err := store.EffectBegin(t.Context(), premise.Intent{
			Session: sessions[n], Key: key, Target: key, Environment: "test", Payload: []byte(key), Cites: []string{key},
		})
		succeed(t, err)
		_, err = store.EffectFinish(t.Context(), begun.OpID, begun.Attempt, premise.Outcome{State: premise.FullyCommitted, Receipt: "paid"})
		succeed(t, err)
	})
	released := heapAfter(func(store *premise.Store, n int) {
		_, err := store.SessionRelease(t.Context(), sessions[n])
		succeed(t, err)
	})
	forgotten := heapAfter(func(store *premise.Store, n int) {
		put, err := store.Put(t.Context(), premise.Draft{ID: fmt.Sprint("brief", n), Content: "approved"})
		succeed(t, err)
		_, err = store.Forget(t.Context(), put.Record.ID, premise.ForgetOptions{Reason: "no longer needed"})
		succeed(t, err)
	})
	session, effect, tombstone := (opened-records+released-finished)/count, (finished-opened)/count, (forgotten-released)/count
	t.Logf("a released session takes %d bytes, a finished effect with one premise %d, and a forgotten record %d", session, effect, tombstone)
	if session > perSession || effect > perEffect || tombstone > perRecord+perTombstone {
		t.Errorf("the budgets are %d, %d and %d", perSession, perEffect, perRecord+perTombstone)
	}
}
