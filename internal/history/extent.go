package history

import (
	"sync/atomic"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/state"
)

// extent bounds the numbers that a row may hold. The graph uses them unchecked.
type extent struct{ records, versions atomic.Uint32 }

// raise must come before the rows that it allows can be read.
func (e *extent) raise(to state.Progress) {
	e.records.Store(to.Records)
	e.versions.Store(to.Versions)
}

func (e *extent) hasRecord(record uint32) bool { return record-1 < e.records.Load() }

func (e *extent) hasVersion(num uint32) bool { return num-1 < e.versions.Load() }

func (e *extent) holds(head *index.Head) bool {
	for i := range head.CiteCount() {
		if cite := head.Cite(i); cite == 0 || cite >= head.Num {
			return false
		}
	}
	death := head.Death()
	return head.Num == 0 || e.hasVersion(head.Num) && (death == nil || e.hasVersion(death.Root))
}
