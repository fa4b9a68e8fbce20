package main

import (
	"fmt"

	"github.com/premise/premise"
)

func init() {
	register(func(w *workloads) []row { return []row{{w.memory40k, "effect", destroying, effectBeginAndFinish}} })
}

func effectBeginAndFinish(t *trial) {
	s, cites := t.store(), cycle(t.probes())
	session := must(s.SessionOpen(t.ctx, premise.SessionOptions{Name: "benchmark"})).Session
	payload, made := []byte(newProse("payload").content()), 0
	f := t.race(15, side{ours, func() float64 {
		defer t.settle(s)
		return latency(t.scaled(100, 10), func(int) {
			made++
			begun := must(s.EffectBegin(t.ctx, premise.Intent{
				Session: session, Key: fmt.Sprint("refund-", made), Target: fmt.Sprint("order-", made), Environment: "production",
				Payload: payload, Cites: []string{cites()},
			}))
			agree("a new key's status", begun.Status, premise.StatusRun)
			effect := must(s.EffectFinish(t.ctx, begun.OpID, begun.Attempt, premise.Outcome{State: premise.FullyCommitted, Receipt: "refunded"}))
			agree("the effect's state", effect.State, premise.FullyCommitted)
		})
	}}, t.syncedAppend(), t.syncedOverwrite())
	appends, overwrites := figure{"two synced appends", 2 * f[1].cost, duration}, figure{"two synced overwrites", 2 * f[2].cost, duration}
	t.within(f[0], appends, 1.3)
	t.within(f[0], overwrites, noTarget)
	t.above(appends, f[0])
}
