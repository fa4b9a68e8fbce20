// Package index holds the citation graph in memory: ids, versions, forward
// citations and reverse adjacency. It does no I/O.
//
// Records and versions are numbered densely from 1, in the order of their
// birth. A premise is older than its dependents, so version order is
// topological.
//
// One writer changes the graph ahead of the visible seq, and publishes a whole
// commit by advancing it. Methods that take or return a seq read the graph as
// of that seq, and need no lock. The others see the writer's state, and their
// callers must exclude the writer.
//
// It is a part of the engine, and its API may change in any release. Programs
// use package premise.
package index

import "sync/atomic"

// Graph is the citation graph. The zero value is not usable; call [New].
type Graph struct {
	// What every read touches is kept off the cache lines that writes dirty.
	ids     idTable
	heads   column[atomic.Pointer[Head]] // by record
	owners  column[uint32]               // version to record
	_       [64]byte
	visible atomic.Uint64
	_       [64]byte

	records  atomic.Uint32
	versions uint32
	alive    []uint64 // a bit per version
	reverse  reverseIndex
	refs     refTable
}

// New returns an empty graph.
func New() *Graph {
	g := &Graph{reverse: reverseIndex{hubSize: hubSize}}
	g.ids.init()
	return g
}

// Visible returns the seq of the last event that readers may see.
func (g *Graph) Visible() uint64 { return g.visible.Load() }

// Publish makes everything up to seq visible at once.
func (g *Graph) Publish(seq uint64) {
	for {
		if old := g.visible.Load(); old >= seq || g.visible.CompareAndSwap(old, seq) {
			return
		}
	}
}

// Read returns the head of a record, or nil, as of the seq it also returns.
func (g *Graph) Read(id string) (*Head, uint64) {
	for {
		seq := g.visible.Load()
		head := g.ids.find(id)
		if head == nil || head.Since <= seq {
			return head, seq
		}
		if head, ok := g.AsOf(head, seq); ok {
			return head, seq
		}
	}
}

// AsOf rewinds a head, which may be nil, to a seq that was visible a moment
// ago. It fails if the graph has since let go of that state.
func (g *Graph) AsOf(head *Head, seq uint64) (_ *Head, ok bool) {
	for head != nil && head.Since > seq {
		prior := head.prior.Load()
		if prior == nil {
			// A prior is dropped only once its successor is visible. Until then,
			// none means that the record is new.
			return nil, g.visible.Load() < head.Since
		}
		head = prior
	}
	return head, true
}

// ReadRecord is Read for a record's number.
func (g *Graph) ReadRecord(record uint32) (*Head, uint64) {
	for {
		seq := g.visible.Load()
		if head, ok := g.AsOf(g.Head(record), seq); ok {
			return head, seq
		}
	}
}

// Find returns the newest head of a record, or nil. It needs no lock.
func (g *Graph) Find(id string) *Head { return g.ids.find(id) }

// Head returns the newest head of a record by number. It needs no lock, but
// without one is nil for a record that is being added or rolled back.
func (g *Graph) Head(record uint32) *Head { return g.heads.at(record).Load() }

// Owner returns the record that a version belongs to. It needs no lock.
func (g *Graph) Owner(num uint32) uint32 { return atomic.LoadUint32(g.owners.at(num)) }

// HeadOf returns the newest head of the record that a version belongs to.
func (g *Graph) HeadOf(num uint32) *Head { return g.Head(g.Owner(num)) }

// Records returns the highest record number. It needs no lock.
func (g *Graph) Records() uint32 { return g.records.Load() }

// Versions returns the highest version number.
func (g *Graph) Versions() uint32 { return g.versions }

// Alive reports whether no death is marked on a version.
func (g *Graph) Alive(num uint32) bool { return g.alive[num/64]>>(num%64)&1 != 0 }

// AliveWords returns Alive for all versions, 64 to a word. Do not change it.
func (g *Graph) AliveWords() []uint64 { return g.alive }
