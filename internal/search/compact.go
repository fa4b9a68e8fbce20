package search

// minCompaction keeps a small index from compacting over and over.
const minCompaction = 1024

// Tidy compacts the index once most slots are dead, which makes the cost constant for each removal.
func (x *Index) Tidy() {
	if x.removedDocs > max(len(x.docs)/2, minCompaction) {
		x.Compact()
	}
}

// Compact drops every trace of removed documents, including words that only they used.
// It takes time in proportion to the whole index.
func (x *Index) Compact() {
	fresh := New()
	newSlot := make([]uint32, len(x.docs))
	for slot, info := range x.docs {
		if info.state == stateRemoved {
			newSlot[slot] = noSlot
			continue
		}
		newSlot[slot] = uint32(len(fresh.docs))
		fresh.lengths = append(fresh.lengths, x.lengths[slot])
		withheld := info.state == stateWithheld
		info.state = stateValid
		fresh.admit(newSlot[slot], info, withheld)
	}

	var reader slotReader
	for id := range x.vocabulary.terms {
		source := &x.vocabulary.terms[id]
		old := source.postings(x.lengths)
		repeats := old.repeats
		var kept *term
		for reader.reset(old.slotSet); reader.fill(); reader.batch = nil {
			for _, slot := range reader.batch {
				if newSlot[slot] == noSlot {
					continue
				}
				if kept == nil {
					id := fresh.vocabulary.intern(string(x.vocabulary.spelling(source)))
					kept = &fresh.vocabulary.terms[id]
				}
				kept.add(newSlot[slot], repeats.advanceTo(slot), fresh.lengths)
			}
		}
	}
	*x = *fresh
}
