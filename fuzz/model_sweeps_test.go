package fuzz

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/premise/premise"
)

// The moves here change many records at once.

func operatorOnly(c modelCaller) faults { return faultIf(c.profile != "operator", premise.ErrDenied) }

func (h *history) batch(m *model) move {
	// Each part is drawn from what those before it would leave. Most that would
	// fail are dropped, or few batches would get far.
	var parts []move
	var args strings.Builder
	for range 2 + h.IntN(7) {
		part, tried := pick(h.dice, batchMoves)(h, m), m.clone()
		_, f := part.settled(tried, h.caller, outcome{})
		if f != nil && !h.oneIn(8) {
			continue
		}
		// A later part could not name a record whose id is yet to be minted.
		if f == nil && !slices.ContainsFunc(tried.ids, func(id string) bool { return strings.HasPrefix(id, unmintedPrefix) }) {
			m = tried
		}
		parts = append(parts, part)
		fmt.Fprintf(&args, "\n\t%s %s", part.name, part.args)
	}
	return move{"batch", args.String(), func(s *premise.Store, f modelFlags) (outcome, error) {
		results := make([]outcome, len(parts))
		got, err := outcomeOf(s.Batch(h.Context(), premise.BatchOptions{Confirm: f.confirm, DryRun: f.dryRun}, func(tx *premise.Store) (err error) {
			for i := 0; err == nil && i < len(parts); i++ {
				results[i], err = parts[i].store(tx, modelFlags{})
				results[i].opID = ""
			}
			return err
		}))
		got.parts = results
		return got, err
	}, func(m *model, c modelCaller, got outcome) (want outcome, f faults) {
		want.parts = make([]outcome, len(parts))
		for i := 0; f == nil && i < len(parts); i++ {
			want.parts[i], f = parts[i].settled(m, c, got.parts[i])
		}
		return want, f
	}}
}

func (h *history) importFile(m *model) move {
	var lines []modelRequest
	for range 1 + h.IntN(5) {
		line := modelRequest{id: h.newID(), lane: "facts", content: pick(h.dice, modelWords), latest: true}
		if len(lines) > 0 && !h.oneIn(3) {
			line.cites = append(line.cites, modelCite{id: pick(h.dice, lines).id})
		}
		if h.oneIn(3) {
			line.cites = append(line.cites, modelCite{id: h.drawID(m, premise.Valid)})
		}
		if old := pick(h.dice, m.versions); old.id != "" && h.oneIn(5) && !slices.ContainsFunc(lines, func(r modelRequest) bool { return r.id == old.id }) {
			line.id, line.content, line.cites = old.id, old.content, nil
		}
		lines = append(lines, line)
	}
	var file strings.Builder
	for _, i := range h.Perm(len(lines)) {
		file.WriteString("\n\t" + shown(lines[i].draft(modelFlags{})))
	}
	return move{"import", file.String(), func(s *premise.Store, f modelFlags) (outcome, error) {
		done, err := s.Import(h.Context(), strings.NewReader(file.String()), premise.ImportOptions{Confirm: f.confirm, DryRun: f.dryRun})
		return outcome{opID: done.OpID, invalidated: done.Invalidated, counts: [2]int{done.Imported, done.Skipped}}, err
	}, func(m *model, c modelCaller, _ outcome) (want outcome, f faults) {
		want.counts[0], want.counts[1], f = m.importLines(c, lines)
		return want, slices.Concat(f, operatorOnly(c))
	}}
}

func outcomeOfErasure(erasure premise.ErasureChange, err error) (outcome, error) {
	return outcome{opID: erasure.OpID, invalidated: erasure.Invalidated, counts: [2]int{erasure.Erased}}, err
}

func (h *history) drawErasure() premise.EraseOptions {
	return premise.EraseOptions{Reason: "asked to", Cascade: pick(h.dice, []*bool{nil, new(true), new(false)})}
}

func (h *history) erase(m *model) move {
	id, opts := h.drawID(m), h.drawErasure()
	return move{"erase", id + shown(opts), func(s *premise.Store, f modelFlags) (outcome, error) {
		opts.Confirm, opts.DryRun = f.confirm, f.dryRun
		return outcomeOfErasure(s.Erase(h.Context(), id, opts))
	}, func(m *model, c modelCaller, _ outcome) (want outcome, f faults) {
		if f := slices.Concat(operatorOnly(c), m.target(c, id)); f != nil {
			return want, f
		}
		if !m.records[id].erased {
			m.tally.collateral--
		}
		want.counts[0], f = m.erase([]string{id}, opts.Cascade)
		m.tally.collateral += want.counts[0]
		return want, f
	}}
}

func (h *history) eraseScope(*model) move {
	scope, opts := pick(h.dice, modelScopes), h.drawErasure()
	return move{"erase_scope", scope + shown(opts), func(s *premise.Store, f modelFlags) (outcome, error) {
		opts.Confirm, opts.DryRun = f.confirm, f.dryRun
		return outcomeOfErasure(s.EraseScope(h.Context(), scope, opts))
	}, func(m *model, c modelCaller, _ outcome) (want outcome, f faults) {
		if c.profile != "operator" || c.scope != "" && c.scope != scope {
			return want, faults{premise.ErrDenied}
		}
		members := slices.DeleteFunc(slices.Clone(m.ids), func(id string) bool { return m.records[id].scope != scope })
		want.counts[0], f = m.erase(members, opts.Cascade)
		m.tally.collateral += want.counts[0]
		m.tally.changes++ // it stands against what peers wrote, even if nothing is here
		return want, f
	}}
}

func (h *history) revoke(m *model) move {
	// Bounds fall between steps: a store may stamp the versions of one instant apart.
	const between = time.Second / 2
	r := premise.Revocation{Source: pick(h.dice, modelSources), Reason: "poisoned"}
	if h.oneIn(2) {
		r.Since = m.now.Add(-between - time.Duration(h.IntN(30))*time.Second)
	}
	if !h.oneIn(4) {
		r.Until = m.now.Add(between + time.Duration(h.IntN(5))*time.Second)
	}
	return move{"revoke", shown(r), func(s *premise.Store, f modelFlags) (outcome, error) {
		r.Confirm, r.DryRun = f.confirm, f.dryRun
		done, err := s.Revoke(h.Context(), r)
		return outcome{opID: done.OpID, invalidated: done.Invalidated, counts: [2]int{done.Revoked}}, err
	}, func(m *model, c modelCaller, _ outcome) (want outcome, _ faults) {
		want.counts[0] = m.revoke(modelRevocation{r.Source, c.scope, r.Since, r.Until})
		m.tally.collateral += want.counts[0]
		return want, operatorOnly(c)
	}}
}
