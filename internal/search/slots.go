package search

const pageSize = 64

// slotMap finds a document's slot by its Num. Nums are dense, so pages of neighbours make it
// several times smaller and faster than a plain map, and compaction still frees old ranges.
type slotMap map[uint32]*[pageSize]uint32 // slot+1, or 0 if absent

func (m slotMap) get(num uint32) (slot uint32, ok bool) {
	page := m[num/pageSize]
	if page == nil {
		return 0, false
	}
	return page[num%pageSize] - 1, page[num%pageSize] != 0
}

func (m slotMap) set(num, slot uint32) {
	page := m[num/pageSize]
	if page == nil {
		page = new([pageSize]uint32)
		m[num/pageSize] = page
	}
	page[num%pageSize] = slot + 1
}

// remove forgets num, which must be present.
func (m slotMap) remove(num uint32) { m[num/pageSize][num%pageSize] = 0 }
