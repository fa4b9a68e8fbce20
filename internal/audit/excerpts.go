package audit

import (
	"slices"

	"github.com/premise/premise/internal/history"
)

// excerpts keeps the copies of events that came with a run of filings.
type excerpts struct {
	seqs   []uint64
	starts []int
	bytes  []byte
}

// maxExcerpts bounds the bytes that a reader keeps.
const maxExcerpts = 64 << 10

func (x *excerpts) clear() {
	x.seqs, x.starts, x.bytes = x.seqs[:0], append(x.starts[:0], 0), x.bytes[:0]
}

func (x *excerpts) add(filed *history.Filed) {
	if size := len(filed.Excerpt); size > 0 && len(x.bytes)+size <= maxExcerpts {
		x.seqs, x.bytes = append(x.seqs, filed.Seq), append(x.bytes, filed.Excerpt...)
		x.starts = append(x.starts, len(x.bytes))
	}
}

// commitOf returns enough of a commit to read the event at seq.
func (r *Reader) commitOf(seq uint64) (*history.Stored, error) {
	x := &r.excerpts
	if i := slices.Index(x.seqs, seq); i >= 0 {
		return r.Excerpt(seq, x.bytes[x.starts[i]:x.starts[i+1]])
	}
	return r.PeekCommit(seq)
}
