package index

import (
	"slices"
	"sort"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/internal/commit"
)

// refTable translates between this engine's version numbers and refs. It
// keeps runs, so an engine that writes alone needs one entry per start. It has
// a lock of its own, held only for a lookup, so that no read waits for a write.
type refTable struct {
	mu       sync.RWMutex
	runs     []Run                      // by Num
	byStream map[commit.Stream][]uint32 // positions in runs, by Ref.N
}

// Run says that Len versions from Num on have the refs from Ref on.
type Run struct {
	Ref      commit.Ref
	Num, Len uint32
}

func (r Run) holds(num uint32) bool { return num-r.Num < r.Len }

func (r Run) names(ref commit.Ref) bool { return ref.Stream == r.Ref.Stream && ref.N-r.Ref.N < r.Len }

func (t *refTable) add(num uint32, ref commit.Ref, count uint32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.runs) > 0 {
		if last := &t.runs[len(t.runs)-1]; ref == (commit.Ref{Stream: last.Ref.Stream, N: last.Ref.N + last.Len}) {
			last.Len += count
			return
		}
	}
	if t.byStream == nil {
		t.byStream = map[commit.Stream][]uint32{}
	}
	t.byStream[ref.Stream] = slices.Insert(t.byStream[ref.Stream], t.startingBy(ref), uint32(len(t.runs)))
	t.runs = append(t.runs, Run{ref, num, count})
}

func (t *refTable) removeLast() {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := &t.runs[len(t.runs)-1]
	if last.Len--; last.Len == 0 {
		after := t.startingBy(last.Ref)
		t.byStream[last.Ref.Stream] = slices.Delete(t.byStream[last.Ref.Stream], after-1, after)
		t.runs = t.runs[:len(t.runs)-1]
	}
}

// startingBy counts the runs of ref's stream that start at or before it.
func (t *refTable) startingBy(ref commit.Ref) int {
	positions := t.byStream[ref.Stream]
	return sort.Search(len(positions), func(i int) bool { return t.runs[positions[i]].Ref.N > ref.N })
}

func (t *refTable) runOf(num uint32) Run {
	return t.runs[sort.Search(len(t.runs), func(i int) bool { return t.runs[i].Num > num })-1]
}

func (t *refTable) runNaming(ref commit.Ref) (Run, bool) {
	if last := len(t.runs) - 1; last >= 0 && t.runs[last].names(ref) {
		return t.runs[last], true
	}
	after := t.startingBy(ref)
	if after == 0 {
		return Run{}, false
	}
	run := t.runs[t.byStream[ref.Stream][after-1]]
	return run, run.names(ref)
}

// RunFrom returns the rest of the run that a version is in. It needs no lock.
func (g *Graph) RunFrom(num uint32) Run {
	g.refs.mu.RLock()
	run := g.refs.runOf(num)
	g.refs.mu.RUnlock()
	skip := num - run.Num
	return Run{commit.Ref{Stream: run.Ref.Stream, N: run.Ref.N + skip}, num, run.Len - skip}
}

// Ref returns the name of a version. It needs no lock.
func (g *Graph) Ref(num uint32) commit.Ref { return g.RunFrom(num).Ref }

// Num returns the number of the version with that name, or 0. It needs no
// lock, but then may return a version that is not yet visible.
func (g *Graph) Num(ref commit.Ref) uint32 {
	g.refs.mu.RLock()
	defer g.refs.mu.RUnlock()
	if run, ok := g.refs.runNaming(ref); ok {
		return run.Num + ref.N - run.Ref.N
	}
	return 0
}

const fewRunsBytes = 1024

// Refs names the versions in an ascending list.
func (g *Graph) Refs(nums []uint32) commit.RefSet {
	var set commit.RefSet
	bitmaps := map[commit.Stream]*roaring.Bitmap{}
	ns := make([]uint32, 0, min(len(nums), 2048))
	for len(nums) > 0 {
		run := g.RunFrom(nums[0])
		for ns = ns[:0]; len(nums) > 0 && run.holds(nums[0]) && len(ns) < cap(ns); nums = nums[1:] {
			ns = append(ns, run.Ref.N+nums[0]-run.Num)
		}
		if bitmaps[run.Ref.Stream] == nil {
			bitmaps[run.Ref.Stream] = roaring.New()
			set = append(set, commit.StreamRefs{Stream: run.Ref.Stream, Ns: bitmaps[run.Ref.Stream]})
		}
		bitmaps[run.Ref.Stream].AddMany(ns)
	}
	for i, part := range set {
		// Checking a decoded bitmap takes time quadratic in its runs, so runs are
		// used only where they are few.
		if part.Ns.GetSerializedSizeInBytes() > fewRunsBytes {
			runs := part.Ns.Clone()
			if runs.RunOptimize(); runs.GetSerializedSizeInBytes() <= fewRunsBytes {
				set[i].Ns = runs
			}
		}
	}
	return set
}

// Nums numbers the members of a set, in its order, with 0 for any unknown.
func (g *Graph) Nums(set commit.RefSet) []uint32 {
	nums := make([]uint32, set.Len())
	var run Run
	rest := nums
	for _, part := range set {
		ns := rest[:part.Ns.GetCardinality()]
		rest = rest[len(ns):]
		for i, n := range *part.Ns.ToExistingArray(&ns) {
			if ref := (commit.Ref{Stream: part.Stream, N: n}); !run.names(ref) {
				if ns[i] = g.Num(ref); ns[i] == 0 {
					continue
				}
				run = g.RunFrom(ns[i])
			}
			ns[i] = run.Num + n - run.Ref.N
		}
	}
	return nums
}
