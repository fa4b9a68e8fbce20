package history

import (
	"fmt"
	"maps"
	"slices"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// missingTexts has, by record, a version that this engine wrote and whose text is
// gone, until an erasure or a restore accounts for that.
type missingTexts map[uint32]uint64

// add takes in the log's next unit.
func (m missingTexts) add(unit *state.Unit) {
	merged := slices.ContainsFunc(unit.Commits, func(logged state.Logged) bool { return logged.Entry.Foreign })
	for _, f := range unit.Filings {
		switch kind := f.Facets.Kind; {
		case merged:
		case kind == commit.Restore:
			clear(m)
		case kind.IsVersion() && len(f.Text) == 0:
			m[f.Head.Record] = f.Seq
		}
	}
	for _, topic := range unit.Erased {
		delete(m, topic.Record)
	}
}

func (m missingTexts) report(differs func(string)) {
	for _, seq := range slices.Sorted(maps.Values(m)) {
		differs(fmt.Sprintf("the text that was written at seq %d is missing, and was not erased", seq))
	}
}
