package premise

import (
	"context"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
	"github.com/premise/premise/internal/state"
)

// LogLocal logs what joining a mesh or a restore would.
func (s *Store) LogLocal(kind commit.Kind, payload string) error {
	return s.engine.Write(context.Background(), s.actor(), func(tx *state.Txn) error {
		return tx.Emit(&commit.Op{Kind: kind, Payload: []byte(payload)})
	})
}

// ClaimWith installs a claimer that is given keys in a form that all engines share.
func (s *Store) ClaimWith(claimer ledger.Claimer) {
	shared := commit.NewTokenizer(commit.TokenKey{})
	s.engine.State.Ledger.SetClaimer(func(ctx context.Context, key commit.Token, round int, claim ledger.Claim) (ledger.Claim, error) {
		return claimer(ctx, shared.Adopt(s.engine.State.Tokens, key), round, claim)
	})
}
