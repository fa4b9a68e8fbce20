package state

import "github.com/RoaringBitmap/roaring/v2"

// Watch returns a set of all the records, to which each is added again when it
// changes. The caller empties it, under the lock.
func (s *State) Watch() *roaring.Bitmap {
	s.watching.Lock()
	defer s.watching.Unlock()
	changed := roaring.New()
	changed.AddRange(1, uint64(s.Graph.Records())+1)
	s.watchers = append(s.watchers, changed)
	return changed
}

// Expose tells watchers of the transaction's changes so far, so that it can ask
// an index that follows them. They are told again if it is rolled back.
func (tx *Txn) Expose() {
	tx.notify(tx.unit, tx.unit.exposed)
	tx.unit.exposed = len(tx.unit.steps)
}

func (s *State) notify(u *Unit, firstStep int) {
	for _, changed := range s.watchers {
		for _, step := range u.steps[firstStep:] {
			switch step.action {
			case addedRecord, replaced:
				changed.Add(step.head.Record)
			case swept:
				changed.AddMany(u.Sweeps[step.sweep].records)
			}
		}
	}
}
