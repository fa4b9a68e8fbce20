package premise

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/premise/premise/index"
)

// A neighbourhood stays small enough to read, whatever the graph.
const (
	nearFanout  = 6 // premises, and dependents, of the record itself
	farFanout   = 2 // of each of those
	pathEnd     = 3 // ids kept at each end of a long path
	excerptSize = 120
	// farCount is how many dependents are looked through, of any record but the one asked about.
	farCount = 1000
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
	// Partial says that it is a hub, whose dependents were not all counted. That is
	// never so of the record that was asked about.
	Partial bool `json:"partial,omitzero"`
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
			survey := survey{sight: v, dependents: map[*index.Head]fanout{}}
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
	dependents map[*index.Head]fanout // of each of heads
}

// fanout is the current versions that cite a record and that the caller can see, in order.
type fanout struct {
	nums    []uint32
	partial bool
}

func (s *survey) around(head *index.Head, after uint64) (near Neighbourhood, err error) {
	if near.Record, err = s.describeRecord(head, s.stateOf(head)); err != nil {
		return near, err
	}
	var path []*index.Head
	if near.Explanation, path, err = s.explain(head); err != nil {
		return near, err
	}
	if len(path) > 2*pathEnd+1 {
		near.Skipped, path = len(path)-2*pathEnd, slices.Concat(path[:pathEnd], path[len(path)-pathEnd:])
	}
	near.Explanation.Path = s.shownIDs(path)
	if err := s.includeCounting(math.MaxInt, head); err != nil {
		return near, err
	}
	later := pastCursor(s.dependents[head].nums, after)
	if len(later) > nearFanout {
		near.Next = formatCursor(later[nearFanout-1])
	}
	dependents := s.headsOf(atMost(later, nearFanout))
	if err := s.include(dependents...); err != nil {
		return near, err
	}
	var others []*index.Head
	for _, dependent := range dependents {
		others = append(others, s.headsOf(atMost(s.dependents[dependent].nums, farFanout))...)
	}
	for _, premise := range atMost(s.premisesOf(head), nearFanout) {
		others = append(append(others, premise), atMost(s.premisesOf(premise), farFanout)...)
	}
	for _, step := range path {
		if now := s.graph.Head(step.Record); sees(s.access, step) && sees(s.access, now) {
			others = append(others, now)
		}
	}
	if err := s.include(others...); err != nil {
		return near, err
	}
	return near, s.describeAll(&near)
}

func (s *survey) headsOf(nums []uint32) (heads []*index.Head) {
	for _, num := range nums {
		heads = append(heads, s.graph.HeadOf(num))
	}
	return heads
}

func (s *survey) include(heads ...*index.Head) error { return s.includeCounting(farCount, heads...) }

// includeCounting looks through no more than so many living dependents of each head, and as many dead ones.
func (s *survey) includeCounting(most int, heads ...*index.Head) error {
	for _, head := range heads {
		if _, included := s.dependents[head]; included {
			continue
		}
		living, more := s.graph.FirstDependents(head.Record, most)
		dead, moreDead, err := s.reader.SomeDeadDependents(head.Record, most)
		if err != nil {
			return err
		}
		nums := append(dead, living...)
		slices.Sort(nums)
		nums = slices.DeleteFunc(slices.Compact(nums), func(num uint32) bool { return !s.isVisibleNow(num) })
		s.heads, s.dependents[head] = append(s.heads, head), fanout{nums, more || moreDead}
	}
	return nil
}

// isVisibleNow reports whether a version is the current one of a record that the caller can see.
func (s *survey) isVisibleNow(num uint32) bool {
	if s.access.SeesAll() && s.graph.Alive(num) { // which spares a cache miss
		return true
	}
	head := s.graph.HeadOf(num)
	return head.Num == num && sees(s.access, head)
}

func (s *survey) premisesOf(head *index.Head) (premises []*index.Head) {
	for i := range head.CiteCount() {
		if premise := s.graph.HeadOf(head.Cite(i)); sees(s.access, premise) {
			premises = append(premises, premise)
		}
	}
	return premises
}

func (s *survey) describeAll(near *Neighbourhood) error {
	for _, head := range s.heads {
		current, premises := s.stateOf(head), s.premisesOf(head)
		content, err := s.shownContent(head, current)
		if err != nil {
			return err
		}
		near.Nodes = append(near.Nodes, Neighbour{
			head.ID(), head.Lane(), publicState(current), fmt.Sprintf("%.*s", excerptSize, content), len(premises),
			len(s.dependents[head].nums), s.dependents[head].partial,
		})
		for _, premise := range premises {
			if _, included := s.dependents[premise]; included {
				near.Edges = append(near.Edges, Edge{head.ID(), premise.ID()})
			}
		}
	}
	return nil
}
