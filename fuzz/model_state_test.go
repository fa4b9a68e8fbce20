package fuzz

import (
	"maps"
	"slices"
	"time"

	"github.com/premise/premise"
)

// model is what a store must do, said as plainly as possible. It has no index
// and no log: it scans everything, and a change is tried on a copy.
type model struct {
	now      time.Time
	versions []modelVersion // oldest first; a version is known by its place here
	records  map[string]modelRecord
	ids      []string // oldest first
	holders  map[modelSubject]string
	revoked  []modelRevocation
	bulks    []modelBulk
	// call numbers the change in progress, and tally is what it has done.
	call  int
	tally modelTally
}

type modelVersion struct {
	id, content string
	ordinal     int
	cites       []int
	expires     time.Time
	authors     []modelAuthor
	// roots is nil while it lives, and then holds the versions whose deaths
	// were the first to reach it. diedIn is that call.
	roots  []int
	diedIn int
}

type modelRecord struct {
	id, lane, scope, subject string
	current                  int
	erased, deleted          bool
	supersededBy             string
	adjustedBy, properties   []string
	corrections              []premise.Correction
}

type modelSubject struct{ lane, scope, subject string }

type modelAuthor struct {
	source string
	at     time.Time
}

type modelRevocation struct {
	source, scope string
	since, until  time.Time
}

type modelBulk struct {
	profile string
	at      time.Time
}

type modelTally struct{ changes, invalidated, collateral int }

// modelCaller is who makes a call. An empty scope is unbound.
type modelCaller struct{ profile, scope string }

func (c modelCaller) sees(r modelRecord) bool   { return r.id != "" && (r.scope == "" || c.writes(r)) }
func (c modelCaller) writes(r modelRecord) bool { return c.scope == "" || c.scope == r.scope }

// clone is enough of a copy, since the lists within are replaced, never edited.
func (m *model) clone() *model {
	c := *m
	c.versions, c.records, c.holders = slices.Clone(m.versions), maps.Clone(m.records), maps.Clone(m.holders)
	return &c
}

func plus[T any](list []T, items ...T) []T { return slices.Concat(list, items) }

func minus[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}

func asSet[T int | string](list []T) []T { return slices.Compact(slices.Sorted(slices.Values(list))) }

func (m *model) edit(id string, change func(*modelRecord)) {
	r := m.records[id]
	change(&r)
	m.records[id] = r
	m.tally.changes++
}

func (m *model) current(id string) modelVersion { return m.versions[m.records[id].current] }

func (m *model) hasPassed(t time.Time) bool { return !t.IsZero() && !t.After(m.now) }

func (m *model) isRevoked(scope string, authors ...modelAuthor) bool {
	return slices.ContainsFunc(m.revoked, func(r modelRevocation) bool {
		return (r.scope == "" || r.scope == scope) && slices.ContainsFunc(authors, func(a modelAuthor) bool {
			return a.source == r.source && !a.at.Before(r.since) && (r.until.IsZero() || !a.at.After(r.until))
		})
	})
}

func (r modelRecord) isSuperseded() bool { return r.supersededBy != "" || len(r.adjustedBy) > 0 }

func (m *model) state(id string) premise.State {
	r, exists := m.records[id]
	switch {
	case !exists:
		return premise.NotFound
	case r.erased:
		return premise.Erased
	case r.deleted:
		return premise.Deleted
	case m.isRevoked(r.scope, m.current(id).authors...):
		return premise.Revoked
	case r.isSuperseded():
		return premise.Superseded
	case len(r.corrections) > 0:
		return premise.Corrected
	case m.hasPassed(m.current(id).expires):
		return premise.Expired
	case m.current(id).roots != nil:
		return premise.Stale
	default:
		return premise.Valid
	}
}

func (m *model) stateFor(c modelCaller, id string) premise.State {
	if !c.sees(m.records[id]) {
		return premise.NotFound
	}
	return m.state(id)
}

// settle kills each version that was replaced or whose record is not valid,
// and each that cites a dead one. Premises are older, so one pass will do.
func (m *model) settle() {
	for n := range m.versions {
		v := &m.versions[n]
		if v.roots != nil {
			continue
		}
		if v.diedIn = m.call; m.records[v.id].current != n || m.state(v.id) != premise.Valid {
			v.roots = []int{n}
			continue
		}
		for _, cited := range v.cites {
			v.roots = asSet(plus(v.roots, m.versions[cited].roots...))
		}
		if v.roots != nil {
			m.tally.invalidated++
		}
	}
}

// advance moves the clock, stopping at each expiry on the way.
func (m *model) advance(to time.Time) {
	m.call++
	for m.now.Before(to) {
		next := to
		for _, v := range m.versions {
			if v.expires.After(m.now) && v.expires.Before(next) {
				next = v.expires
			}
		}
		m.now = next
		m.settle()
	}
}

// derivedFrom lists the other records of which some version rests, at any
// depth, on some version of the targets.
func (m *model) derivedFrom(targets []string) (ids []string) {
	tainted := make([]bool, len(m.versions))
	for n, v := range m.versions {
		target := slices.Contains(targets, v.id)
		tainted[n] = target || slices.ContainsFunc(v.cites, func(cited int) bool { return tainted[cited] })
		if tainted[n] && !target && !m.records[v.id].erased {
			ids = append(ids, v.id)
		}
	}
	return asSet(ids)
}

// impact lists the records that forgetting one would make stale.
func (m *model) impact(id string) (ids []string) {
	after := m.clone()
	after.edit(id, func(r *modelRecord) { r.deleted = true })
	after.settle()
	for _, other := range m.ids {
		if m.state(other) == premise.Valid && after.state(other) == premise.Stale {
			ids = append(ids, other)
		}
	}
	return ids
}

func (m *model) contents(id string) (contents []string) {
	for _, v := range m.versions {
		if v.id == id {
			contents = append(contents, v.content)
		}
	}
	return asSet(contents)
}
