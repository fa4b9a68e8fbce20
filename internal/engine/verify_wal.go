package engine

import (
	"fmt"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
	"github.com/premise/premise/wal"
)

// walCommit is what is compared of a commit in the write-ahead log.
type walCommit struct {
	position wal.Position
	time     int64
	sum      commit.Hash
	endsUnit bool
}

// compareWAL reports where the files of the write-ahead log differ from the
// history, which is checked apart.
func (e *Engine) compareWAL(report func(string)) error {
	latest, err := e.awaitLatest()
	if err != nil { // the log has failed, and the rest of it was taken back
		latest, _ = e.awaitLatest()
	}
	commits, err := e.walCommits(latest.position)
	if err != nil {
		return err
	}
	return e.ReadHistory(func(r *history.Reader) error {
		seq := latest.seq // going back, since only the end is known
		for i := len(commits) - 1; i >= 0; i-- {
			logged := commits[i]
			stored, err := r.CommitAt(max(seq, 1))
			if err != nil {
				return err
			}
			if seq == 0 || commit.Sum(stored.Entry.Commit) != logged.sum || stored.UnitTime != logged.time || logged.endsUnit != (seq == stored.UnitEnd) {
				report(fmt.Sprintf("record %d in %s is not what the history has at seq %d", logged.position, e.path(LogDir), seq))
				return nil
			}
			seq = stored.Seq - 1
		}
		return nil
	})
}

func (e *Engine) walCommits(through wal.Position) (commits []walCommit, err error) {
	err = e.log.Scan(func(position wal.Position, record []byte) error {
		if position > through {
			return nil
		}
		body, _ := splitRecord(record)
		time, entries, err := state.DecodeRecord(body)
		if err != nil {
			return &history.DamageError{Path: e.path(LogDir), Err: fmt.Errorf("record %d: %w", position, err)}
		}
		for i := range entries {
			commits = append(commits, walCommit{position, time, commit.Sum(entries[i].Commit), i == len(entries)-1})
		}
		return nil
	})
	return commits, err
}
