package premise

import "context"

// VerifyOptions adjust [Store.Verify].
type VerifyOptions struct{}

// Verification is the outcome of a check.
type Verification struct {
	OK       bool     `json:"ok"`
	Problems []string `json:"problems"`
	// Seq is the last event that was checked.
	Seq uint64 `json:"seq"`
}

// Verify runs the reconciler, then replays the whole log, checking every hash,
// and compares the result with the snapshot and with what is being served.
// Reads and writes go on meanwhile. It takes as much memory again as the store.
func (s *Store) Verify(ctx context.Context, _ VerifyOptions) (Verification, error) {
	access, err := s.access()
	switch {
	case err != nil:
		return Verification{}, err
	case s.batch != nil:
		return Verification{}, errReadInBatch
	}
	seq, problems, err := s.engine.Verify(ctx)
	if len(problems) > 0 && !access.SeesAll() {
		problems = []string{"the store has problems that only an operator may see; ask one to verify it"}
	}
	return Verification{OK: err == nil && len(problems) == 0, Problems: append([]string{}, problems...), Seq: seq}, failure(err)
}
