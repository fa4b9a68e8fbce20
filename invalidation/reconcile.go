package invalidation

import "github.com/premise/premise/index"

// Missed lists the versions that are unmarked although a premise of theirs is
// dead. It trusts forward citations alone. If it finds none, then by induction
// no unmarked version has a dead premise at any depth.
//
// It needs no lock: each version is judged at whichever seq is visible then.
func Missed(g *index.Graph) []uint32 {
	var missed []uint32
	for record := uint32(1); record <= g.Records(); {
		num, ok := restsOnDead(g, record)
		if !ok {
			continue // overtaken by a commit; look again
		}
		if num != 0 {
			missed = append(missed, num)
		}
		record++
	}
	return missed
}

// restsOnDead returns the record's version if a cascade missed it.
func restsOnDead(g *index.Graph, record uint32) (num uint32, ok bool) {
	seq := g.Visible()
	head, ok := g.AsOf(g.Head(record), seq)
	if head == nil || head.DeathAt(seq) != nil {
		return 0, ok
	}
	for i := range head.CiteCount() {
		premise, ok := g.AsOf(g.HeadOf(head.Cite(i)), seq)
		if !ok {
			return 0, false
		}
		if premise.Num != head.Cite(i) || premise.DeathAt(seq) != nil {
			return head.Num, true
		}
	}
	return 0, true
}

// MissingEdges counts the citations by living versions of the records from
// first to last that the reverse index lacks. The caller excludes the writer,
// and so may want to take the records a slice at a time.
func MissingEdges(g *index.Graph, first, last uint32) (missing int) {
	for record := first; record <= min(last, g.Records()); record++ {
		head := g.Head(record)
		if head.Num == 0 || head.Death() != nil {
			continue
		}
		for i := range head.CiteCount() {
			if !g.HasEdge(head.Cite(i), head.Num) {
				missing++
			}
		}
	}
	return missing
}
