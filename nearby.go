package premise

import (
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
)

// A neighbourhood stays small enough to read, whatever the graph.
const (
	nearFanout  = 6 // premises, and dependents, of the record itself
	farFanout   = 2 // of each of those
	pathEnd     = 3 // ids kept at each end of a long path
	excerptSize = 120
)

// NearbyOptions page through a record's direct dependents.
type NearbyOptions struct {
	Cursor string `json:"cursor,omitzero"`
}

// Neighbourhood is a record in any state, with a drawable part of the graph
// around it: two steps each way, and the path to its root cause.
type Neighbourhood struct {
	Record      Record      `json:"record"`
	Explanation Explanation `json:"explanation"`
	// Skipped counts the ids left out of the middle of the explanation's path.
	Skipped int         `json:"skipped,omitzero"`
	Nodes   []Neighbour `json:"nodes"`
	Edges   []Edge      `json:"edges"`
	// Next is set while the record has later dependents than those in Nodes.
	Next string `json:"next,omitzero"`
}

// Neighbour is a record in a [Neighbourhood]. Its counts are of the direct
// premises and dependents that the caller can see, in any state.
type Neighbour struct {
	ID         string `json:"id"`
	Lane       string `json:"lane"`
	State      State  `json:"state"`
	Excerpt    string `json:"excerpt,omitzero"`
	Premises   int    `json:"premises"`
	Dependents int    `json:"dependents"`
}

// Nearby describes a record and what is around it. Deleted, revoked and erased
// records come without content.
func (s *Store) Nearby(ctx context.Context, id string, opts NearbyOptions) (near Neighbourhood, err error) {
	after, err := parseCursor(opts.Cursor)
	if err != nil {
		return near, err
	}
	err = s.read(ctx, func(v sight) error {
		head, err := v.find(id)
		if err != nil {
			return err
		}
		return v.withReader(func() (err error) {
			survey := survey{sight: v, dependents: map[*index.Head][]*index.Head{}}
			near, err = survey.around(head, after)
			return err
		})
	})
	return near, err
}

// survey gathers a neighbourhood.
type survey struct {
	sight
	heads      []*index.Head
	dependents map[*index.Head][]*index.Head // of each of heads
}

func (s *survey) around(head *index.Head, after uint64) (near Neighbourhood, err error) {
	if near.Record, err = s.describeRecord(head, s.stateOf(head)); err != nil {
		return near, err
	}
	if near.Explanation, err = s.explain(head); err != nil {
		return near, err
	}
	if path := &near.Explanation.Path; len(*path) > 2*pathEnd+1 {
		near.Skipped = len(*path) - 2*pathEnd
		*path = slices.Concat((*path)[:pathEnd], (*path)[len(*path)-pathEnd:])
	}
	if err := s.include(head); err != nil {
		return near, err
	}
	dependents := slices.DeleteFunc(slices.Clone(s.dependents[head]), func(h *index.Head) bool { return uint64(h.Num) <= after })
	if len(dependents) > nearFanout {
		dependents, near.Next = dependents[:nearFanout], formatCursor(dependents[nearFanout-1].Num)
	}
	if err := s.include(dependents...); err != nil {
		return near, err
	}
	var others []*index.Head
	for _, dependent := range dependents {
		others = append(others, atMost(s.dependents[dependent], farFanout)...)
	}
	for _, premise := range atMost(s.premisesOf(head), nearFanout) {
		others = append(append(others, premise), atMost(s.premisesOf(premise), farFanout)...)
	}
	for _, id := range near.Explanation.Path {
		if step, err := s.find(id); err == nil {
			others = append(others, step)
		}
	}
	if err := s.include(others...); err != nil {
		return near, err
	}
	return near, s.describeAll(&near)
}

func atMost(heads []*index.Head, n int) []*index.Head { return heads[:min(n, len(heads))] }

func (s *survey) include(heads ...*index.Head) error {
	for _, head := range heads {
		if _, included := s.dependents[head]; included {
			continue
		}
		var buffer []uint32
		nums := roaring.BitmapOf(s.graph.RecordDependents(head.Record, &buffer)...)
		if err := s.reader.DeadDependents(head.Record, 0, nums.Add); err != nil {
			return err
		}
		var dependents []*index.Head
		for num := range roaring.Values(nums) {
			if dependent := s.graph.HeadOf(num); dependent.Num == num && sees(s.access, dependent) {
				dependents = append(dependents, dependent)
			}
		}
		s.heads, s.dependents[head] = append(s.heads, head), dependents
	}
	return nil
}

func (s *survey) premisesOf(head *index.Head) (premises []*index.Head) {
	for i := range head.CiteCount() {
		if premise := s.graph.HeadOf(head.Cite(i)); sees(s.access, premise) {
			premises = append(premises, premise)
		}
	}
	return premises
}

func (s *survey) describeAll(near *Neighbourhood) (err error) {
	for _, head := range s.heads {
		current, premises, content := s.stateOf(head), s.premisesOf(head), ""
		if current > index.Revoked {
			if content, err = s.contentOf(head); err != nil {
				return err
			}
		}
		near.Nodes = append(near.Nodes, Neighbour{
			head.ID(), head.Lane(), publicState(current), fmt.Sprintf("%.*s", excerptSize, content), len(premises), len(s.dependents[head]),
		})
		for _, premise := range premises {
			if _, included := s.dependents[premise]; included {
				near.Edges = append(near.Edges, Edge{head.ID(), premise.ID()})
			}
		}
	}
	return nil
}
