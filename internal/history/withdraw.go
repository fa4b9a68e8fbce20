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
		for _, mark := range s.marks {
			err := r.eachOp(mark.topic, func(_ uint64, stored *Stored, op *commit.Op) error {
				if matters(op) {
					commits = append(commits, stored.ID)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return commits, err
}
