package closure

import "github.com/premise/premise/index"

// Versions fetches any version by number, replaced or not.
type Versions func(num uint32) (*index.Head, error)

// Path follows citations from a dead version down to the root of its death,
// and returns the versions on the way, both ends included.
func Path(from *index.Head, versions Versions) ([]*index.Head, error) {
	path := []*index.Head{from}
	for root := from.Death().Root; from.Num != root; path = append(path, from) {
		var next *index.Head
		for i := range from.CiteCount() {
			// Of the premises that died of this root, the oldest is nearest to it.
			num := from.Cite(i)
			if num < root || next != nil && num > next.Num {
				continue
			}
			premise, err := versions(num)
			if err != nil {
				return nil, err
			}
			if death := premise.Death(); num == root || death != nil && death.Root == root {
				next = premise
			}
		}
		if next == nil {
			break
		}
		from = next
	}
	return path, nil
}

// FirstToExpire returns the version in head's closure whose own expiry ends
// head's validity, as of seq. It returns nil if seq is too old to answer for.
func FirstToExpire(g *index.Graph, head *index.Head, seq uint64) *index.Head {
	for head != nil && head.Details().ExpiresAt != head.Details().Expires {
		dependent := head
		head = nil
		for i := 0; head == nil && i < dependent.CiteCount(); i++ {
			premise, _ := g.AsOf(g.HeadOf(dependent.Cite(i)), seq)
			if premise != nil && premise.Num == dependent.Cite(i) && premise.Details().Expires == dependent.Details().Expires {
				head = premise
			}
		}
	}
	return head
}
