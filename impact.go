package premise

import (
	"cmp"
	"context"
	"slices"

	"github.com/premise/premise/invalidation"
)

// ImpactOptions page the ids of an impact.
type ImpactOptions struct {
	Limit  int    `json:"limit,omitzero"`
	Cursor string `json:"cursor,omitzero"`
	// Edges asks for the citations among the record and the page, to draw them.
	Edges bool `json:"edges,omitzero"`
}

// Impact is what forgetting a record would invalidate.
type Impact struct {
	// Count includes hidden records, which ByLane counts under [Hidden].
	Count  int            `json:"count"`
	ByLane map[string]int `json:"by_lane"`
	// IDs is one page of them, premises first.
	IDs   []string `json:"ids"`
	Next  string   `json:"next,omitzero"`
	Edges []Edge   `json:"edges,omitempty"`
	// Effects names what was done on the record or on any of them: the first
	// hundred of EffectCount.
	Effects     []EffectSummary `json:"effects"`
	EffectCount int             `json:"effect_count"`
}

// Edge says that From cites To.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Impact reports what rests on a record, at any depth. It changes nothing.
func (s *Store) Impact(ctx context.Context, id string, opts ImpactOptions) (impact Impact, err error) {
	limit, limitErr := pageSize(opts.Limit, defaultPage)
	after, cursorErr := parseCursor(opts.Cursor)
	if err := cmp.Or(limitErr, cursorErr); err != nil {
		return impact, err
	}
	err = s.read(ctx, func(v sight) error {
		root, err := v.find(id)
		if err != nil {
			return err
		}
		nums := invalidation.Impact(v.graph, root.Num)
		impact = Impact{Count: len(nums), ByLane: v.countByLane(nums), IDs: []string{}}
		effects := v.effectsOn(root.Num, nums)
		impact.Effects, impact.EffectCount = v.summarize(effects...), len(effects)
		drawn := []uint32{root.Num}
		for _, num := range pastCursor(nums, after) {
			head := v.graph.HeadOf(num)
			if !sees(v.access, head) {
				continue
			}
			if len(impact.IDs) == limit {
				impact.Next = formatCursor(drawn[len(drawn)-1])
				break
			}
			impact.IDs, drawn = append(impact.IDs, head.ID()), append(drawn, num)
		}
		if opts.Edges {
			impact.Edges = v.edgesAmong(drawn)
		}
		return nil
	})
	return impact, err
}

func (v sight) countByLane(nums []uint32) map[string]int {
	// A record mostly lies in one of a few lanes, which are quicker to compare than to hash.
	type tally struct {
		lane  string
		count int
	}
	byLane, tallies := map[string]int{}, make([]tally, 0, 8)
	seesAll := v.access.SeesAll()
	for _, num := range nums {
		head := v.graph.HeadOf(num)
		lane, i := head.Lane(), 0
		if !seesAll && !sees(v.access, head) {
			lane = Hidden
		}
		for i < len(tallies) && tallies[i].lane != lane {
			i++
		}
		switch {
		case i < len(tallies):
			tallies[i].count++
		case i < cap(tallies):
			tallies = append(tallies, tally{lane, 1})
		default:
			byLane[lane]++
		}
	}
	for _, t := range tallies {
		byLane[t.lane] = t.count
	}
	return byLane
}

// edgesAmong lists the citations between versions in an ascending list.
func (v sight) edgesAmong(nums []uint32) []Edge {
	var edges []Edge
	for _, num := range nums {
		head := v.graph.HeadOf(num)
		for i := range head.CiteCount() {
			if _, among := slices.BinarySearch(nums, head.Cite(i)); among {
				edges = append(edges, Edge{head.ID(), v.graph.HeadOf(head.Cite(i)).ID()})
			}
		}
	}
	return edges
}
