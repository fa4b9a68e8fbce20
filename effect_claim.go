package premise

import (
	"cmp"
	"context"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
)

// pendingClaim is a durable attempt that must win its key among all engines
// before it may run.
type pendingClaim struct {
	ledger.Claim
	claimer ledger.Claimer
	intent  *ledger.Intent
	begun   Begun
	round   int
	seen    commit.Seen
}

// claim contests the key, and logs how that ended even if ctx is done: an
// attempt left without a verdict would become indeterminate for nothing.
func (s *Store) claim(ctx context.Context, p *pendingClaim) (begun Begun, err error) {
	winner, claimErr := s.contest(ctx, p)
	var refusal error
	_, err = s.write(context.WithoutCancel(ctx), guard{}, func(c *call) error {
		own := c.ledger().Effect(p.Effect)
		verdict := ledger.Withdrawn
		switch {
		case claimErr != nil:
			refusal = &Error{Code: ErrUnavailable, Message: "the key could not be claimed, so nothing may run; try again once the mesh is back: " + claimErr.Error(), wrapped: claimErr}
		case winner != p.Claim:
			verdict = ledger.Lost
		case own.Lease == 0:
			refusal = refuse(ErrUnavailable, "the lease ended while the key was being claimed, so nothing may run; try again with a longer one")
		default:
			verdict, begun = ledger.Won, p.begun
		}
		err := c.tx.Record(own.Topic, &ledger.Fact{
			Kind: commit.ClaimEffect, Intent: p.Intent, Detail: ledger.Detail{Attempt: p.begun.Attempt, Verdict: verdict, Round: p.round},
		})
		if verdict == ledger.Lost {
			begun, refusal = c.answerAs(winner, p.intent)
		}
		return err
	})
	if err = cmp.Or(err, refusal); err != nil {
		return Begun{}, err
	}
	return begun, nil
}

// contest returns the winner of the first round that is not spent.
func (s *Store) contest(ctx context.Context, p *pendingClaim) (ledger.Claim, error) {
	for ; ; p.round++ {
		winner, err := p.claimer(ctx, p.intent.Key, p.round, p.Claim)
		if err != nil || winner == p.Claim {
			return winner, err
		}
		var spent bool
		err = s.read(ctx, func(v sight) error {
			spent = v.ledger().Yields(winner, p.seen)
			return nil
		})
		if err != nil || !spent {
			return winner, err
		}
	}
}

// answerAs answers an intent as the winner's effect would, as far as this
// engine has heard of it.
func (v sight) answerAs(winner ledger.Claim, in *ledger.Intent) (Begun, error) {
	if e := v.ledger().Effect(winner.Effect); e != nil && len(e.Attempts) > 0 {
		if answer := e.Answer(in); answer != ledger.Run {
			return v.decline(answer, e)
		}
	}
	return Begun{}, refuse(ErrBusy, "effect %s has claimed this key on another engine; do not carry it out, and ask again later", winner.Effect).about(winner.Effect)
}
