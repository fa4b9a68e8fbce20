// Package graphtest builds citation graphs for tests, and answers questions
// about them in the slow and obvious way.
package graphtest

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// Graph is an [index.Graph] that keeps every version. Each change is published at once.
type Graph struct {
	*index.Graph
	// All has the versions by number, from 1.
	All []*index.Head
}

// New returns an empty graph.
func New() *Graph { return &Graph{index.New(), []*index.Head{nil}} }

func (g *Graph) tick() uint64 {
	g.Publish(g.Visible() + 1)
	return g.Visible()
}

// Put adds a version of a record, new or not, and returns its number.
func (g *Graph) Put(id string, cites ...uint32) uint32 {
	head := index.NewHead(id)
	head.Pack("", cites)
	head.Since, head.Traits = g.tick(), index.Intern(index.Traits{})
	if old := g.Find(id); old != nil {
		g.Replace(old, head)
	} else {
		g.AddRecords(head)
	}
	head.Num = g.AddVersions(commit.Ref{N: g.Versions() + 1}, head.Record)
	g.Link(head)
	g.All = append(g.All, head)
	return head.Num
}

// Grow adds records that cite up to three of some versions or of each other,
// the first ones most.
func (g *Graph) Grow(random *rand.Rand, count int, citable []uint32) {
	for range count {
		var cites []uint32
		for range min(random.IntN(4), len(citable)) {
			cites = append(cites, citable[random.IntN(1+random.IntN(len(citable)))])
		}
		slices.Sort(cites)
		citable = append(citable, g.Put(strconv.Itoa(len(g.All)), slices.Compact(cites)...))
	}
}

// Mark notes that some versions died of a root, which may be one of them.
func (g *Graph) Mark(root uint32, nums ...uint32) {
	death := &index.Death{Seq: g.tick(), Root: root}
	for _, num := range nums {
		g.Kill(g.All[num], death)
	}
}

// Version fetches a version, as the store's history does.
func (g *Graph) Version(num uint32) (*index.Head, error) { return g.All[num], nil }

// Cites lists a version's premises.
func (g *Graph) Cites(num uint32) (cites []uint32) {
	for i := range g.All[num].CiteCount() {
		cites = append(cites, g.All[num].Cite(i))
	}
	return cites
}

// Where lists, in order, the versions that pass a test.
func (g *Graph) Where(test func(num uint32) bool) (nums []uint32) {
	for num := uint32(1); num <= g.Versions(); num++ {
		if test(num) {
			nums = append(nums, num)
		}
	}
	return nums
}

// RestingOn lists, in order, the versions that cite any of roots at any depth.
func (g *Graph) RestingOn(roots ...uint32) []uint32 {
	resting := make([]bool, len(g.All))
	return g.Where(func(num uint32) bool {
		resting[num] = slices.ContainsFunc(g.Cites(num), func(cite uint32) bool { return resting[cite] || slices.Contains(roots, cite) })
		return resting[num]
	})
}
