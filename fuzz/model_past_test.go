package fuzz

import (
	"fmt"
	"slices"
	"time"

	"github.com/premise/premise"
)

// modelMoment is the model as a change left it, and the seq of its last event.
type modelMoment struct {
	seq   uint64
	model *model
}

// remember keeps the model's state for reads of the past.
func (h *history) remember() {
	stats, err := h.store.Stats(h.Context())
	h.check(err)
	h.past = append(h.past, modelMoment{stats.AuditSeq, h.model.clone()})
}

// drawPast gives a moment, and the model as it was then but for later erasures.
func (h *history) drawPast() (premise.Moment, *model) {
	i := h.IntN(len(h.past))
	then := h.past[i].model.clone()
	at := premise.AtSeq(h.past[i].seq)
	if h.oneIn(2) || i > 0 && h.past[i-1].seq == h.past[i].seq {
		if i+1 < len(h.past) {
			gap := h.past[i+1].model.now.Sub(then.now)
			then.advance(then.now.Add(gap * time.Duration(h.IntN(4)) / 4))
		}
		at = premise.AtTime(then.now)
	}
	for _, id := range then.ids {
		if h.model.records[id].erased {
			then.edit(id, func(r *modelRecord) { r.erased, r.properties = true, nil })
		}
	}
	return at, then
}

func (h *history) comparePast() {
	at, then := h.drawPast()
	c, state := h.drawCaller(), pick(h.dice, modelStates)
	what := fmt.Sprint(c, " as of ", at, " ")
	for _, id := range h.model.ids {
		record, err := h.handle(c).Lookup(h.Context(), premise.Selector{ID: id, AsOf: at})
		if h.same(what+id, stateIn(err), then.stateFor(c, id)); err == nil {
			h.same(what+id, factsOf(record), then.facts(c, id))
		}
	}
	h.compareSubject(c, then, at)

	records, ids := h.list(c, premise.ListOptions{State: state, AsOf: at})
	h.same(what+string(state), ids, then.selected(c, nil, state))
	for _, record := range records {
		if state != premise.Erased { // which is shown as it is now
			h.same(what+"listed", factsOf(record), then.facts(c, record.ID))
		}
	}
	property := pick(h.dice, modelProperties)
	_, ids = h.list(c, premise.ListOptions{Property: property, AsOf: at})
	h.same(what+property, ids, then.selected(c, func(r modelRecord) bool { return slices.Contains(r.properties, property) }, premise.Valid))
}
