package index

// FirstDependents is [Graph.RecordDependents] for no more than the first few,
// at a cost that does not grow with a hub.
func (g *Graph) FirstDependents(record uint32, most int) (first []uint32, more bool) {
	if set := g.reverse.sets.at(record); set[0] == spilled && g.reverse.spills[set[1]].hub != nil {
		hub := g.reverse.spills[set[1]].hub
		size := int(hub.GetCardinality())
		first = make([]uint32, min(most, size))
		hub.ManyIterator().NextMany(first)
		return first, size > most
	}
	list := g.reverse.list(record, nil)
	return list[:min(most, len(list))], len(list) > most
}
