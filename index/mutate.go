package index

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/premise/premise/internal/commit"
)

// Reserve makes room for more records, so that adding them rehashes nothing.
func (g *Graph) Reserve(more int) {
	if g.ids.fits(more) {
		return
	}
	g.ids.rebuild(int(g.Records())+more, func(yield func(*Head) bool) {
		for record := uint32(1); record <= g.Records() && yield(g.Head(record)); record++ {
		}
	})
}

// AddRecords numbers the heads of new records, and makes them findable.
func (g *Graph) AddRecords(heads ...*Head) {
	g.Reserve(len(heads))
	record := g.Records()
	g.heads.grow(record + uint32(len(heads)))
	g.reverse.sets.grow(record + uint32(len(heads)))
	for _, head := range heads {
		record++
		head.Record = record
		head.noteExpiry()
		g.heads.at(record).Store(head)
	}
	g.records.Store(record)
	g.ids.insert(*g.ids.buckets.Load(), heads)
}

// RemoveRecord undoes the adding of the latest record.
func (g *Graph) RemoveRecord(head *Head) {
	g.ids.replace(head, nil)
	g.records.Store(head.Record - 1)
	g.heads.at(head.Record).Store(nil)
}

// Replace makes next the head of old's record from next.Since on.
func (g *Graph) Replace(old, next *Head) {
	next.Record = old.Record
	next.noteExpiry()
	next.prior.Store(old)
	g.Swap(old, next)
}

// Swap puts next in old's place at every seq: it undoes a Replace, or installs
// a lighter copy of a visible head.
func (g *Graph) Swap(old, next *Head) {
	g.heads.at(old.Record).Store(next)
	g.ids.replace(old, next)
}

// AddVersions numbers the versions from ref on, one for each record given, and
// returns the last number. They are not alive until linked.
func (g *Graph) AddVersions(ref commit.Ref, records ...uint32) uint32 {
	first := g.versions + 1
	g.owners.grow(g.versions + uint32(len(records)))
	for _, record := range records {
		g.versions++
		atomic.StoreUint32(g.owners.at(g.versions), record)
	}
	g.refs.add(first, ref, uint32(len(records))) // last, since readers go from a ref to its owner
	for int(g.versions/64) >= len(g.alive) {
		g.alive = append(g.alive, 0)
	}
	return g.versions
}

// RemoveVersion undoes the adding and linking of the latest version.
func (g *Graph) RemoveVersion(head *Head) {
	g.Unlink(head)
	g.setAlive(head.Num, false)
	g.refs.removeLast()
	g.versions--
}

// Link brings a version to life and enters it among the dependents of its
// living premises. Versions are linked in ascending order.
func (g *Graph) Link(head *Head) {
	g.setAlive(head.Num, true)
	for i := range head.CiteCount() {
		if premise := head.Cite(i); g.Alive(premise) {
			g.reverse.add(g.Owner(premise), head.Num)
		}
	}
}

// Unlink takes a version out of the reverse index.
func (g *Graph) Unlink(head *Head) {
	for i := range head.CiteCount() {
		g.reverse.remove(g.Owner(head.Cite(i)), head.Num)
	}
}

// Kill marks the death of a living version. Readers see it from death.Seq on.
func (g *Graph) Kill(head *Head, death *Death) {
	head.death.Store(death)
	g.setAlive(head.Num, false)
}

// KillAll is Kill for living versions by number, and fills in their heads. Each
// head is a cache miss, so a vast cascade is shared among the cores.
func (g *Graph) KillAll(nums []uint32, death *Death, heads []*Head) {
	const worthSharing = 32 << 10
	share := max(len(nums)/runtime.GOMAXPROCS(0)+1, worthSharing)
	var others sync.WaitGroup
	for first := share; first < len(nums); first += share {
		others.Go(func() { g.markDead(nums[first:min(first+share, len(nums))], death, heads[first:]) })
	}
	g.markDead(nums[:min(share, len(nums))], death, heads)
	for _, num := range nums {
		g.setAlive(num, false)
	}
	others.Wait()
}

func (g *Graph) markDead(nums []uint32, death *Death, heads []*Head) {
	const stride = 512
	for first := 0; first < len(nums); first += stride {
		last := min(first+stride, len(nums))
		for i := first; i < last; i++ {
			heads[i] = g.HeadOf(nums[i])
		}
		// An atomic store waits for its cache miss, while those of loads overlap.
		for _, head := range heads[first:last] {
			head.death.Load()
		}
		for _, head := range heads[first:last] {
			head.death.Store(death)
		}
	}
}

// Revive undoes a Kill that was never published.
func (g *Graph) Revive(head *Head) {
	head.death.Store(nil)
	g.setAlive(head.Num, true)
}

func (g *Graph) setAlive(num uint32, alive bool) {
	if alive {
		g.alive[num/64] |= 1 << (num % 64)
	} else {
		g.alive[num/64] &^= 1 << (num % 64)
	}
}

// Relink derives the living set and the reverse index afresh from the heads.
func (g *Graph) Relink() {
	clear(g.alive)
	g.reverse = reverseIndex{hubSize: g.reverse.hubSize}
	g.reverse.sets.grow(g.Records())
	for num := uint32(1); num <= g.versions; num++ {
		if head := g.HeadOf(num); head.Num == num && head.Death() == nil {
			g.Link(head)
		}
	}
}
