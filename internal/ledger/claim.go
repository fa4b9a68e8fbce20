package ledger

import (
	"context"
	"slices"

	"github.com/premise/premise/internal/commit"
)

// Claim is an attempt that wants to be the only one to run under its key.
type Claim struct {
	Effect string         `json:"effect"`
	Intent commit.EventID `json:"intent"`
}

// Claimer gives one round of a key to the first claim that any engine makes on
// it, for good, and returns that claim. key is this engine's token. Rounds count
// from 1; a key needs another only once the last one's winner is known not to
// be running. An error means that the outcome is unknown.
type Claimer func(ctx context.Context, key commit.Token, round int, claim Claim) (winner Claim, err error)

// SetClaimer installs the claimer, or with nil removes it. It needs no lock.
func (l *Ledger) SetClaimer(claimer Claimer) { l.claimer.Store(&claimer) }

// Claimer returns the installed claimer, or nil. It needs no lock.
func (l *Ledger) Claimer() Claimer {
	if claimer := l.claimer.Load(); claimer != nil {
		return *claimer
	}
	return nil
}

// NextRound returns the first round that the effect is not known to have won.
func (t *Topic) NextRound() int {
	round := 0
	for _, f := range t.Facts {
		if f.Verdict == Won {
			round = max(round, f.Round)
		}
	}
	return round + 1
}

// Yields reports whether the winner of a round is out of the way of an attempt:
// it was withdrawn, or it is one that the attempt was begun to replace. seen is
// what that attempt took into account.
func (l *Ledger) Yields(winner Claim, seen commit.Seen) bool {
	t, known := l.effects.Get(winner.Effect)
	return known && slices.ContainsFunc(t.Facts, func(f *Fact) bool {
		return f.Intent == winner.Intent && (f.Verdict == Withdrawn || f.Kind == commit.BeginEffect && seen.Covers(f.Event))
	})
}
