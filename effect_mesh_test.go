package premise_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
)

func TestOneKeyBegunOnTwoEnginesClashes(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	wa, wb := a.worker(), b.worker()
	here, there := wa.commit("pay"), wb.commit("pay")
	a.pull(b)
	b.pull(a)
	for _, w := range []worker{wa, wb} {
		refused(t, premise.ErrIndeterminate, w.try(w.intent("pay")))
		refused(t, premise.ErrUnresolved, errorOf(w.SessionRelease(t.Context(), w.session)))
		if open := must(w.EffectList(t.Context(), premise.EffectListOptions{Unresolved: true})).Effects; len(open) != 2 || !open[0].Conflict {
			t.Fatalf("%+v", open)
		}
		if logged := must(w.Events(t.Context(), premise.EventOptions{EventFilter: premise.EventFilter{Type: "conflict"}})); len(logged.Events) == 0 {
			t.Error("no conflict was logged")
		}
	}
	wa.resolve(there.OpID, premise.RolledBack)
	b.pull(a)
	wb.expectDone("pay", here.Receipt)
}

func TestAnErasedKeyNeverRunsAgain(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	w, late := newWorker(t, a.Scope("ann"), ""), newWorker(t, b.Scope("ann"), "")
	w.commit("secret-done")
	w.finish(w.start(w.intent("secret-undone")), premise.RolledBack)
	flying := w.start(w.intent("secret-flying"))
	late.commit("secret-late")
	must(a.EraseScope(t.Context(), "ann", premise.EraseOptions{Reason: "asked"}))
	w.finish(flying, premise.FullyCommitted)
	a.pull(b)
	fresh := w.commit("fresh")
	b.pull(a)
	for _, m := range []*memory{a, b} {
		m.reopen()
		w := newWorker(t, m.Scope("ann"), "")
		for _, key := range []string{"secret-done", "secret-flying", "secret-late"} {
			w.expectDone(key, "")
		}
		refused(t, premise.ErrConflict, w.try(w.intent("secret-undone")))
		w.expectDone("fresh", fresh.Receipt)
		m.requireInFiles(false, "secret-")
		if listed := fmt.Append(nil, must(m.EffectList(t.Context(), premise.EffectListOptions{}))); bytes.Contains(listed, []byte("secret")) {
			t.Errorf("%s", listed)
		}
	}
}

func TestAKeyWhoseTextWasWithheldIsStillDone(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	a.worker().commit("pay")
	b.merge(a.bundle(premise.ExportOptions{NoText: true}))
	b.worker().expectDone("pay", "")
}

// claimBoard is a broker's compare-and-set. While it is deaf, claims land but
// their answers are lost.
type claimBoard struct {
	winners map[string]ledger.Claim
	deaf    bool
}

func (b *claimBoard) claim(_ context.Context, key commit.Token, round int, claim ledger.Claim) (ledger.Claim, error) {
	slot := fmt.Sprint(key, round)
	if _, taken := b.winners[slot]; !taken {
		b.winners[slot] = claim
	}
	if b.deaf {
		return ledger.Claim{}, errors.New("no quorum")
	}
	return b.winners[slot], nil
}

func TestInAMeshOnlyTheWinnerOfAKeyRuns(t *testing.T) {
	a, b := openMemory(t, nil), openMemory(t, nil)
	if err := errors.Join(a.LogLocal(commit.JoinMesh, ""), b.LogLocal(commit.JoinMesh, "")); err != nil {
		t.Fatal(err)
	}
	a.reopen()
	wa, wb := a.worker(), b.worker()
	refused(t, premise.ErrUnavailable, wa.try(wa.intent("pay")))

	board := &claimBoard{winners: map[string]ledger.Claim{}, deaf: true}
	a.ClaimWith(board.claim)
	b.ClaimWith(board.claim)
	refused(t, premise.ErrUnavailable, wa.try(wa.intent("pay")))
	board.deaf = false
	refused(t, premise.ErrBusy, wb.try(wb.intent("pay"))) // it has not heard of the withdrawal
	b.pull(a)
	first := wb.start(wb.intent("pay"))
	refused(t, premise.ErrBusy, wa.try(wa.intent("pay")))

	wb.finish(first, premise.RolledBack)
	a.pull(b)
	retry := wa.start(wa.intent("pay"))
	refused(t, premise.ErrBusy, wb.try(wb.intent("pay")))
	done := wa.finish(retry, premise.FullyCommitted)
	a.pull(b)
	b.pull(a)
	for _, w := range []worker{wa, wb} {
		w.expectDone("pay", done.Receipt)
		must(w.SessionRelease(t.Context(), w.session))
		if all := must(w.EffectList(t.Context(), premise.EffectListOptions{})).Effects; len(all) != 1 || all[0].Attempt != 2 {
			t.Errorf("%+v", all)
		}
	}
}

func TestAGapRefusesEffectsUntilItIsAccepted(t *testing.T) {
	m := openMemory(t, nil)
	done := m.worker().commit("old")
	if err := m.LogLocal(commit.Restore, `{"gap":true}`); err != nil {
		t.Fatal(err)
	}
	m.reopen()
	w := m.worker()
	w.expectDone("old", done.Receipt)
	refused(t, premise.ErrBlocked, w.try(w.intent("new")))
	refused(t, premise.ErrDenied, errorOf(m.As("agent").AcceptGap(t.Context(), "checked")))
	must(m.AcceptGap(t.Context(), "checked"))
	w.commit("new")
}
