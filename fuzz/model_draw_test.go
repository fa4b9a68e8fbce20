package fuzz

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/premise/premise"
)

// Few words, subjects and sources, so that they often meet.
var (
	modelWords      = []string{"amber", "birch", "cedar"}
	modelLanes      = []string{"facts", "facts", "facts", "procedures"}
	modelSubjects   = []string{"city", "diet"}
	modelSources    = []string{"crawler", "mail", "notes", "wiki"}
	modelProperties = []string{"team:red", "team:blue"}
	modelScopes     = []string{"ann", "bob"}
)

// dice makes a history's choices.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices []T) (choice T) {
	if len(choices) > 0 {
		choice = choices[d.IntN(len(choices))]
	}
	return choice
}

// rarely picks one time in n, and otherwise gives zero.
func rarely[T any](d dice, n int, choices ...T) (choice T) {
	if d.oneIn(n) {
		choice = pick(d, choices)
	}
	return choice
}

func (h *history) drawCaller() modelCaller {
	return modelCaller{cmp.Or(rarely(h.dice, 4, "agent"), "operator"), rarely(h.dice, 6, modelScopes...)}
}

// drawID mostly gives a record in one of some states, and now and then any
// record, or none.
func (h *history) drawID(m *model, states ...premise.State) string {
	fit := slices.DeleteFunc(slices.Clone(m.ids), func(id string) bool { return !slices.Contains(states, m.state(id)) })
	switch {
	case len(m.ids) == 0 || h.oneIn(60):
		return "nowhere"
	case len(fit) == 0 || h.oneIn(12):
		return pick(h.dice, m.ids)
	default:
		return pick(h.dice, fit)
	}
}

func (h *history) newID() string {
	h.minted++
	return fmt.Sprintf("r%d", h.minted)
}

// drawRef gives a version of a record whose ref is known: mostly the last.
func (h *history) drawRef(m *model, id string) *modelCite {
	for n, v := range slices.Backward(m.versions) {
		if v.id == id && h.refs[n] != "" && !h.oneIn(10) {
			return &modelCite{id, h.refs[n], n}
		}
	}
	return nil
}

func (h *history) drawCites(m *model) []modelCite {
	cites := []modelCite{}
	for range min(h.IntN(4), len(m.ids)) {
		cite := modelCite{id: h.drawID(m, premise.Valid)}
		if ref := h.drawRef(m, cite.id); ref != nil && h.oneIn(2) {
			cite = *ref
		}
		cites = append(cites, cite)
	}
	return cites
}

// drawExpiry gives times that are often shared, and that fall on and between steps.
func (h *history) drawExpiry(m *model) time.Time {
	return m.now.Truncate(5 * time.Second).Add(time.Duration(h.IntN(12)) * 2500 * time.Millisecond)
}

func (h *history) drawPut(m *model) modelRequest {
	if len(h.puts) > 0 && h.oneIn(8) {
		return pick(h.dice, h.puts)
	}
	r := modelRequest{
		id: h.newID(), lane: pick(h.dice, modelLanes), subject: rarely(h.dice, 4, modelSubjects...), content: pick(h.dice, modelWords),
		source: rarely(h.dice, 2, modelSources...), cites: h.drawCites(m), latest: !h.oneIn(3),
	}
	if h.oneIn(8) {
		r.id = rarely(h.dice, 3, m.ids...)
	}
	if h.oneIn(8) {
		r.adjusts = []string{h.drawID(m, premise.Valid, premise.Superseded), h.drawID(m, premise.Valid)}[:1+h.IntN(2)]
	}
	if h.oneIn(7) {
		r.expires = h.drawExpiry(m)
	}
	return r
}

// drawRevision gives a request for the next version of a record in some state.
func (h *history) drawRevision(m *model, states ...premise.State) modelRequest {
	r := modelRequest{id: h.drawID(m, states...), content: rarely(h.dice, 2, modelWords...), source: rarely(h.dice, 3, modelSources...), latest: !h.oneIn(3)}
	if h.oneIn(3) {
		r.cites = h.drawCites(m)
	}
	if h.oneIn(6) || m.state(r.id) == premise.Expired && !h.oneIn(4) {
		r.expires = h.drawExpiry(m)
	}
	return r
}

func (r modelRequest) citeNames() []string {
	if r.cites == nil {
		return nil
	}
	names := []string{}
	for _, cite := range r.cites {
		names = append(names, cmp.Or(cite.ref, cite.id))
	}
	return names
}

func (r modelRequest) newContent() *string {
	if r.content == "" {
		return nil
	}
	return &r.content
}

func (r modelRequest) draft(f modelFlags) premise.Draft {
	return premise.Draft{
		ID: r.id, Lane: r.lane, Content: r.content, Cites: r.citeNames(), Subject: r.subject, ExpiresAt: r.expires,
		Adjusts: r.adjusts, Source: r.source, Latest: r.latest, Confirm: f.confirm, DryRun: f.dryRun,
	}
}
