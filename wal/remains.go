package wal

import (
	"encoding/binary"
	"os"
	"slices"
)

// Remains is what can still be read of a damaged log.
type Remains struct {
	Records map[Position][]byte
	// Reach is the last position of which there is any sign.
	Reach Position

	last    Position // the last that the segments hold, or have given up
	endSeen bool     // the last segment is there, ends cleanly, and has a witness
	closed  Position // where the witness says the log was closed
	shut    bool
}

// EndsAt reports whether the log is known to have had no record after p.
func (r *Remains) EndsAt(p Position) bool {
	return p >= r.Reach && (r.shut && r.closed == p || r.endSeen && r.last == p)
}

// Gather reads every intact record in a log's directory into memory, on both
// sides of any damage, and changes no file. What cannot be read counts as lost.
func Gather(dir, witnessPath string) *Remains {
	d, r := directory{path: dir}, &Remains{Records: map[Position][]byte{}}
	m, _ := d.readMark() // a damaged one says nothing
	segments := d.segmentsDespiteStrays()
	g := gatherer{Remains: r, id: m.ID}
	r.last, r.Reach = m.Base, m.High
	endsCleanly := false
	for _, index := range segments {
		data, err := os.ReadFile(d.segmentPath(index))
		endsCleanly = isPadding(g.readSegment(data)) && err == nil
	}
	said, _ := readWitness(witnessPath)
	if said != nil {
		r.Reach, r.closed, r.shut = max(r.Reach, said.Synced), said.Synced, said.Closed
	}
	r.Reach = max(r.Reach, r.last)
	// Open takes a garbled end or witness for the work of a crash. In a log that
	// is known to be damaged, either may hide an acknowledged record.
	r.endSeen = endsCleanly && said != nil && slices.Max(segments) >= m.LastSegment
	return r
}

func (d directory) segmentsDespiteStrays() (segments []uint64) {
	files, _ := os.ReadDir(d.path)
	for _, file := range files {
		if index := segmentIndex(file.Name()); index > 0 {
			segments = append(segments, index)
		}
	}
	return segments
}

type gatherer struct {
	*Remains
	id      logID // if it is zero, the first entry's is adopted
	partial []byte
	next    uint64 // the entry that may continue partial
}

// readSegment returns what follows the last intact entry.
func (g *gatherer) readSegment(data []byte) []byte {
	if e, ok := decodeEntry(data); ok && g.id == (logID{}) {
		g.id = e.id
	}
	for g.id != (logID{}) {
		e, rest, ok := nextEntry(data, g.id)
		if !ok {
			break
		}
		g.readEntry(e)
		data = rest
	}
	return data
}

func (g *gatherer) readEntry(e entry) {
	switch {
	case e.kind == kindGroup:
		for p := e.position; ; p++ {
			record, rest, ok := cutSized(e.body)
			if !ok {
				return
			}
			g.add(p, record)
			e.body = rest
		}
	case e.kind == kindFirst:
		_, n := binary.Uvarint(e.body)
		g.partial, g.next = slices.Clone(e.body[max(n, 0):]), e.index+1
	case e.index == g.next:
		if g.partial, g.next = append(g.partial, e.body...), e.index+1; e.kind == kindLast {
			g.add(e.position, g.partial)
		}
	case e.kind == kindLast:
		g.add(e.position, nil)
	}
}

// add leaves out an empty record, which is one that Purge blanked.
func (g *gatherer) add(p Position, record []byte) {
	if g.last = max(g.last, p); len(record) > 0 {
		g.Records[p] = record
	}
}
