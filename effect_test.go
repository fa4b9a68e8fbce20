package premise_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/premise/premise"
)

// worker is a session under test.
type worker struct {
	*premise.Store
	t       testing.TB
	session string
}

func newWorker(t testing.TB, store *premise.Store, resumes string) worker {
	return worker{store, t, must(store.SessionOpen(t.Context(), premise.SessionOptions{Resumes: resumes})).Session}
}

func (m *memory) worker() worker { return newWorker(m.t, m.Store, "") }

func (w worker) intent(key string, cites ...string) premise.Intent {
	return premise.Intent{Session: w.session, Key: key, Target: "target of " + key, Environment: "prod", Cites: cites}
}

func (w worker) try(intent premise.Intent) error {
	_, err := w.EffectBegin(w.t.Context(), intent)
	return err
}

func (w worker) start(intent premise.Intent) premise.Begun {
	w.t.Helper()
	begun, err := w.EffectBegin(w.t.Context(), intent)
	if begun.Status != premise.StatusRun {
		w.t.Fatalf("got %+v and %v, want to run", begun, err)
	}
	return begun
}

func (w worker) finish(b premise.Begun, state premise.EffectState) premise.Effect {
	return must(w.EffectFinish(w.t.Context(), b.OpID, b.Attempt, premise.Outcome{State: state, Receipt: "receipt of " + b.OpID}))
}

func (w worker) commit(key string, cites ...string) premise.Effect {
	return w.finish(w.start(w.intent(key, cites...)), premise.FullyCommitted)
}

func (w worker) resolve(opID string, state premise.EffectState) premise.Effect {
	return must(w.EffectResolve(w.t.Context(), opID, premise.Resolution{State: state, Evidence: "probed"}))
}

func (w worker) expectDone(key, receipt string) {
	w.t.Helper()
	if begun, err := w.EffectBegin(w.t.Context(), w.intent(key)); begun.Status != premise.StatusDone || begun.Receipt != receipt {
		w.t.Fatalf("got %+v and %v, want done with %q", begun, err, receipt)
	}
}

func (w worker) expectState(opID string, want premise.EffectState) {
	w.t.Helper()
	if e := must(w.EffectGet(w.t.Context(), opID)); e.State != want {
		w.t.Fatalf("got %+v, want %s", e, want)
	}
}

// openStopped opens a store whose clock moves only when pass is called.
func openStopped(t *testing.T) (m *memory, pass func(time.Duration)) {
	var passed atomic.Int64
	start := time.Now()
	m = openMemory(t, &premise.Options{Clock: func() time.Time { return start.Add(time.Duration(passed.Load())) }})
	return m, func(d time.Duration) { passed.Add(int64(d)) }
}

func TestANewSessionGetsTheStoredReceipt(t *testing.T) {
	m := openMemory(t, nil)
	sent := m.worker().commit("mail")
	m.reopen()
	w := m.worker()
	seq := m.lastSeq()
	w.expectDone("mail", sent.Receipt)
	for _, vary := range []func(*premise.Intent){
		func(in *premise.Intent) { in.Target = "other" },
		func(in *premise.Intent) { in.Environment = "other" },
		func(in *premise.Intent) { in.Payload = []byte("other") },
	} {
		intent := w.intent("mail")
		vary(&intent)
		refused(t, premise.ErrConflict, w.try(intent))
	}
	if m.lastSeq() != seq {
		t.Error("a repeat was logged")
	}
	newWorker(t, m.Scope("ann"), "").commit("mail") // a key is unique only in its scope
}

func TestAnEffectThatOutlastsItsLeaseIsNotRunTwice(t *testing.T) {
	m, pass := openStopped(t)
	w := m.worker()
	begun := w.start(w.intent("pay"))
	pass(50 * time.Second)
	must(w.EffectRenew(t.Context(), begun.OpID, 1, 0))
	m.reopen()
	w.Store = m.Store
	pass(50 * time.Second)
	refused(t, premise.ErrBusy, w.try(w.intent("pay")))
	refused(t, premise.ErrBusy, errorOf(w.EffectResolve(t.Context(), begun.OpID, premise.Resolution{State: premise.RolledBack, Evidence: "e"})))
	pass(10 * time.Second)
	if counts := must(m.Stats(t.Context())).Effects; counts != (premise.EffectCounts{Unresolved: 1}) {
		t.Errorf("%+v", counts)
	}
	refused(t, premise.ErrIndeterminate, w.try(w.intent("pay")))
	refused(t, premise.ErrConflict, errorOf(w.EffectRenew(t.Context(), begun.OpID, 1, 0)))
	sameTarget := w.intent("pay")
	sameTarget.Key = "another"
	if err := refused(t, premise.ErrBlocked, w.try(sameTarget)); err.ID != begun.OpID {
		t.Errorf("blocked by %s", err.ID)
	}
	w.expectDone("pay", w.finish(begun, premise.FullyCommitted).Receipt)
	w.start(sameTarget)
}

func TestSixtyFourCallersGetOneRun(t *testing.T) {
	m := openMemory(t, nil)
	w := m.worker()
	for key := range 10 {
		var runs atomic.Int32
		var callers sync.WaitGroup
		for range 64 {
			callers.Go(func() {
				_, err := premise.RunEffect(t.Context(), w, w.intent(strconv.Itoa(key)), premise.Action{
					Do: func(context.Context, premise.Begun) (string, error) { return fmt.Sprint(runs.Add(1)), nil },
				})
				if err != nil && !errors.Is(err, premise.ErrBusy) {
					t.Error(err)
				}
			})
		}
		if callers.Wait(); runs.Load() != 1 {
			t.Fatalf("%d runs", runs.Load())
		}
	}
}

func TestReportsOnAnEffect(t *testing.T) {
	// Each script starts with attempt 1 in flight. c, r and i finish an attempt as
	// committed, rolled back or indeterminate; C and R resolve.
	for script, want := range map[string]premise.EffectState{
		"i1 c1": premise.FullyCommitted, "i1 r1": premise.RolledBack, "r1 c1": premise.IndeterminatePartial,
		"lapse R c1": premise.IndeterminatePartial, "lapse C r1": premise.IndeterminatePartial, "lapse C c1": premise.FullyCommitted,
		"lapse R i1": premise.IndeterminatePartial, "lapse C i1": premise.FullyCommitted, "i1 R i1": premise.RolledBack,
		"lapse R c1 C": premise.FullyCommitted, "r1 C": premise.FullyCommitted, "c1 R retry": premise.InFlight,
		"lapse R retry r1": premise.InFlight, "lapse R retry r2": premise.RolledBack, "r1 retry c2": premise.FullyCommitted,
		"lapse R retry c1": premise.IndeterminatePartial, "lapse R retry c2 c1": premise.IndeterminatePartial,
		"lapse R retry c1 c2 C": premise.FullyCommitted, "lapse retry c2": premise.FullyCommitted,
		"lapse retry r2": premise.IndeterminatePartial, "lapse retry r2 R": premise.RolledBack,
	} {
		t.Run(script, func(t *testing.T) {
			m, pass := openStopped(t)
			w := m.worker()
			intent := w.intent("k")
			intent.Idempotent = true
			opID := w.start(intent).OpID
			states := map[string]premise.EffectState{"c": premise.FullyCommitted, "r": premise.RolledBack, "i": premise.IndeterminatePartial}
			for move := range strings.FieldsSeq(script) {
				switch move {
				case "lapse":
					pass(time.Minute)
				case "retry":
					if retry := w.start(intent); retry.OpID != opID || retry.Attempt != 2 {
						t.Fatalf("%+v", retry)
					}
				case "C", "R":
					w.resolve(opID, states[strings.ToLower(move)])
				default:
					w.finish(premise.Begun{OpID: opID, Attempt: int(move[1] - '0')}, states[move[:1]])
				}
			}
			w.expectState(opID, want)
		})
	}
}

func TestAnOvertakenProbeDoesNotReopenAKey(t *testing.T) {
	m, pass := openStopped(t)
	w := m.worker()
	begun := w.start(w.intent("pay"))
	pass(time.Minute)
	w.finish(begun, premise.FullyCommitted)
	nothing := premise.Resolution{State: premise.RolledBack, Evidence: "no such payment"}
	refused(t, premise.ErrConflict, errorOf(w.EffectResolve(t.Context(), begun.OpID, nothing)))
	nothing.Overturn = true
	must(w.EffectResolve(t.Context(), begun.OpID, nothing))
	w.start(w.intent("pay"))
}

func TestALateCommitDuringARetry(t *testing.T) {
	m, pass := openStopped(t)
	w := m.worker()
	first := w.start(w.intent("pay"))
	pass(time.Minute)
	w.resolve(first.OpID, premise.RolledBack)
	w.start(w.intent("pay"))
	w.finish(first, premise.FullyCommitted)
	refused(t, premise.ErrIndeterminate, w.try(w.intent("pay")))
	refused(t, premise.ErrBusy, errorOf(w.EffectResolve(t.Context(), first.OpID, premise.Resolution{State: premise.RolledBack, Evidence: "e"})))
	w.resolve(first.OpID, premise.FullyCommitted)
	w.expectDone("pay", "probed")
}

func TestEffectsArePagedInTheOrderBegun(t *testing.T) {
	m := openMemory(t, nil)
	ann, bo := newWorker(t, m.Scope("ann"), ""), newWorker(t, m.Scope("bo"), "")
	var want, got []string
	for i := range 25 {
		want = append(want, ann.commit(strconv.Itoa(i)).OpID)
		bo.start(bo.intent(strconv.Itoa(i)))
	}
	m.reopen()
	for q, more := (premise.EffectListOptions{Limit: 7}), true; more; more = q.Cursor != "" {
		page := must(m.Scope("ann").EffectList(t.Context(), q))
		for _, e := range page.Effects {
			got = append(got, e.OpID)
		}
		q.Cursor = page.Next
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadInputLeavesTheLedgerUnchanged(t *testing.T) {
	m, ctx := openMemory(t, nil), t.Context()
	w := m.worker()
	done := w.commit("done")
	seq := m.lastSeq()
	for field, spoil := range map[string]func(*premise.Intent){
		"target":       func(in *premise.Intent) { in.Target = " \x1c" },
		"environment":  func(in *premise.Intent) { in.Environment = "" },
		"session":      func(in *premise.Intent) { in.Session = "ses_0" },
		"lane":         func(in *premise.Intent) { in.Lane = "efects" },
		"key":          func(in *premise.Intent) { in.Key = "\xff" },
		"lease_ms":     func(in *premise.Intent) { in.Lease = -1 },
		"cites":        func(in *premise.Intent) { in.Cites = []string{"absent"} },
		"payload_hash": func(in *premise.Intent) { in.Payload, in.PayloadHash = []byte{}, "h" },
	} {
		intent := w.intent("new")
		spoil(&intent)
		if err := w.try(intent); err == nil || premise.AsError(err).Field != field {
			t.Errorf("%s: %v", field, err)
		}
	}
	refused(t, premise.ErrInvalid, errorOf(w.EffectFinish(ctx, done.OpID, 2, premise.Outcome{State: premise.RolledBack})))
	refused(t, premise.ErrInvalid, errorOf(w.EffectFinish(ctx, done.OpID, 1, premise.Outcome{State: premise.InFlight})))
	refused(t, premise.ErrConflict, errorOf(w.EffectFinish(ctx, done.OpID, 1, premise.Outcome{State: premise.RolledBack})))
	refused(t, premise.ErrNotFound, errorOf(w.EffectFinish(ctx, "op_0", 1, premise.Outcome{State: premise.RolledBack})))
	refused(t, premise.ErrConflict, errorOf(w.EffectResolve(ctx, done.OpID, premise.Resolution{State: premise.RolledBack, Evidence: "e", Attempt: 1})))
	refused(t, premise.ErrInvalid, errorOf(w.EffectResolve(ctx, done.OpID, premise.Resolution{State: premise.RolledBack})))
	refused(t, premise.ErrInvalid, errorOf(w.EffectList(ctx, premise.EffectListOptions{State: "DONE"})))
	refused(t, premise.ErrInvalid, errorOf(m.Batch(ctx, premise.BatchOptions{}, func(tx *premise.Store) error {
		return errorOf(tx.EffectBegin(ctx, w.intent("new")))
	})))
	if m.lastSeq() != seq {
		t.Error("a refusal was logged")
	}
}

func TestReleaseWaitsForEveryLooseEnd(t *testing.T) {
	m, _ := openStopped(t)
	first, ctx := m.worker(), t.Context()
	undone := first.finish(first.start(first.intent("undone")), premise.RolledBack)
	keyless := first.start(first.intent(""))
	refused(t, premise.ErrBusy, first.try(first.intent("")))
	if !first.finish(keyless, premise.FullyCommitted).Quarantined {
		t.Error("a commit with no key is not quarantined")
	}
	flying := first.start(first.intent("flying"))
	must(first.EffectStep(ctx, flying.OpID, 1, "reserved"))
	if err := refused(t, premise.ErrUnresolved, errorOf(m.SessionRelease(ctx, first.session))); len(err.Effects) != 2 {
		t.Errorf("%+v", err.Effects)
	}
	if !must(m.SessionManifest(ctx, first.session)).RequiresReconciliation {
		t.Error("the manifest hides the loose ends")
	}

	second := must(m.SessionOpen(ctx, premise.SessionOptions{Resumes: first.session}))
	if left := second.Unresolved; len(left) != 2 || left[1].State != premise.IndeterminatePartial || left[1].Steps[0].Name != "reserved" {
		t.Fatalf("%+v", left)
	}
	third := newWorker(t, m.Store, second.Session)
	refused(t, premise.ErrBlocked, third.try(third.intent("new")))
	third.resolve(flying.OpID, premise.FullyCommitted)
	if e := third.resolve(keyless.OpID, premise.FullyCommitted); e.Key != keyless.OpID || e.Receipt != "probed" {
		t.Errorf("%+v", e)
	}
	byOpID := third.intent("")
	byOpID.Key = keyless.OpID
	if begun := must(m.EffectBegin(ctx, byOpID)); begun.Status != premise.StatusDone {
		t.Errorf("%+v", begun)
	}

	released := must(m.SessionRelease(ctx, first.session))
	if released.RequiresReconciliation || len(released.Effects) != 2 || released.Effects[0].OpID != keyless.OpID || released.RolledBack[0].OpID != undone.OpID {
		t.Fatalf("%+v", released)
	}
	refused(t, premise.ErrConflict, first.try(first.intent("new")))
	if moved := third.commit("undone"); moved.OpID != undone.OpID || moved.Session != third.session {
		t.Errorf("%+v", moved)
	}
	first.finish(flying, premise.RolledBack)
	m.reopen()
	if again := must(m.SessionRelease(ctx, first.session)); !reflect.DeepEqual(again, released) {
		t.Errorf("the manifest changed from %+v to %+v", released, again)
	}
}

func TestEffectsRestOnMemory(t *testing.T) {
	eachPlacement(t, func(t *testing.T, m *memory) {
		m.put("fact")
		m.put("rule", "fact")
		m.put("other")
		w, ctx := m.worker(), t.Context()
		direct, derived, apart := w.commit("direct", "fact"), w.commit("derived", "rule"), w.commit("apart", "other")
		w.finish(w.start(w.intent("undone", "fact")), premise.RolledBack)
		m.reopen()
		w.Store = m.Store
		expectNamed := func(got []premise.EffectSummary, want ...string) {
			t.Helper()
			var ids []string
			for _, e := range got {
				ids = append(ids, e.OpID)
			}
			if !reflect.DeepEqual(ids, want) {
				t.Errorf("got %q, want %q", ids, want)
			}
		}
		expectNamed(must(m.Impact(ctx, "fact", premise.ImpactOptions{})).Effects, direct.OpID, derived.OpID)
		expectNamed(m.forget("fact").Effects, direct.OpID, derived.OpID)
		refused(t, premise.ErrStalePremise, w.try(w.intent("late", "rule")))
		w.expectDone("direct", direct.Receipt)
		page := must(m.EffectList(ctx, premise.EffectListOptions{StalePremise: true, Limit: 1}))
		rest := must(m.EffectList(ctx, premise.EffectListOptions{StalePremise: true, Cursor: page.Next}))
		if got := append(page.Effects, rest.Effects...); !reflect.DeepEqual(got, []premise.Effect{direct, derived}) {
			t.Errorf("%+v", got)
		}

		hers := newWorker(t, m.Scope("ann"), "").commit("hers", "other")
		bo := m.Scope("bo")
		expectNamed(must(bo.Impact(ctx, "other", premise.ImpactOptions{})).Effects, apart.OpID, premise.Hidden)
		refused(t, premise.ErrNotFound, errorOf(bo.EffectGet(ctx, hers.OpID)))
		refused(t, premise.ErrNotFound, errorOf(bo.SessionManifest(ctx, hers.Session)))
		refused(t, premise.ErrDenied, errorOf(bo.EffectStep(ctx, apart.OpID, 1, "step")))
		if listed := must(bo.EffectList(ctx, premise.EffectListOptions{Key: "hers"})).Effects; len(listed) > 0 {
			t.Errorf("%+v", listed)
		}
		expectNamed(must(m.Update(ctx, "other", premise.Revision{Content: new("changed")})).Effects, apart.OpID, hers.OpID)
	})
}

func TestRunEffect(t *testing.T) {
	m := openMemory(t, nil)
	w := m.worker()
	run := func(key string, do func(context.Context, premise.Begun) (string, error)) (begun premise.Begun, err error) {
		defer func() {
			if panicked := recover(); panicked != nil {
				err = fmt.Errorf("%v", panicked)
			}
		}()
		intent := w.intent(key)
		intent.Lease = 400 * time.Millisecond
		return premise.RunEffect(t.Context(), w, intent, premise.Action{Do: do})
	}
	for want, do := range map[premise.EffectState][]func(context.Context, premise.Begun) (string, error){
		premise.RolledBack: {func(context.Context, premise.Begun) (string, error) { return "", premise.ErrNotApplied }},
		premise.IndeterminatePartial: {
			func(context.Context, premise.Begun) (string, error) { return "", errors.New("timeout") },
			func(context.Context, premise.Begun) (string, error) { panic("bug") },
			func(ctx context.Context, _ premise.Begun) (string, error) {
				newWorker(t, m.Store, w.session) // takes the lease away
				<-ctx.Done()
				return "", context.Cause(ctx)
			},
		},
	} {
		for i, do := range do {
			key := fmt.Sprint(want, i)
			_, err := run(key, do)
			if e := must(m.EffectList(t.Context(), premise.EffectListOptions{Key: key})).Effects[0]; err == nil || e.State != want {
				t.Errorf("%s: %v, and %+v", key, err, e)
			}
		}
	}
	begun, err := run("long", func(ctx context.Context, b premise.Begun) (string, error) {
		for first := must(m.EffectGet(ctx, b.OpID)).LeaseUntil; must(m.EffectGet(t.Context(), b.OpID)).LeaseUntil.Equal(first); {
			time.Sleep(10 * time.Millisecond)
		}
		return "\xff" + strings.Repeat("é", premise.MaxReceipt), nil
	})
	if err != nil || len(begun.Receipt) != premise.MaxReceipt-1 {
		t.Errorf("a receipt of %d bytes, and %v", len(begun.Receipt), err)
	}
}
