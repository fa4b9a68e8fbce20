package closure_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/premise/premise/closure"
	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/graphtest"
)

// No cascade is marked here, and only some versions are read in each round, so
// that the memo holds answers of every age.
func TestTheResolverNeedsOnlyCitationsAndRootCauses(t *testing.T) {
	for seed := range uint64(20) {
		g, random := graphtest.New(), rand.New(rand.NewPCG(seed, 0))
		resolver, dead := closure.New(g.Graph, g.Visible()), map[uint32]bool{}
		valid := func(num uint32) bool { return !dead[num] }
		for range 80 {
			g.Grow(random, 4, g.Where(valid))
			living := g.Where(valid)
			if seed%2 == 0 { // ever newer roots overflow the resolver's summary of them
				living = living[len(living)-4:]
			}
			root := living[random.IntN(len(living))]
			for _, num := range append(g.RestingOn(root), root) {
				dead[num] = true
			}
			g.Mark(root, root)
			resolver.Killed(root, g.Visible())
			if random.IntN(3) == 0 {
				g.Put(g.All[root].ID())
			}
			for range 5 {
				head := g.Head(1 + random.Uint32N(g.Records()))
				if got := resolver.Resolve(head, g.Visible()); got == closure.Overtaken || (got == closure.Valid) != valid(head.Num) {
					t.Fatalf("seed %d: version %d has verdict %d, but valid is %t", seed, head.Num, got, valid(head.Num))
				}
			}
		}
	}
}

func TestAPathFollowsCitationsToTheRoot(t *testing.T) {
	for seed := range uint64(20) {
		g, random := graphtest.New(), rand.New(rand.NewPCG(seed, 0))
		for range 10 {
			g.Grow(random, 30, g.Where(g.Alive))
			living := g.Where(g.Alive)
			root := living[random.IntN(len(living)/4)]
			g.Mark(root, slices.DeleteFunc(append(g.RestingOn(root), root), func(num uint32) bool { return !g.Alive(num) })...)
		}
		for _, num := range g.Where(func(num uint32) bool { return !g.Alive(num) }) {
			path, err := closure.Path(g.All[num], g.Version)
			if err != nil || path[0].Num != num || path[len(path)-1].Num != g.All[num].Death().Root {
				t.Fatalf("seed %d: the path from %d does not end at its root: %v", seed, num, err)
			}
			for i, premise := range path[1:] {
				if !slices.Contains(g.Cites(path[i].Num), premise.Num) {
					t.Fatalf("seed %d: on the path from %d, %d does not cite %d", seed, num, path[i].Num, premise.Num)
				}
			}
		}
	}
}

func TestFirstToExpireIsThePremiseWithTheEarliestExpiry(t *testing.T) {
	g := graphtest.New()
	put := func(id string, own, inherited int64, cites ...uint32) uint32 {
		num := g.Put(id, cites...)
		g.All[num].Extra = &index.Extra{ExpiresAt: own, Expires: inherited}
		return num
	}
	late, early := put("late", 9, 9), put("early", 3, 3)
	top := put("top", 7, 3, late, put("middle", 0, 3, late, early))
	if got := closure.FirstToExpire(g.Graph, g.All[top], g.Visible()); got != g.All[early] {
		t.Errorf("got %+v", got)
	}
}
