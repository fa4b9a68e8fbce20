package premise

import (
	"context"

	"github.com/premise/premise/internal/checkpoint"
)

// Checkpoint is the signed head of a store's log.
type Checkpoint struct {
	Engine string `json:"engine"`
	Seq    uint64 `json:"seq"`
	// Note is the text to keep, and to give to [Store.Verify] later. It holds only
	// hashes and counts.
	Note string `json:"checkpoint"`
}

// Checkpoint signs the head of the log. Kept where the store's owner cannot
// change it, it shows later whether the log was cut short or rewritten.
func (s *Store) Checkpoint(ctx context.Context) (Checkpoint, error) {
	if err := s.read(ctx, func(sight) error { return nil }); err != nil {
		return Checkpoint{}, err
	}
	head, err := s.engine.Checkpoint(ctx)
	if err != nil {
		return Checkpoint{}, AsError(err)
	}
	return s.sign(head)
}

func (s *Store) sign(head checkpoint.Checkpoint) (Checkpoint, error) {
	note, err := head.Sign(s.engine.Identity.SigningKey)
	return Checkpoint{head.Origin, head.Seq, string(note)}, failure(err)
}
