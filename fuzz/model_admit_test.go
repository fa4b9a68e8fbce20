package fuzz

import (
	"slices"

	"github.com/premise/premise"
)

// faults are all the reasons to refuse a call. A store may give any one of them.
type faults []premise.Code

func faultIf(wrong bool, code premise.Code) faults {
	if wrong {
		return faults{code}
	}
	return nil
}

// modelCite is a citation: a bare id, or if ref is set, one version.
type modelCite struct {
	id, ref string
	version int
}

func (m *model) target(c modelCaller, id string) faults {
	if !c.sees(m.records[id]) {
		return faults{premise.ErrNotFound}
	}
	return faultIf(!c.writes(m.records[id]), premise.ErrDenied)
}

// bind finds the versions that a request for record id cites.
func (m *model) bind(c modelCaller, id string, cites []modelCite, latest bool) (premises []int, f faults) {
	for _, cite := range cites {
		switch r := m.records[cite.id]; {
		case cite.id == id:
			f = append(f, premise.ErrCycle)
		case !c.sees(r):
			f = append(f, premise.ErrMissingPremise)
		case m.state(r.id) != premise.Valid, cite.ref != "" && cite.version != r.current:
			f = append(f, premise.ErrStalePremise)
		case cite.ref == "" && !latest && len(m.contents(r.id)) > 1:
			f = append(f, premise.ErrAmbiguousPremise)
		default:
			premises = append(premises, r.current)
		}
	}
	return asSet(premises), f
}

// rebind finds valid versions that say what a record's premises said.
func (m *model) rebind(c modelCaller, id string) (premises []int, f faults) {
	for _, n := range m.current(id).cites {
		heir := m.records[m.versions[n].id]
		if m.state(heir.id) != premise.Valid && heir.subject != "" {
			heir = m.records[m.holders[modelSubject{heir.lane, heir.scope, heir.subject}]]
		}
		if m.stateFor(c, heir.id) != premise.Valid || m.current(heir.id).content != m.versions[n].content || m.records[m.versions[n].id].erased {
			return nil, faults{premise.ErrStalePremise}
		}
		premises = append(premises, heir.current)
	}
	return asSet(premises), nil
}

// next drafts a record's next version, keeping whatever the request leaves out.
func (m *model) next(c modelCaller, r modelRequest) (v modelVersion, f faults) {
	old := m.current(r.id)
	v = modelVersion{id: r.id, content: old.content, ordinal: old.ordinal + 1, expires: old.expires, authors: old.authors}
	if r.content != "" && r.content != old.content {
		v.content, v.authors = r.content, []modelAuthor{{r.source, m.now}}
	}
	if !r.expires.IsZero() {
		v.expires = r.expires
	}
	if r.cites == nil {
		v.cites, f = m.rebind(c, r.id)
	} else {
		v.cites, f = m.bind(c, r.id, r.cites, r.latest)
	}
	return v, f
}

// admissible has the checks that every new version passes.
func (m *model) admissible(v modelVersion, scope, source string) faults {
	revoked := m.isRevoked(scope, plus(v.authors, modelAuthor{source, m.now})...)
	return slices.Concat(faultIf(revoked, premise.ErrRevoked), faultIf(m.hasPassed(v.expires), premise.ErrInvalid))
}

// enter makes a version its record's current one.
func (m *model) enter(v modelVersion) faults {
	m.versions = append(m.versions, v)
	m.edit(v.id, func(r *modelRecord) { r.current, r.deleted, r.corrections = len(m.versions)-1, false, nil })
	m.settle()
	return faultIf(m.state(v.id) != premise.Valid, premise.ErrCycle)
}

// revive writes the next version of a record that is not valid.
func (m *model) revive(c modelCaller, r modelRequest) faults {
	record := m.records[r.id]
	v, f := m.next(c, r)
	if r.content != "" && m.state(r.id) == premise.Revoked {
		v.authors = []modelAuthor{{r.source, m.now}}
	}
	uncorrected := len(record.corrections) > 0 && v.content == m.current(r.id).content
	if f = slices.Concat(f, m.admissible(v, record.scope, r.source), faultIf(uncorrected, premise.ErrInvalid)); f != nil {
		return f
	}
	return m.enter(v)
}

// tryReadmit readmits a record unchanged, if it is stale and nothing forbids it.
func (m *model) tryReadmit(c modelCaller, id string) bool {
	return m.state(id) == premise.Stale && m.target(c, id) == nil && m.revive(c, modelRequest{id: id}) == nil
}
