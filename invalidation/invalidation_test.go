package invalidation_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/graphtest"
	"github.com/premise/premise/invalidation"
)

const seeds = 30

type history struct {
	*graphtest.Graph
	*rand.Rand
	t    *testing.T
	seed uint64
}

func (h history) same(what string, got, want []uint32) {
	h.t.Helper()
	if !slices.Equal(got, want) {
		h.t.Fatalf("seed %d: %s is %v, want %v", h.seed, what, got, want)
	}
}

func (h history) pick(nums []uint32) uint32 { return nums[h.IntN(len(nums))] }

// eachHistory plays forgets and updates, checks their cascades, and passes on what is left.
func eachHistory(t *testing.T, test func(history)) {
	for seed := range uint64(seeds) {
		h := history{graphtest.New(), rand.New(rand.NewPCG(seed, 0)), t, seed}
		for range 15 {
			h.Grow(h.Rand, 20, h.Where(h.Alive))
			h.killOne()
		}
		h.Grow(h.Rand, 20, h.Where(h.Alive))
		test(h)
	}
}

func (h history) killOne() {
	root := h.pick(h.Where(h.Alive))
	want := slices.DeleteFunc(h.RestingOn(root), func(num uint32) bool { return !h.Alive(num) })
	h.same("the impact", invalidation.Impact(h.Graph.Graph, root), want)
	h.Mark(root, root)
	if h.IntN(2) == 0 { // an update, whose new version is cited before the cascade runs
		successor := h.Put(h.All[root].ID())
		h.Grow(h.Rand, 3, []uint32{successor})
		h.same("the cascade", invalidation.Cascade(h.Graph.Graph, root, successor), want)
	}
	h.Mark(root, want...)
}

func TestMissedFindsWhatACascadeSkipped(t *testing.T) {
	eachHistory(t, func(h history) {
		h.same("what whole cascades missed", invalidation.Missed(h.Graph.Graph), nil)
		root := h.Cites(h.pick(h.Where(func(num uint32) bool { return h.Alive(num) && h.Cites(num) != nil })))[0]
		h.Mark(root, root)
		missed := invalidation.Missed(h.Graph.Graph)
		slices.Sort(missed)
		h.same("what was missed", missed, h.Where(func(num uint32) bool { return h.Alive(num) && slices.Contains(h.Cites(num), root) }))
	})
}

func TestMissingEdgesCountsThoseOfLivingVersions(t *testing.T) {
	eachHistory(t, func(h history) {
		want := 0
		for _, num := range h.Where(func(uint32) bool { return h.IntN(4) == 0 }) {
			if h.Unlink(h.All[num]); h.Alive(num) {
				want += len(h.Cites(num))
			}
		}
		middle := h.Records() / 2
		if got := invalidation.MissingEdges(h.Graph.Graph, 1, middle) + invalidation.MissingEdges(h.Graph.Graph, middle+1, 1<<20); got != want {
			t.Fatalf("seed %d: %d edges are missing, want %d", h.seed, got, want)
		}
	})
}

func TestDerivedFollowsDeadVersionsToo(t *testing.T) {
	eachHistory(t, func(h history) {
		dropped := h.Where(func(num uint32) bool { return !h.Alive(num) && h.IntN(2) == 0 })
		for _, num := range dropped {
			h.Unlink(h.All[num])
		}
		dead := func(record, cited uint32, visit func(uint32)) error {
			for _, num := range dropped {
				if slices.ContainsFunc(h.Cites(num), func(cite uint32) bool { return cite == cited || cited == 0 && h.Owner(cite) == record }) {
					visit(num)
				}
			}
			return nil
		}
		for source := uint32(1); source <= 20; source++ {
			var got, want []uint32
			for _, num := range h.RestingOn(h.Where(func(num uint32) bool { return h.Owner(num) == source })...) {
				want = append(want, h.Owner(num))
			}
			derived, err := invalidation.Derived(h.Graph.Graph, []*index.Head{h.Head(source)}, h.Version, dead)
			if err != nil {
				t.Fatal(err)
			}
			for _, head := range derived {
				got = append(got, head.Record)
			}
			slices.Sort(got)
			slices.Sort(want)
			h.same("what was derived", got, slices.Compact(want))
		}
	})
}
