package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/checkpoint"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/wal"
)

// maxProblems keeps the report on a ruined store short.
const maxProblems = 100

// Verify checks the whole store against its log, and the log against a
// checkpoint unless that is nil. It returns the seq up to which it did and what
// is wrong. An error means that it could not tell.
func (e *Engine) Verify(ctx context.Context, witness *checkpoint.Checkpoint) (seq uint64, problems []string, err error) {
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
	if err = e.checkFiles(ctx); err == nil {
		err = e.ReadHistory(func(r *history.Reader) error { return r.Rederive(ctx, e.State.Graph, fresh, report) })
	}
	if err == nil {
		err = e.compareWAL(report)
	}
	if err == nil && witness != nil {
		err = e.compareWith(ctx, witness, report)
	}
	_, logDamaged := errors.AsType[*wal.DamageError](err)
	if _, damaged := errors.AsType[*history.DamageError](err); damaged || logDamaged {
		report(err.Error())
		err = nil
	}
	return fresh.Progress.Seq, problems, err
}

// checkFiles reads what the next start will, and what no start does.
func (e *Engine) checkFiles(ctx context.Context) error {
	if _, err := readIdentity(e.path(IdentityFile)); err != nil {
		return err
	}
	if _, err := e.rememberedArchive(); err != nil {
		return err
	}
	if damage, met := errors.AsType[*history.DamageError](e.History.Err()); met {
		return damage
	}
	return e.History.CheckFiles(ctx)
}

// compareWith reports a log that does not hold what a checkpoint signed.
func (e *Engine) compareWith(ctx context.Context, witness *checkpoint.Checkpoint, report func(string)) error {
	var chain checkpoint.Chain
	chain.Expect(witness)
	log := e.logAfter(0)
	log.end = min(log.end, witness.Seq)
	err := log.each(ctx, func(items []bundle.Item) error {
		for i := range items {
			if err := chain.Add(&items[i].Entry); err != nil {
				return &history.DamageError{Path: e.path(HistoryDir), Err: err}
			}
		}
		return nil
	})
	if verdict := chain.Verdict(e.Identity.Origin); err == nil && verdict != nil {
		report(verdict.Error())
	}
	return err
}
