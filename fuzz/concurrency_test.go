package fuzz

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/premise/premise"
)

// inBothPlacements runs a test on a new store in each placement.
func inBothPlacements(t *testing.T, test func(*testing.T, *premise.Store)) {
	for _, placement := range bothPlacements {
		t.Run(string(placement), func(t *testing.T) { test(t, openVerified(t, t.TempDir(), &premise.Options{Placement: placement})) })
	}
}

// openVerified opens a store that must verify when the test ends.
func openVerified(t *testing.T, dir string, opts *premise.Options) *premise.Store {
	t.Helper()
	store, err := premise.Open(dir, opts)
	succeed(t, err)
	t.Cleanup(func() {
		if v, err := store.Verify(context.Background(), premise.VerifyOptions{}); err != nil || !v.OK {
			t.Errorf("verify: %v %q", err, v.Problems)
		}
		succeed(t, store.Close())
	})
	return store
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// premiseOf gives, for each shape of graph, the record that record n cites.
var premiseOf = map[string]func(n int) int{
	"chain": func(n int) int { return n - 1 },
	"star":  func(int) int { return 0 },
}

// importShape imports records "0" to size, of which all rest on the first.
func importShape(t *testing.T, store *premise.Store, shape string, size int) {
	file := bytes.NewBufferString(`{"id":"0","content":"root"}` + "\n")
	for n := 1; n <= size; n++ {
		fmt.Fprintf(file, `{"id":"%d","content":"step","cites":["%d"]}`+"\n", n, premiseOf[shape](n))
	}
	_, err := store.Import(t.Context(), file, premise.ImportOptions{})
	succeed(t, err)
}

func forgetRoot(t *testing.T, store *premise.Store, dependents int) (opID string) {
	change, err := store.Forget(t.Context(), "0", premise.ForgetOptions{Reason: "wrong", Confirm: true})
	if err != nil || change.Invalidated != dependents {
		t.Fatalf("forget invalidated %d, want %d: %v", change.Invalidated, dependents, err)
	}
	return change.OpID
}

func restoreRoot(t *testing.T, store *premise.Store, opID string, dependents int) {
	_, err := store.Undelete(t.Context(), "0", premise.UndeleteOptions{})
	succeed(t, err)
	if done, err := store.ReadmitOp(t.Context(), opID, premise.ReadmitOpOptions{}); err != nil || done.Readmitted != dependents {
		t.Fatalf("readmit gave %+v, want %d: %v", done, dependents, err)
	}
}

func TestReadersNeverSeeHalfACascade(t *testing.T) {
	const size, rounds = 300, 15
	ids := make([]string, size+1)
	for n := range ids {
		ids[n] = strconv.Itoa(n)
	}
	for shape := range premiseOf {
		t.Run(shape, func(t *testing.T) {
			inBothPlacements(t, func(t *testing.T, store *premise.Store) {
				importShape(t, store, shape, size)
				// round is even while records may only die, and odd while they may only come back.
				var round, looks atomic.Int64
				var readers sync.WaitGroup
				ctx, stop := context.WithCancel(t.Context())
				defer readers.Wait()
				defer stop()
				for _, look := range []func(){
					func() { checkIsWhole(t, store, ids) },
					func() { getsOnlyMoveForward(t, store, ids[1:], &round) },
				} {
					readers.Go(func() {
						for ; ctx.Err() == nil && !t.Failed(); looks.Add(1) {
							look()
							runtime.Gosched()
						}
					})
				}
				for range rounds {
					opID := forgetRoot(t, store, size)
					round.Add(1)
					restoreRoot(t, store, opID, size)
					round.Add(1)
				}
				if looks.Load() == 0 {
					t.Error("no reader ran")
				}
			})
		})
	}
}

// checkIsWhole takes the root and its dependents, which share one state.
func checkIsWhole(t *testing.T, store *premise.Store, ids []string) {
	states, err := store.Check(ids...)
	if err != nil {
		t.Error(err)
	} else if len(slices.Compact(slices.Clone(states[1:]))) != 1 || states[0] != premise.Valid && states[1] != premise.Stale {
		t.Errorf("check saw part of a change: %v", slices.Compact(states))
	}
}

// getsOnlyMoveForward reads records that change together. Once one has been
// seen changed, none may be seen as it was, until the next round.
func getsOnlyMoveForward(t *testing.T, store *premise.Store, ids []string, round *atomic.Int64) {
	began, changed := round.Load(), false
	for range ids {
		id := ids[rand.IntN(len(ids))]
		_, err := store.Get(id)
		if round.Load() != began {
			return
		}
		isChanged := (err == nil) == (began%2 == 1)
		if changed && !isChanged || err != nil && !errors.Is(err, premise.ErrStale) {
			t.Errorf("in round %d, get %s gave %v; another had changed: %t", began, id, err, changed)
			return
		}
		changed = isChanged
	}
}

func TestAPutRacingAForgetOfItsPremiseIsNeverValid(t *testing.T) {
	const workers, each = 25, 80
	inBothPlacements(t, func(t *testing.T, store *premise.Store) {
		var won, lost atomic.Int64
		var racers sync.WaitGroup
		for worker := range workers {
			racers.Go(func() {
				for n := range each {
					if racePutAndForget(t, store, fmt.Sprint(worker, "/", n), n%2 == 0) {
						won.Add(1)
					} else {
						lost.Add(1)
					}
				}
			})
		}
		if racers.Wait(); won.Load() == 0 || lost.Load() == 0 {
			t.Errorf("the put won %d races and lost %d, so one order was never tried", won.Load(), lost.Load())
		}
	})
}

func racePutAndForget(t *testing.T, store *premise.Store, fact string, putFirst bool) (admitted bool) {
	_, setupErr := store.Put(t.Context(), premise.Draft{ID: fact, Content: "a fact"})
	var putErr, forgetErr error
	var forgotten premise.Change
	calls := []func(){
		func() { forgotten, forgetErr = store.Forget(t.Context(), fact, premise.ForgetOptions{Reason: "wrong"}) },
		func() {
			_, putErr = store.Put(t.Context(), premise.Draft{ID: "on " + fact, Content: "derived", Cites: []string{fact}})
		},
	}
	if putFirst {
		slices.Reverse(calls)
	}
	var both sync.WaitGroup
	both.Go(calls[0])
	both.Go(calls[1])
	both.Wait()
	_, getErr := store.Get("on " + fact)
	stale := putErr == nil && errors.Is(getErr, premise.ErrStale) && forgotten.Invalidated == 1
	refused := errors.Is(putErr, premise.ErrStalePremise) && errors.Is(getErr, premise.ErrNotFound) && forgotten.Invalidated == 0
	if err := errors.Join(setupErr, forgetErr); err != nil || !stale && !refused {
		t.Errorf("%s: put %v; get %v; invalidated %d; %v", fact, putErr, getErr, forgotten.Invalidated, err)
	}
	return putErr == nil
}
