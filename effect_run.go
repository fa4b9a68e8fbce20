package premise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// Ledger is what [RunEffect] needs. A [*Store] is one, and package client makes
// one of a connection.
type Ledger interface {
	EffectBegin(ctx context.Context, intent Intent) (Begun, error)
	EffectRenew(ctx context.Context, opID string, attempt int, lease time.Duration) (Effect, error)
	EffectFinish(ctx context.Context, opID string, attempt int, outcome Outcome) (Effect, error)
	EffectGet(ctx context.Context, opID string) (Effect, error)
	EffectResolve(ctx context.Context, opID string, resolution Resolution) (Effect, error)
}

// Action is how to carry out an effect, and how to find out whether it was.
type Action struct {
	// Do carries it out, and returns the receipt, which is cut to [MaxReceipt].
	// Any error means that the outcome is unknown, unless it matches
	// [ErrNotApplied]. Its context is cancelled if the lease is lost.
	Do func(ctx context.Context, attempt Begun) (receipt string, err error)
	// Probe, if not nil, asks the target whether an indeterminate effect happened.
	Probe func(ctx context.Context, effect Effect) (applied bool, evidence string, err error)
}

// ErrNotApplied, wrapped in the error of an [Action], says that nothing was changed.
var ErrNotApplied = errors.New("nothing was applied")

// RunEffect carries out an effect unless it is done already, and returns its
// receipt, with [StatusRun] if this call did it. It begins the effect, renews its
// lease while the action runs, and finishes it, also if the action panics.
//
// If an earlier attempt is indeterminate, the probe decides whether to run again;
// without one, RunEffect fails with [ErrIndeterminate].
func RunEffect(ctx context.Context, l Ledger, intent Intent, action Action) (Begun, error) {
	if action.Do == nil {
		return Begun{}, refuse(ErrInvalid, "the action has no Do; give the function that carries out the effect")
	}
	begun, err := l.EffectBegin(ctx, intent)
	if errors.Is(err, ErrIndeterminate) && action.Probe != nil {
		if err = action.reconcile(ctx, l, AsError(err).ID); err == nil {
			begun, err = l.EffectBegin(ctx, intent)
		}
	}
	if err != nil || begun.Status == StatusDone {
		return begun, err
	}
	return action.run(ctx, l, begun, cmp.Or(intent.Lease, DefaultLease))
}

// reconcile probes an effect and records the answer, unless someone else moves
// the effect on first.
func (a Action) reconcile(ctx context.Context, l Ledger, opID string) error {
	effect, err := l.EffectGet(ctx, opID)
	if err != nil || effect.State != IndeterminatePartial {
		return err
	}
	applied, evidence, err := a.Probe(ctx, effect)
	if err != nil {
		return &Error{Code: ErrIndeterminate, Message: fmt.Sprintf("effect %s stays indeterminate, since its probe failed: %v", opID, err), ID: opID, wrapped: err}
	}
	found := Resolution{State: RolledBack, Evidence: "the probe found it not applied", Attempt: effect.Attempt}
	if applied {
		found.State, found.Evidence = FullyCommitted, "the probe found it applied"
	}
	if evidence = asReceipt(evidence); strings.TrimSpace(evidence) != "" {
		found.Evidence = evidence
	}
	if _, err = l.EffectResolve(ctx, opID, found); errors.Is(err, ErrConflict) || errors.Is(err, ErrBusy) {
		return nil
	}
	return err
}

func (a Action) run(ctx context.Context, l Ledger, begun Begun, lease time.Duration) (_ Begun, err error) {
	// The lease is kept, and the outcome recorded, whatever becomes of ctx.
	recording := context.WithoutCancel(ctx)
	leased, release := context.WithCancel(recording)
	acting, interrupt := context.WithCancelCause(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() { interrupt(keepLease(leased, l, begun, lease)) })

	outcome := Outcome{IndeterminatePartial, "the action panicked"}
	defer func() {
		effect, finishErr := finish(recording, l, begun, outcome)
		release()
		renewer.Wait()
		switch {
		case finishErr != nil:
			err = errors.Join(fmt.Errorf("effect %s ended as %s, but that was not recorded: %w", begun.OpID, outcome.State, finishErr), err)
		case err == nil && effect.State != FullyCommitted:
			err = refuse(ErrIndeterminate, "effect %s was carried out, but another report or attempt contradicts that; probe its target, then resolve it", begun.OpID).about(begun.OpID)
		}
	}()
	receipt, err := a.Do(acting, begun)
	switch {
	case err == nil:
		outcome = Outcome{FullyCommitted, asReceipt(receipt)}
		committed := begun // the renewer is still reading begun
		committed.Receipt = outcome.Receipt
		return committed, nil
	case errors.Is(err, ErrNotApplied):
		outcome = Outcome{RolledBack, asReceipt(err.Error())}
	default:
		outcome.Receipt = asReceipt(err.Error())
	}
	return begun, err
}

// finish is safe to repeat, so it tries again if a server left in mid-call.
func finish(ctx context.Context, l Ledger, begun Begun, outcome Outcome) (effect Effect, err error) {
	for range 3 {
		if effect, err = l.EffectFinish(ctx, begun.OpID, begun.Attempt, outcome); !errors.Is(err, ErrUnavailable) {
			break
		}
	}
	return effect, err
}

// keepLease renews a lease until ctx ends or the lease is refused, or has gone
// unrenewed for so long that it must have ended.
func keepLease(ctx context.Context, l Ledger, begun Begun, lease time.Duration) error {
	ticker := time.NewTicker(max(lease/4, time.Millisecond))
	defer ticker.Stop()
	for ends := time.Now().Add(lease); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		asked := time.Now()
		renewing, cancel := context.WithDeadline(ctx, ends)
		_, err := l.EffectRenew(renewing, begun.OpID, begun.Attempt, lease)
		cancel()
		if err == nil {
			ends = asked.Add(lease)
		} else if isRefusal(err) || time.Now().After(ends) {
			return fmt.Errorf("the lease was lost: %w", err)
		}
	}
}

// asReceipt makes any text fit, so that no outcome goes unrecorded for its sake.
func asReceipt(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	return strings.ToValidUTF8(text[:min(len(text), MaxReceipt)], "")
}
