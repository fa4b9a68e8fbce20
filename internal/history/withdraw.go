package history

import (
	"github.com/premise/premise/internal/commit"
)

// Unwithdrawn returns the finished erasures whose text a mesh's broker may still
// hold, or nil. Unmark says that it no longer does.
func (d *DB) Unwithdrawn() (*Scrubbing, error) { return d.marked(spaceScrubbed) }

// Commits lists the commits in which the topics had a text that matters.
func (s *Scrubbing) Commits(matters func(*commit.Op) bool) (commits []commit.EventID, err error) {
	err = s.db.Read(func(r *Reader) error {
		var seqs []uint64
		for _, mark := range s.marks {
			err := r.scan(mark.topic, mark.topic, func(k key, _ []byte) (bool, error) {
				seqs = append(seqs, k.lastU64())
				return true, nil
			})
			if err != nil {
				return err
			}
		}
		var op commit.Op
		for _, seq := range seqs {
			stored, err := r.CommitAt(seq)
			if err == nil {
				_, err = stored.OpAt(seq-stored.Seq, &op)
			}
			if err != nil {
				return err
			}
			if op.HasText() && matters(&op) {
				commits = append(commits, stored.ID)
			}
		}
		return nil
	})
	return commits, err
}
