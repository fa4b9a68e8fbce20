package closure

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// strategy is a way to tell from forward citations whether a version is valid.
type strategy interface {
	killed(num uint32, seq uint64)
	valid(head *index.Head, seq uint64) bool
}

type memoised struct{ *Resolver }

func (m memoised) killed(num uint32, seq uint64)           { m.Killed(num, seq) }
func (m memoised) valid(head *index.Head, seq uint64) bool { return m.Resolve(head, seq) == Valid }

// plainWalk visits a version's whole closure on every read.
type plainWalk struct {
	graph   *index.Graph
	visited []uint32 // by version, the read that last reached it
	read    uint32
	stack   []uint32
}

func (w *plainWalk) killed(uint32, uint64) {}

func (w *plainWalk) valid(head *index.Head, _ uint64) bool {
	w.read++
	for w.stack = append(w.stack[:0], head.Num); len(w.stack) > 0; {
		head, w.stack = w.graph.HeadOf(w.stack[len(w.stack)-1]), w.stack[:len(w.stack)-1]
		if head.Death() != nil {
			return false
		}
		for i := range head.CiteCount() {
			if premise := head.Cite(i); w.visited[premise] != w.read {
				w.visited[premise], w.stack = w.read, append(w.stack, premise)
			}
		}
	}
	return true
}

// forwardSweep judges every version from the oldest new death up to the one that
// is read. Unlike the resolver, it could not serve two readers at once.
type forwardSweep struct {
	graph *index.Graph
	dead  []bool
	next  uint32 // all below it have been judged
}

func (s *forwardSweep) killed(num uint32, _ uint64) { s.dead[num], s.next = true, min(s.next, num) }

func (s *forwardSweep) valid(head *index.Head, _ uint64) bool {
	for ; s.next <= head.Num; s.next++ {
		swept := s.graph.HeadOf(s.next)
		for i := 0; i < swept.CiteCount() && !s.dead[s.next]; i++ {
			s.dead[s.next] = s.dead[swept.Cite(i)]
		}
	}
	return !s.dead[head.Num]
}

// shape is a random graph in which some share of the records cite earlier ones.
type shape struct {
	name                    string
	records, percent, cites int
}

// build also returns, shuffled, the versions that nothing cites.
func (s shape) build() (g *index.Graph, leaves []uint32) {
	g, random, cited := index.New(), rand.New(rand.NewPCG(1, 1)), make([]bool, s.records+1)
	for older := range s.records {
		var cites []uint32
		for citing := older > 0 && random.IntN(100) < s.percent; citing && len(cites) < s.cites; {
			premise := 1 + random.IntN(1+random.IntN(older)) // older records are cited more
			cites, cited[premise] = append(cites, uint32(premise)), true
		}
		head := index.NewHead(strconv.Itoa(older))
		head.Pack("", cites)
		g.AddRecords(head)
		head.Num = g.AddVersions(commit.Ref{N: uint32(older + 1)}, head.Record)
	}
	for _, i := range random.Perm(s.records) {
		if !cited[i+1] {
			leaves = append(leaves, uint32(i+1))
		}
	}
	return g, leaves
}

// BenchmarkStrategies justifies the resolver's memo. An operation is one small
// forget and the 1,000 random reads that follow it.
func BenchmarkStrategies(b *testing.B) {
	strategies := []struct {
		name string
		on   func(*index.Graph) strategy
	}{
		{"memo", func(g *index.Graph) strategy { return memoised{New(g, 1)} }},
		{"walk", func(g *index.Graph) strategy { return &plainWalk{graph: g, visited: make([]uint32, g.Versions()+1)} }},
		{"sweep", func(g *index.Graph) strategy { return &forwardSweep{g, make([]bool, g.Versions()+1), 1} }},
	}
	for _, shape := range []shape{{"memory-40k", 40_000, 30, 4}, {"memory-1m", 1_000_000, 30, 4}, {"proofs-40k", 40_000, 95, 19}} {
		for _, s := range strategies {
			b.Run(shape.name+"/"+s.name, func(b *testing.B) {
				g, leaves := shape.build()
				readBetweenForgets(b, g, s.on(g), leaves)
			})
		}
	}
}

func readBetweenForgets(b *testing.B, g *index.Graph, s strategy, leaves []uint32) {
	const reads = 1000
	random, seq := rand.New(rand.NewPCG(2, 2)), uint64(1)
	for b.Loop() {
		seq++
		victim := g.HeadOf(leaves[int(seq)%len(leaves)])
		g.Kill(victim, &index.Death{Seq: seq, Root: victim.Num})
		s.killed(victim.Num, seq)
		g.Publish(seq)
		for range reads {
			if head := g.Head(1 + random.Uint32N(g.Records())); s.valid(head, seq) != (head.Death() == nil) {
				b.Fatalf("version %d was misjudged", head.Num)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/reads, "ns/read")
}
