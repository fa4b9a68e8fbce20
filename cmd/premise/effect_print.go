package main

import (
	"fmt"
	"strconv"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func effectState(e premise.Effect) string {
	switch {
	case e.Quarantined:
		return string(e.State) + " (quarantined)"
	case e.Conflict:
		return string(e.State) + " (conflict)"
	case e.Erased:
		return string(e.State) + " (erased)"
	default:
		return string(e.State)
	}
}

func (a *app) showEffectState(reply serve.EffectReply) {
	a.say("%s is %s.", reply.Effect.OpID, effectState(reply.Effect))
}

func (a *app) listEffects(effects []premise.Effect) {
	rows := make([][]string, len(effects))
	for i, e := range effects {
		rows[i] = []string{e.OpID, effectState(e), e.Key, e.Environment, e.Target}
	}
	a.table([]string{"OP_ID", "STATE", "KEY", "ENV", "TARGET"}, rows)
}

func (a *app) showEffect(reply serve.EffectReply) {
	e := reply.Effect
	fields := []string{
		"op_id", e.OpID, "state", effectState(e), "key", e.Key, "target", e.Target, "env", e.Environment,
		"payload hash", e.PayloadHash, "lane", e.Lane, "scope", e.Scope, "session", e.Session,
		"attempt", strconv.Itoa(e.Attempt), "begun", when(e.BegunAt), "lease until", when(e.LeaseUntil), "settled", when(e.ReceiptAt),
	}
	for _, cite := range e.Cites {
		fields = append(fields, "cites", cite.ID+" ("+cite.Ref+")")
	}
	for _, step := range e.Steps {
		fields = append(fields, "step", fmt.Sprintf("%s (attempt %d)", step.Name, step.Attempt))
	}
	for _, report := range e.Evidence {
		fields = append(fields, "evidence", fmt.Sprintf("attempt %d %s: %s", report.Attempt, report.State, excerpt(report.Text)))
	}
	if a.fields(fields...); e.Receipt != "" {
		a.say("")
		a.printIndented("  ", e.Receipt)
	}
}
