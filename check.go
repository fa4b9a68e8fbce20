package premise

import (
	"cmp"
	"context"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
)

// Check returns the state of each id or ref, all as of one moment. It is the
// gate for results from a vector store or a cache, which should hold refs: the
// ref of a version that has been replaced is [Superseded].
func (s *Store) Check(ids ...string) ([]State, error) {
	access, err := s.access()
	if err = cmp.Or(err, checkCount("ids", len(ids), MaxBatch)); err != nil {
		return nil, err
	}
	if s.engine.Closed() {
		return nil, errClosed
	}
	states := make([]State, len(ids))
	if s.checkAt(s.graph.Visible(), access, ids, states) {
		return states, nil
	}
	// Writers overtook the check, so hold them off. In a batch they already are.
	recheck := func(int64) error {
		for !s.checkAt(s.graph.Visible(), access, ids, states) {
		}
		return nil
	}
	if s.batch != nil {
		return states, recheck(0)
	}
	return states, failure(s.engine.Read(context.Background(), recheck))
}

func (s *Store) checkAt(seq uint64, access *policy.Access, ids []string, states []State) bool {
	var now int64
	for i, id := range ids {
		newest, num := s.named(id)
		head, ok := s.graph.AsOf(newest, seq)
		state := index.Absent
		if ok && head != nil && sees(access, head) {
			state, ok = s.stateAt(head, seq, &now)
		}
		if !ok {
			return false
		}
		if state == index.Valid && num != 0 && num != head.Num {
			state = index.Superseded
		}
		states[i] = publicState(state)
	}
	return true
}

// named returns the newest head of the record that an id or a ref names, or
// nil, and for a ref its version. It needs no lock.
func (s *Store) named(name string) (head *index.Head, num uint32) {
	ref, isRef := commit.ParseRef(name)
	if !isRef {
		return s.graph.Find(name), 0
	}
	if num = s.graph.Num(ref); num == 0 {
		return nil, 0
	}
	if record := s.graph.Owner(num); record <= s.graph.Records() {
		head = s.graph.Head(record)
	}
	return head, num
}
