package fuzz

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/premise/premise"
)

var modelStates = []premise.State{
	premise.Valid, premise.Stale, premise.Expired, premise.Corrected, premise.Superseded, premise.Revoked, premise.Deleted, premise.Erased,
}

// compare checks every kind of read against the model: as the operator, who
// also learns the refs, and as one caller who may see less.
func (h *history) compare() {
	for _, c := range []modelCaller{{profile: "operator"}, {"agent", pick(h.dice, modelScopes)}} {
		h.compareLists(c)
		h.compareGets(c)
		h.compareSearch(c)
		h.compareSubject(c, h.model, premise.Moment{})
		for _, id := range []string{h.drawID(h.model, premise.Stale), h.drawID(h.model, premise.Valid), h.drawID(h.model)} {
			h.compareExplain(c, id)
			h.compareImpact(c, id)
		}
	}
}

func (h *history) same(what string, got, want any) {
	h.Helper()
	if !reflect.DeepEqual(got, want) {
		h.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// stateIn reads a state from the error of a read.
func stateIn(err error) premise.State {
	if err == nil {
		return premise.Valid
	}
	return premise.State(premise.AsError(err).Code)
}

func (m *model) shownID(c modelCaller, id string) string {
	if c.sees(m.records[id]) {
		return id
	}
	return premise.Hidden
}

// selected lists, sorted, the records that a caller sees in some states.
func (m *model) selected(c modelCaller, keep func(modelRecord) bool, states ...premise.State) []string {
	return asSet(slices.DeleteFunc(slices.Clone(m.ids), func(id string) bool {
		return !slices.Contains(states, m.stateFor(c, id)) || keep != nil && !keep(m.records[id])
	}))
}

// recordFacts is the part of a record that the model knows.
type recordFacts struct {
	id, lane, scope, subject, content, source string

	state             premise.State
	version           int
	expires           int64
	cites, properties []string
}

func factsOf(r premise.Record) recordFacts {
	facts := recordFacts{r.ID, r.Lane, r.Scope, r.Subject, r.Content, r.Provenance.Source, r.State, r.Version, r.ExpiresAt.UnixMilli(), nil, asSet(r.Properties)}
	for _, cite := range r.Cites {
		facts.cites = asSet(plus(facts.cites, cite.ID))
	}
	return facts
}

func (m *model) facts(c modelCaller, id string) recordFacts {
	r, v := m.records[id], m.current(id)
	facts := recordFacts{id, r.lane, r.scope, r.subject, v.content, v.authors[len(v.authors)-1].source, m.state(id), v.ordinal, v.expires.UnixMilli(), nil, asSet(r.properties)}
	for _, cited := range v.cites {
		facts.cites = asSet(plus(facts.cites, m.shownID(c, m.versions[cited].id)))
	}
	switch facts.state {
	case premise.Erased:
		facts.content, facts.scope, facts.subject = "", "", ""
	case premise.Deleted, premise.Revoked:
		facts.content = ""
	default:
	}
	return facts
}

func (h *history) list(c modelCaller, opts premise.ListOptions) (records []premise.Record, ids []string) {
	for opts.Limit = 1 + h.IntN(20); ; {
		page, err := h.handle(c).List(h.Context(), opts)
		h.check(err)
		for _, record := range page.Records {
			records, ids = append(records, record), append(ids, record.ID)
		}
		if opts.Cursor = page.Next; page.Next == "" {
			slices.Sort(ids)
			return records, ids
		}
	}
}

func (h *history) compareLists(c modelCaller) {
	m := h.model
	stats, err := h.handle(c).Stats(h.Context())
	h.check(err)
	bulks := len(m.bulks)
	if c.scope != "" {
		bulks = 0
	}
	h.same("bulk revocations", stats.BulkRevocations, bulks)
	for _, state := range modelStates {
		records, ids := h.list(c, premise.ListOptions{State: state})
		h.same(fmt.Sprint(c, " list ", state), ids, m.selected(c, nil, state))
		h.same(fmt.Sprint(c, " stats ", state), stats.Records[state], len(ids))
		for _, record := range records {
			h.same("listed record", factsOf(record), m.facts(c, record.ID))
			n := m.records[record.ID].current
			h.refs[n] = cmp.Or(h.refs[n], record.Ref)
			h.same("ref of "+record.ID, record.Ref, h.refs[n])
		}
	}
	lane, property := pick(h.dice, modelLanes), pick(h.dice, modelProperties)
	_, ids := h.list(c, premise.ListOptions{Lane: lane, Property: property})
	h.same("list by "+property, ids, m.selected(c, func(r modelRecord) bool {
		return r.lane == lane && slices.Contains(r.properties, property)
	}, premise.Valid))
}

func (h *history) compareGets(c modelCaller) {
	m, s := h.model, h.handle(c)
	names, want := []string{"nowhere"}, []premise.State{premise.NotFound}
	for _, id := range m.ids {
		view, err := s.Get(id)
		switch h.same(fmt.Sprint(c, " get ", id), stateIn(err), m.stateFor(c, id)); stateIn(err) {
		case premise.Valid:
			h.same("record", factsOf(view.Record()), m.facts(c, id))
		case premise.NotFound:
		default:
			refusal := premise.AsError(err)
			h.compareCause(c, id, refusal.Cause, refusal.Correction, refusal.Replacement)
		}
		names, want = append(names, id), append(want, m.stateFor(c, id))
	}
	for _, n := range slices.Sorted(maps.Keys(h.refs)) {
		id := m.versions[n].id
		state := m.stateFor(c, id)
		if state == premise.Valid && m.records[id].current != n {
			state = premise.Superseded
		}
		names, want = append(names, h.refs[n]), append(want, state)
	}
	got, err := s.Check(names...)
	h.check(err)
	h.same(fmt.Sprint(c, " check ", names), got, want)
}

func (h *history) compareCause(c modelCaller, id string, cause *premise.Cause, correction *premise.Correction, replacement string) {
	m, r, v := h.model, h.model.records[id], h.model.current(id)
	shows := func(shown string) func(string) bool {
		return func(id string) bool { return id != "" && m.shownID(c, id) == shown }
	}
	right := cause != nil && cause.ID == id
	switch m.state(id) {
	case premise.Stale:
		right = cause != nil && slices.ContainsFunc(v.roots, func(root int) bool { return shows(cause.ID)(m.versions[root].id) })
		if right && cause.OpID != "" { // an expiry has none until it is logged
			h.opIDs[v.diedIn] = cmp.Or(h.opIDs[v.diedIn], cause.OpID)
			right = cause.OpID == h.opIDs[v.diedIn]
		}
	case premise.Superseded:
		right = right && slices.ContainsFunc(plus(r.adjustedBy, r.supersededBy), shows(replacement))
	case premise.Corrected:
		right = right && correction != nil && slices.Contains(r.corrections, *correction)
	default:
	}
	if !right {
		h.Fatalf("%v is told that %s is %s by %+v, %v, %q; the model has %+v, %+v", c, id, m.state(id), cause, correction, replacement, r, v)
	}
}

func (h *history) compareExplain(c modelCaller, id string) {
	m, state := h.model, h.model.stateFor(c, id)
	e, err := h.handle(c).Explain(h.Context(), id)
	if h.same("explain "+id, cmp.Or(e.State, stateIn(err)), state); state == premise.NotFound || state == premise.Valid {
		return
	}
	h.compareCause(c, id, e.Cause, e.Correction, e.Replacement)
	h.same("the ends of the path", []string{e.Path[0], e.Path[len(e.Path)-1]}, []string{id, e.Cause.ID})
	if state != premise.Stale {
		h.same("content", e.Content, "")
		return
	}
	h.same("content", e.Content, m.current(id).content)
	reached := []int{m.records[id].current}
	for _, step := range e.Path[1:] {
		var cited []int
		for _, n := range reached {
			cited = append(cited, m.versions[n].cites...)
		}
		reached = slices.DeleteFunc(cited, func(n int) bool { return m.shownID(c, m.versions[n].id) != step })
	}
	if !slices.ContainsFunc(reached, func(n int) bool { return slices.Contains(m.current(id).roots, n) }) {
		h.Fatalf("the path %q does not follow citations to a root cause", e.Path)
	}
}

func (h *history) compareImpact(c modelCaller, id string) {
	m := h.model
	got, err := h.handle(c).Impact(h.Context(), id, premise.ImpactOptions{Limit: premise.MaxBatch})
	if !c.sees(m.records[id]) {
		h.same("impact of "+id, stateIn(err), premise.NotFound)
		return
	}
	h.check(err)
	all, byLane := m.impact(id), map[string]int{}
	for _, other := range all {
		if r := m.records[other]; c.sees(r) {
			byLane[r.lane]++
		} else {
			byLane[premise.Hidden]++
		}
	}
	visible := m.selected(c, func(r modelRecord) bool { return slices.Contains(all, r.id) }, premise.Valid)
	h.same("impact of "+id, []any{got.Count, got.ByLane, asSet(got.IDs)}, []any{len(all), byLane, visible})
}

func (h *history) compareSearch(c modelCaller) {
	m, word := h.model, pick(h.dice, modelWords)
	found, err := h.handle(c).Search(h.Context(), word, premise.SearchOptions{Limit: premise.MaxBatch})
	h.check(err)
	var ids []string
	for _, hit := range found.Hits {
		ids = append(ids, hit.Record.ID)
	}
	slices.Sort(ids)
	matches := func(r modelRecord) bool { return m.current(r.id).content == word }
	h.same(fmt.Sprint(c, " search ", word), ids, m.selected(c, matches, premise.Valid))
	h.same(fmt.Sprint(c, " withheld ", word), found.Withheld.Count, len(m.selected(c, matches, premise.Stale, premise.Corrected)))
}

func (h *history) compareSubject(c modelCaller, m *model, at premise.Moment) {
	lane, subject := pick(h.dice, modelLanes), pick(h.dice, modelSubjects)
	holder := cmp.Or(m.holders[modelSubject{lane, c.scope, subject}], m.holders[modelSubject{lane, "", subject}])
	record, err := h.handle(c).Lookup(h.Context(), premise.Selector{Lane: lane, Subject: subject, AsOf: at})
	if h.same("holder of "+subject, stateIn(err), m.state(holder)); err == nil {
		h.same("holder of "+subject, record.ID, holder)
	}
}
