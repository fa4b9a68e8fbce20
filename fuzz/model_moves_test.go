package fuzz

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
)

// move is one change, as a store and as the model make it. The model is told
// the store's outcome only to learn the names that it minted.
type move struct {
	name, args string
	store      func(*premise.Store, modelFlags) (outcome, error)
	model      func(m *model, c modelCaller, got outcome) (outcome, faults)
}

type modelFlags struct{ confirm, dryRun bool }

// settled makes the move in the model, with all that follows from it.
func (mv move) settled(m *model, c modelCaller, got outcome) (outcome, faults) {
	before := m.tally.invalidated
	want, f := mv.model(m, c, got)
	m.settle()
	want.invalidated = m.tally.invalidated - before
	return want, f
}

func outcomeOf(change premise.Change, err error) (outcome, error) {
	return outcome{opID: change.OpID, invalidated: change.Invalidated}, err
}

func shown(request any) string {
	data, _ := json.Marshal(request) // only for the trace
	return string(data)
}

// onRecord makes the model's side of a change to one record.
func onRecord(r modelRequest, change func(*model, modelCaller, modelRequest) faults) func(*model, modelCaller, outcome) (outcome, faults) {
	return func(m *model, c modelCaller, _ outcome) (outcome, faults) {
		if f := m.target(c, r.id); f != nil {
			return outcome{}, f
		}
		return outcome{}, change(m, c, r)
	}
}

type drawMove func(*history, *model) move

// batchMoves may be part of a batch. A move is listed once for each share of the draws.
var batchMoves = slices.Concat(slices.Repeat([]drawMove{(*history).put}, 12), []drawMove{
	(*history).update, (*history).update, (*history).forget, (*history).forget, (*history).undelete, (*history).undelete,
	(*history).readmit, (*history).readmit, (*history).readmit, (*history).readmitOp, (*history).readmitOp,
	(*history).correct, (*history).retract, (*history).unadjust, (*history).label,
})

func (h *history) drawMove(m *model) move {
	switch {
	case h.oneIn(50):
		return pick(h.dice, []drawMove{(*history).erase, (*history).erase, (*history).eraseScope})(h, m)
	case h.oneIn(40):
		return h.revoke(m)
	case h.oneIn(7):
		return pick(h.dice, []drawMove{(*history).batch, (*history).batch, (*history).importFile})(h, m)
	default:
		return pick(h.dice, batchMoves)(h, m)
	}
}

// unmintedPrefix starts the model's name for a record whose id the store has not told.
const unmintedPrefix = "unminted-"

func (h *history) put(m *model) move {
	r, unminted := h.drawPut(m), unmintedPrefix+h.newID()
	h.puts = append(h.puts, r)
	return move{"put", shown(r.draft(modelFlags{})),
		func(s *premise.Store, f modelFlags) (outcome, error) {
			change, err := s.Put(h.Context(), r.draft(f))
			got, err := outcomeOf(change, err)
			if change.Record != nil {
				got.id = change.Record.ID
			}
			return got, err
		},
		func(m *model, c modelCaller, got outcome) (want outcome, f faults) {
			minted := unminted
			if _, used := m.records[got.id]; !used && got.id != "" {
				minted = got.id
			}
			if want.id, f = m.put(c, r, minted); got.id == "" { // a dry run names none
				want.id = ""
			}
			return want, f
		}}
}

func (h *history) update(m *model) move {
	r := h.drawRevision(m, premise.Valid)
	revision := premise.Revision{Content: r.newContent(), Cites: r.citeNames(), ExpiresAt: r.expires, Source: r.source, Latest: r.latest}
	if r.ifRef = rarely(h.dice, 3, h.drawRef(m, r.id)); r.ifRef != nil {
		revision.IfRef = r.ifRef.ref
	}
	return move{"update", r.id + shown(revision), func(s *premise.Store, f modelFlags) (outcome, error) {
		revision.Confirm, revision.DryRun = f.confirm, f.dryRun
		return outcomeOf(s.Update(h.Context(), r.id, revision))
	}, onRecord(r, (*model).update)}
}

func (h *history) forget(m *model) move {
	r := modelRequest{id: h.drawID(m, premise.Valid, premise.Stale)}
	return move{"forget", r.id, func(s *premise.Store, f modelFlags) (outcome, error) {
		return outcomeOf(s.Forget(h.Context(), r.id, premise.ForgetOptions{Reason: "wrong", Confirm: f.confirm, DryRun: f.dryRun}))
	}, onRecord(r, (*model).forget)}
}

func (h *history) undelete(m *model) move {
	r := h.drawRevision(m, premise.Deleted)
	r.content = ""
	opts := premise.UndeleteOptions{Cites: r.citeNames(), ExpiresAt: r.expires, Source: r.source, Latest: r.latest}
	return move{"undelete", r.id + shown(opts), func(s *premise.Store, f modelFlags) (outcome, error) {
		opts.DryRun = f.dryRun
		return outcomeOf(s.Undelete(h.Context(), r.id, opts))
	}, onRecord(r, (*model).undelete)}
}

func (h *history) readmit(m *model) move {
	r := h.drawRevision(m, premise.Stale, premise.Expired, premise.Corrected, premise.Revoked)
	opts := premise.ReadmitOptions{Content: r.newContent(), Cites: r.citeNames(), ExpiresAt: r.expires, Source: r.source, Latest: r.latest}
	return move{"readmit", r.id + shown(opts), func(s *premise.Store, f modelFlags) (outcome, error) {
		opts.DryRun = f.dryRun
		return outcomeOf(s.Readmit(h.Context(), r.id, opts))
	}, onRecord(r, (*model).readmit)}
}

func (h *history) readmitOp(m *model) move {
	call := -1
	if id := h.drawID(m, premise.Stale); m.state(id) != premise.NotFound {
		call = m.current(id).diedIn
	}
	opID, known := h.opIDs[call]
	return move{"readmit_op", opID, func(s *premise.Store, f modelFlags) (outcome, error) {
		done, err := s.ReadmitOp(h.Context(), cmp.Or(opID, "op_none"), premise.ReadmitOpOptions{DryRun: f.dryRun})
		return outcome{opID: done.OpID, counts: [2]int{done.Readmitted, done.Remaining}}, err
	}, func(m *model, c modelCaller, _ outcome) (want outcome, _ faults) {
		if known {
			want.counts[0], want.counts[1] = m.readmitCall(c, call)
		}
		return want, faultIf(!known, premise.ErrNotFound)
	}}
}

func (h *history) correct(m *model) move {
	id, text := h.drawID(m, premise.Valid, premise.Corrected), "not "+pick(h.dice, modelWords)
	return move{"correct", id + " " + text, func(s *premise.Store, f modelFlags) (outcome, error) {
		change, err := s.Correct(h.Context(), id, premise.CorrectOptions{Text: text, Confirm: f.confirm, DryRun: f.dryRun})
		got, err := outcomeOf(change.Change, err)
		if change.Correction != nil {
			got.correction = change.Correction.ID
		}
		return got, err
	}, func(m *model, c modelCaller, got outcome) (outcome, faults) {
		if f := m.target(c, id); f != nil {
			return outcome{}, f
		}
		return outcome{correction: got.correction}, m.correct(id, premise.Correction{ID: got.correction, Text: text})
	}}
}

func (h *history) retract(m *model) move {
	r := modelRequest{id: h.drawID(m, premise.Corrected)}
	correction := pick(h.dice, m.records[r.id].corrections)
	if correction.ID == "" {
		correction = premise.Correction{ID: "cor_none"}
	}
	return move{"retract", r.id + " " + correction.Text, func(s *premise.Store, f modelFlags) (outcome, error) {
		change, err := s.Correct(h.Context(), r.id, premise.CorrectOptions{Retract: correction.ID, DryRun: f.dryRun})
		return outcomeOf(change.Change, err)
	}, onRecord(r, func(m *model, c modelCaller, r modelRequest) faults { return m.retract(c, r.id, correction) })}
}

func (h *history) unadjust(m *model) move {
	r := modelRequest{id: h.drawID(m, premise.Superseded)}
	r.other = cmp.Or(pick(h.dice, m.records[r.id].adjustedBy), "elsewhere")
	return move{"unadjust", r.id + " " + r.other, func(s *premise.Store, f modelFlags) (outcome, error) {
		return outcomeOf(s.Property(h.Context(), premise.PropertyEdit{Action: premise.Unadjust, IDs: []string{r.id}, Other: r.other, DryRun: f.dryRun}))
	}, func(m *model, c modelCaller, _ outcome) (outcome, faults) {
		if f := slices.Concat(m.target(c, r.id), faultIf(!c.sees(m.records[r.other]), premise.ErrNotFound)); f != nil {
			return outcome{}, f
		}
		return outcome{}, m.unadjust(c, r)
	}}
}

func (h *history) label(m *model) move {
	r, property := modelRequest{id: h.drawID(m, premise.Valid, premise.Stale)}, pick(h.dice, modelProperties)
	action := cmp.Or(rarely(h.dice, 3, premise.RemoveProperty), premise.AddProperty)
	return move{"property", fmt.Sprint(r.id, " ", action, " ", property), func(s *premise.Store, f modelFlags) (outcome, error) {
		return outcomeOf(s.Property(h.Context(), premise.PropertyEdit{Action: action, IDs: []string{r.id}, Properties: []string{property}, DryRun: f.dryRun}))
	}, onRecord(r, func(m *model, _ modelCaller, r modelRequest) faults {
		return m.label(r.id, property, action == premise.AddProperty)
	})}
}
