package fuzz

import (
	"slices"
	"time"

	"github.com/premise/premise"
)

// modelRequest has the fields of every change. Zero is left out.
type modelRequest struct {
	id, lane, subject, content, source, other string

	cites   []modelCite
	adjusts []string
	expires time.Time
	latest  bool
	ifRef   *modelCite
}

// outcome is what a change reports.
type outcome struct {
	opID        string
	invalidated int
	// id and correction are names that the store may have minted.
	id, correction string
	// counts are the operation's own: erased, revoked, readmitted and so on.
	counts [2]int
	parts  []outcome
}

func (m *model) put(c modelCaller, r modelRequest, minted string) (string, faults) {
	subject := modelSubject{r.lane, c.scope, r.subject}
	earlier, used := m.records[r.id]
	if r.id == "" {
		r.id, earlier = minted, m.records[m.holders[subject]]
	}
	if m.repeats(c, earlier, r) {
		return earlier.id, nil
	}
	v := modelVersion{id: r.id, content: r.content, ordinal: 1, expires: r.expires, authors: []modelAuthor{{r.source, m.now}}}
	var f faults
	v.cites, f = m.bind(c, r.id, r.cites, r.latest)
	f = slices.Concat(f, m.admissible(v, c.scope, r.source), faultIf(used, premise.ErrConflict))
	for _, id := range r.adjusts {
		f = slices.Concat(f, faultIf(id == r.id, premise.ErrCycle), m.target(c, id))
	}
	if f != nil {
		return "", f
	}
	m.records[r.id], m.ids = modelRecord{id: r.id, lane: r.lane, scope: c.scope, subject: r.subject}, plus(m.ids, r.id)
	if holder, held := m.holders[subject]; held {
		m.edit(holder, func(old *modelRecord) { old.supersededBy = r.id })
	}
	if r.subject != "" {
		m.holders[subject] = r.id
	}
	for _, id := range asSet(r.adjusts) {
		m.edit(id, func(old *modelRecord) { old.adjustedBy = plus(old.adjustedBy, r.id) })
	}
	return r.id, m.enter(v)
}

func (m *model) repeats(c modelCaller, earlier modelRecord, r modelRequest) bool {
	if m.state(earlier.id) != premise.Valid {
		return false
	}
	v := m.current(earlier.id)
	cites, f := m.bind(c, earlier.id, r.cites, true)
	unadjusted := func(id string) bool { return !slices.Contains(m.records[id].adjustedBy, earlier.id) }
	return f == nil && earlier.lane == r.lane && earlier.scope == c.scope && earlier.subject == r.subject && v.content == r.content &&
		v.expires.Equal(r.expires) && slices.Equal(v.cites, cites) && !slices.ContainsFunc(r.adjusts, unadjusted)
}

func (m *model) update(c modelCaller, r modelRequest) faults {
	if state := m.state(r.id); state != premise.Valid {
		return faults{premise.Code(state)}
	}
	old := m.current(r.id)
	v, f := m.next(c, r)
	f = slices.Concat(f, faultIf(r.ifRef != nil && r.ifRef.version != m.records[r.id].current, premise.ErrConflict))
	if v.content == old.content {
		if f == nil && v.expires.Equal(old.expires) && slices.Equal(v.cites, old.cites) {
			return nil
		}
		v.authors = []modelAuthor{old.authors[0], {r.source, m.now}}
	}
	if f = slices.Concat(f, m.admissible(v, m.records[r.id].scope, r.source)); f != nil {
		return f
	}
	return m.enter(v)
}

func (m *model) forget(_ modelCaller, r modelRequest) faults {
	if record := m.records[r.id]; !record.deleted && !record.erased {
		m.edit(r.id, func(record *modelRecord) { record.deleted = true })
	}
	return nil
}

func (m *model) undelete(c modelCaller, r modelRequest) faults {
	record := m.records[r.id]
	if m.state(r.id) != premise.Deleted || record.isSuperseded() || len(record.corrections) > 0 || m.isRevoked(record.scope, m.current(r.id).authors...) {
		return faults{premise.ErrConflict}
	}
	return m.revive(c, r)
}

func (m *model) readmit(c modelCaller, r modelRequest) faults {
	switch state := m.state(r.id); {
	case state == premise.Valid, state == premise.Deleted, state == premise.Erased, m.records[r.id].isSuperseded():
		return faults{premise.ErrConflict}
	case state == premise.Revoked && c.profile != "operator":
		return faults{premise.ErrDenied}
	case state == premise.Revoked && r.content == "":
		return faults{premise.ErrInvalid}
	}
	return m.revive(c, r)
}

func (m *model) readmitCall(c modelCaller, call int) (readmitted, remaining int) {
	for n, v := range slices.Clone(m.versions) {
		switch {
		case v.diedIn != call || m.records[v.id].current != n || m.state(v.id) != premise.Stale:
		case m.tryReadmit(c, v.id):
			readmitted++
		default:
			remaining++
		}
	}
	return readmitted, remaining
}

func (m *model) correct(id string, correction premise.Correction) faults {
	if m.records[id].erased {
		return faults{premise.ErrErased}
	}
	if !slices.ContainsFunc(m.records[id].corrections, func(other premise.Correction) bool { return other.Text == correction.Text }) {
		m.edit(id, func(r *modelRecord) { r.corrections = plus(r.corrections, correction) })
	}
	return nil
}

func (m *model) retract(c modelCaller, id string, correction premise.Correction) faults {
	if m.records[id].erased {
		return faults{premise.ErrErased}
	}
	if slices.Contains(m.records[id].corrections, correction) {
		m.edit(id, func(r *modelRecord) { r.corrections = minus(r.corrections, correction) })
		m.tryReadmit(c, id)
	}
	return faultIf(correction.Text == "", premise.ErrNotFound)
}

func (m *model) unadjust(c modelCaller, r modelRequest) faults {
	if m.records[r.id].erased {
		return faults{premise.ErrErased}
	}
	if slices.Contains(m.records[r.id].adjustedBy, r.other) {
		m.edit(r.id, func(record *modelRecord) { record.adjustedBy = minus(record.adjustedBy, r.other) })
		m.tryReadmit(c, r.id)
	}
	return nil
}

func (m *model) label(id, property string, wanted bool) faults {
	switch held := slices.Contains(m.records[id].properties, property); {
	case m.records[id].erased:
		return faults{premise.ErrErased}
	case wanted && !held:
		m.edit(id, func(r *modelRecord) { r.properties = plus(r.properties, property) })
	case held && !wanted:
		m.edit(id, func(r *modelRecord) { r.properties = minus(r.properties, property) })
	}
	return nil
}

// erase returns how many records lost their text.
func (m *model) erase(targets []string, cascade *bool) (erased int, f faults) {
	derived := m.derivedFrom(targets)
	if cascade == nil && len(derived) > 0 {
		return 0, faults{premise.ErrInvalid}
	}
	if cascade != nil && *cascade {
		targets = plus(targets, derived...)
	}
	for _, id := range targets {
		if !m.records[id].erased {
			m.edit(id, func(r *modelRecord) { r.erased, r.properties = true, nil })
			erased++
		}
	}
	return erased, nil
}

// revoke returns how many records it newly covers.
func (m *model) revoke(revocation modelRevocation) (revoked int) {
	before := m.clone()
	if !slices.Contains(m.revoked, revocation) {
		m.revoked = plus(m.revoked, revocation)
		m.tally.changes++
	}
	for id, r := range m.records {
		if authors := m.current(id).authors; !r.erased && m.isRevoked(r.scope, authors...) && !before.isRevoked(r.scope, authors...) {
			revoked++
		}
	}
	return revoked
}

// importLines goes on after a fault, since a store may take the lines in any order.
func (m *model) importLines(c modelCaller, lines []modelRequest) (imported, skipped int, f faults) {
	for _, line := range lines {
		if r := m.records[line.id]; c.sees(r) && (r.erased || slices.Contains(m.contents(r.id), line.content)) {
			skipped++
			continue
		}
		_, more := m.put(c, line, "")
		imported, f = imported+1, slices.Concat(f, more)
	}
	return imported, skipped, f
}

const (
	modelBulkThreshold = 4
	modelBulksPerHour  = 2
)

// guardBulk judges the call that has just been made.
func (m *model) guardBulk(c modelCaller, confirm bool) faults {
	if m.tally.invalidated+m.tally.collateral < modelBulkThreshold {
		return nil
	}
	if !confirm {
		return faults{premise.ErrBulkRevocation}
	}
	recent := 0
	for _, bulk := range m.bulks {
		if bulk.profile == c.profile && m.now.Sub(bulk.at) < time.Hour {
			recent++
		}
	}
	m.bulks = plus(m.bulks, modelBulk{c.profile, m.now})
	return faultIf(c.profile != "operator" && recent >= modelBulksPerHour, premise.ErrRateLimited)
}
