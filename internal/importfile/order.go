package importfile

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// StuckError names a line that can never be put.
type StuckError struct {
	Line int
	// Missing is an id that it needs and that exists nowhere. Or else Cycle
	// lists ids from the line's own on, each needing the next, and the last the first.
	Missing string
	Cycle   []string
}

func (e *StuckError) Error() string {
	if e.Cycle == nil {
		return fmt.Sprintf("%q exists nowhere", e.Missing)
	}
	const shown = 8
	return fmt.Sprintf("%d records need each other in a cycle: %q", len(e.Cycle), e.Cycle[:min(len(e.Cycle), shown)])
}

// parked is a put that waits for another.
type parked struct {
	put *Put
	// next counts the needs that are known to be met.
	next int
	// after is the id of an earlier put with the same subject, or "".
	after string
}

// need returns the id that the put waits for, or "".
func (p *parked) need(exists func(string) bool) string {
	cites, adjusts := p.put.Cites, p.put.Adjusts
	for ; p.next < len(cites)+len(adjusts); p.next++ {
		var id string
		if p.next < len(cites) {
			id = cites[p.next]
		} else {
			id = adjusts[p.next-len(cites)]
		}
		if id != "" && !exists(id) {
			return id
		}
	}
	if p.after != "" && !exists(p.after) {
		return p.after
	}
	return ""
}

type subjectKey struct{ lane, scope, subject string }

// InOrder calls admit for each put, in file order but for those that must wait:
// for what they cite or adjust, or for an earlier put with their subject. Every
// put must have an id, which exists must report once it has been admitted.
// soon hears of ids shortly before they are looked up. InOrder empties the file
// as it goes, so that the store can grow into the same memory.
func (f *File) InOrder(exists func(id string) bool, soon func(ids []string), admit func(*Put) error) error {
	waiting := map[string][]parked{}
	lastParked := map[subjectKey]string{}
	var ready []parked
	for put := range f.announced(soon) {
		first := parked{put: put}
		var subject subjectKey
		if put.Subject != "" {
			subject = subjectKey{strings.ToLower(cmp.Or(put.Lane, "facts")), string(put.Scope), put.Subject}
			first.after = lastParked[subject]
		}
		ready = append(ready[:0], first)
		for i := 0; i < len(ready); i++ {
			p := ready[i]
			if need := p.need(exists); need != "" && !exists(p.put.ID) {
				if waiting[need] = append(waiting[need], p); i == 0 && put.Subject != "" {
					lastParked[subject] = put.ID
				}
				continue
			}
			if err := admit(p.put); err != nil {
				return err
			}
			if len(waiting) > 0 {
				ready = append(ready, waiting[p.put.ID]...)
				delete(waiting, p.put.ID)
			}
		}
	}
	if len(waiting) > 0 {
		return stuck(waiting)
	}
	return nil
}

// announced takes the puts out of the file, and tells soon of the ids in each few before it yields them.
func (f *File) announced(soon func(ids []string)) iter.Seq[*Put] {
	const fewIDs = 128
	return func(yield func(*Put) bool) {
		var puts []*Put
		var ids []string
		flush := func() bool {
			soon(ids)
			stopped := slices.ContainsFunc(puts, func(put *Put) bool { return !yield(put) })
			puts, ids = puts[:0], ids[:0]
			return !stopped
		}
		for p, part := range f.parts {
			f.parts[p] = nil
			for i := range part {
				put := &part[i]
				if puts, ids = append(puts, put), append(append(ids, put.ID), put.Cites...); len(ids) >= fewIDs && !flush() {
					return
				}
			}
		}
		flush()
	}
}

// stuck explains why puts still wait: the first that needs an id which no line
// has, or else a cycle.
func stuck(waiting map[string][]parked) *StuckError {
	needs := map[string]StuckError{} // by the id of the put that waits
	for need, list := range waiting {
		for _, p := range list {
			needs[p.put.ID] = StuckError{Line: p.put.Line, Missing: need}
		}
	}
	byLine := slices.SortedFunc(maps.Values(needs), func(a, b StuckError) int { return cmp.Compare(a.Line, b.Line) })
	for _, e := range byLine {
		if _, inFile := needs[e.Missing]; !inFile {
			return &e
		}
	}
	visited := map[string]int{}
	var path []string
	for id := byLine[0].Missing; ; id = needs[id].Missing {
		if start, again := visited[id]; again {
			return &StuckError{Line: needs[id].Line, Cycle: path[start:]}
		}
		visited[id], path = len(path), append(path, id)
	}
}
