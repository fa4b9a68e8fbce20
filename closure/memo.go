package closure

import (
	"slices"
	"sync/atomic"
)

// A memo word is the seq of the version's last check, shifted over this bit.
// Zero means never checked.
const deadBit = 1

const memoChunkBits = 16

// memo has a word per version, in chunks that readers allocate on first use.
type memo [1 << (32 - memoChunkBits)]atomic.Pointer[[1 << memoChunkBits]atomic.Uint64]

func (m *memo) at(num uint32) *atomic.Uint64 {
	chunk := &m[num>>memoChunkBits]
	if chunk.Load() == nil {
		chunk.CompareAndSwap(nil, new([1 << memoChunkBits]atomic.Uint64))
	}
	return &chunk.Load()[num%(1<<memoChunkBits)]
}

// root says that no version below num has been killed directly at seq, or
// between the previous root's seq and this one's.
type root struct {
	seq uint64
	num uint32
}

// rootLog summarises root causes, ascending in both seq and num. It is
// immutable.
type rootLog []root

const maxRoots = 32

// with returns the log with one more root cause. Whoever must heed an earlier
// root must heed this one too, so earlier ones with higher numbers are dropped.
func (l rootLog) with(num uint32, seq uint64) *rootLog {
	for len(l) > 0 && (l[len(l)-1].num >= num || l[len(l)-1].seq > seq) {
		num, seq = min(num, l[len(l)-1].num), max(seq, l[len(l)-1].seq)
		l = l[:len(l)-1]
	}
	next := append(slices.Clip(l), root{seq, num})
	if len(next) > maxRoots {
		next[1].num = next[0].num // merging the oldest two errs toward a walk
		next = next[1:]
	}
	return &next
}

// spares reports whether every root cause after a seq is newer than version num.
func (l rootLog) spares(num uint32, after uint64) bool {
	for i := len(l) - 1; i >= 0 && l[i].seq > after; i-- {
		if l[i].num <= num {
			return false
		}
	}
	return true
}
