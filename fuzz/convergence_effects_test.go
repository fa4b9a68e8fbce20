package fuzz

import (
	"cmp"
	"fmt"
	"time"

	"github.com/premise/premise"
)

func (t fleetTurn) session() (string, error) {
	old := pick(t.dice, t.sessions)
	switch t.IntN(3) {
	case 0:
		_, err := t.store.SessionRelease(t.Context(), old)
		return "release " + old, err
	case 1:
		return t.openSession(t.store, old)
	default:
		return t.openSession(t.store, "")
	}
}

func (t fleetTurn) openSession(store *premise.Store, resumes string) (string, error) {
	opened, err := store.SessionOpen(t.Context(), premise.SessionOptions{Name: "shift", Resumes: resumes})
	if err == nil {
		t.sessions = append(t.sessions, opened.Session)
	}
	return opened.Session + " after " + resumes, err
}

func (t fleetTurn) begin() (string, error) {
	store, scope := t.scoped()
	if scope != "" || len(t.sessions) == 0 || t.IntN(4) == 0 {
		_, err := t.openSession(store, "")
		t.require(err)
	}
	key, lane := pick(t.dice, []string{"", "pay", "pay", "ship"}), pick(t.dice, []string{"effects", "effects", "effects", homeLane})
	intent := premise.Intent{
		Session: t.sessions[max(len(t.sessions)-1-t.IntN(3)/2, 0)], Lane: lane, Key: key,
		Target: fleetPlace(lane, scope) + cmp.Or(key, "pay"), Environment: "prod", PayloadHash: fmt.Sprint(t.IntN(12) / 11),
		Cites: t.cites(), Latest: true, Idempotent: t.IntN(3) == 0, Lease: pick(t.dice, []time.Duration{4, 30, 1000}) * time.Second,
	}
	begun, err := store.EffectBegin(t.Context(), intent)
	said := fmt.Sprintf("%s in %s %+v", intent.Target, intent.Session, begun)
	if begun.Status == premise.StatusRun {
		t.attempts = append(t.attempts, begun)
		if t.meshed && key != "" && lane != homeLane {
			run := fmt.Sprint(intent.Target, " attempt ", begun.Attempt)
			if t.ran[run] {
				t.Errorf("%s was let run twice", run)
			}
			t.ran[run] = true
		}
	}
	return said, err
}

// report says something of an attempt, on any engine, and need not be true.
func (t fleetTurn) report() (said string, err error) {
	a := pick(t.dice, t.attempts[max(len(t.attempts)-4, 0):])
	outcome := pick(t.dice, []premise.EffectState{premise.FullyCommitted, premise.RolledBack, premise.RolledBack, premise.IndeterminatePartial})
	switch said = pick(t.dice, []string{"finish", "finish", "resolve", "resolve", "renew", "step"}); said {
	case "finish":
		_, err = t.store.EffectFinish(t.Context(), a.OpID, a.Attempt, premise.Outcome{State: outcome, Receipt: t.text("receipt ")})
	case "resolve":
		_, err = t.store.EffectResolve(t.Context(), a.OpID, premise.Resolution{State: outcome, Evidence: t.text("evidence "), Overturn: t.IntN(3) == 0})
	case "renew":
		_, err = t.store.EffectRenew(t.Context(), a.OpID, a.Attempt, 20*time.Second)
	default:
		_, err = t.store.EffectStep(t.Context(), a.OpID, a.Attempt, t.text("step "))
	}
	return fmt.Sprint(said, " ", a.OpID, " ", a.Attempt, " ", outcome), err
}
