package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
)

// maxProblems keeps the report on a ruined store short.
const maxProblems = 100

// Verify checks the whole store against its log, and returns the seq up to
// which it did and what is wrong. An error means that it could not tell.
func (e *Engine) Verify(ctx context.Context) (seq uint64, problems []string, err error) {
	report := func(problem string) {
		if len(problems) < maxProblems {
			problems = append(problems, problem)
		}
	}
	pass, err := e.Reconcile(ctx)
	if err != nil {
		return 0, nil, err
	}
	if pass.MissingEdges+pass.Quarantined > 0 {
		report(fmt.Sprintf("repaired: the reverse index lacked %d edges, and cascades had missed %d records", pass.MissingEdges, pass.Quarantined))
	}
	fresh := state.New(e.State.Identity)
	err = e.ReadHistory(func(r *history.Reader) error { return r.Rederive(ctx, e.State.Graph, fresh, report) })
	if damage, ok := errors.AsType[*history.DamageError](err); ok {
		report(damage.Error())
		err = nil
	}
	return fresh.Progress.Seq, problems, err
}
