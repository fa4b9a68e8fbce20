package fuzz

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/commit"
	filed "github.com/premise/premise/internal/history"
)

// checkServed checks what must hold of one engine at every moment. Since every
// premise must be served too, checking direct ones covers any depth.
func (f *fleet) checkServed(m *fleetMember) {
	var records []premise.Record
	for _, id := range f.ids {
		view, err := m.Get(id)
		if was := m.served[id]; was != "" && was != view.Ref() {
			m.dead[was] = true
		}
		if m.served[id] = view.Ref(); err == nil {
			records = append(records, view.Record())
		}
	}
	for _, r := range records {
		if m.dead[r.Ref] {
			f.Fatalf("%s serves %s of %q, which it knows to be dead", m.name, r.Ref, r.ID)
		}
		for _, cite := range r.Cites {
			if m.served[cite.ID] != cite.Ref {
				f.Fatalf("%s serves %q, but not its premise %v", m.name, r.ID, cite)
			}
		}
		f.checkPlace(m, r)
	}
}

func (f *fleet) checkPlace(m *fleetMember, r premise.Record) {
	if r.State == premise.Valid && r.Content == "" {
		f.Fatalf("%s serves %q with no content", m.name, r.ID)
	}
	for _, text := range slices.Concat([]string{r.Content, r.Subject}, r.Properties, r.Groups) {
		if text != "" && (r.State == premise.Erased || !strings.HasPrefix(text, fleetPlace(r.Lane, r.Scope))) {
			f.Fatalf("%s has the text %q in %s", m.name, text, shown(r))
		}
	}
}

// checkAgreement compares engines that have all caught up.
func (f *fleet) checkAgreement() {
	var first map[string]any
	for _, m := range f.members {
		verification, err := m.Verify(f.Context(), premise.VerifyOptions{})
		if f.require(err); !verification.OK {
			f.Fatalf("%s does not verify: %q", m.name, verification.Problems)
		}
		f.checkScrubbed(m)
		answers := map[string]any{}
		f.askRecords(m, answers)
		f.askLedger(m, answers)
		f.askEvents(m, answers)
		if first == nil {
			first = answers
		}
		if reflect.DeepEqual(first, answers) {
			continue
		}
		both := maps.Clone(first)
		maps.Copy(both, answers)
		for _, question := range slices.Sorted(maps.Keys(both)) {
			if !reflect.DeepEqual(first[question], answers[question]) {
				f.Errorf("%s differs:\n%s: %s\n%s: %s", question, f.members[0].name, shown(first[question]), m.name, shown(answers[question]))
			}
		}
		f.FailNow()
	}
}

// checkScrubbed checks that an engine stores no text that an erasure covers, and
// still stores all the other text that it wrote on records.
func (f *fleet) checkScrubbed(m *fleetMember) {
	st := m.engine.State
	check := func(r *filed.Reader, stored *filed.Stored) {
		entry, err := r.AddTexts(st.Graph, stored, func(op *commit.Op) bool { return op.Kind.NamesRecord() })
		f.require(err)
		_, ops, err := entry.Open()
		f.require(err)
		for _, op := range ops {
			if !op.Kind.NamesRecord() || !op.HasText() {
				continue
			}
			head, _ := st.Graph.Read(op.ID)
			erasure, err := r.ErasureOf(st, head, stored, &op)
			if f.require(err); erasure != nil && op.Text != nil {
				f.Errorf("%s stores the erased text %q of %q", m.name, op.Text.Content, op.ID)
			} else if erasure == nil && op.Text == nil && !entry.Foreign {
				f.Errorf("%s has lost a text of %q that was not erased", m.name, op.ID)
			}
		}
	}
	end := st.Graph.Visible()
	f.require(m.engine.ReadHistory(func(r *filed.Reader) error {
		for seq := uint64(1); seq <= end; {
			stored, err := r.CommitAt(seq)
			f.require(err)
			check(r, stored)
			seq = stored.End() + 1
		}
		return nil
	}))
}

func (f *fleet) askRecords(m *fleetMember, answers map[string]any) {
	stats, err := m.Stats(f.Context())
	if f.require(err); stats.Waiting != 0 {
		f.Errorf("%d versions still wait on %s", stats.Waiting, m.name)
	}
	for state, count := range stats.Records {
		if count == 0 {
			continue
		}
		page, err := m.List(f.Context(), premise.ListOptions{State: state})
		f.require(err)
		for _, r := range page.Records {
			if f.checkPlace(m, r); r.Lane != homeLane {
				// These are sets, shown in the order in which each engine learnt of them.
				r.Properties, r.Groups, r.Connections = asSet(r.Properties), asSet(r.Groups), asSet(r.Connections)
				answers["record "+r.ID] = r
				f.askCorrections(m, r, answers)
			}
		}
	}
	tokens := m.engine.State.Tokens
	f.require(m.engine.Read(f.Context(), func(int64) error {
		if wanted := m.engine.State.Textless(1); wanted != nil {
			f.Errorf("%s still asks for the text of %v", m.name, wanted)
		}
		for _, lane := range fleetLanes {
			for _, scope := range fleetScopes {
				for _, subject := range fleetSubjects {
					subject = fleetPlace(lane, scope) + subject
					if holder, _ := m.engine.State.Holder(tokens.Subject(lane, scope, subject)); holder != nil && lane != homeLane {
						answers["holder of "+subject] = holder.ID()
					}
				}
			}
		}
		return nil
	}))
}

func (f *fleet) askCorrections(m *fleetMember, r premise.Record, answers map[string]any) {
	if r.State == premise.Corrected {
		trace, err := m.Trace(f.Context(), r.ID, premise.TraceOptions{EventOptions: premise.EventOptions{Limit: 1}, Expand: true})
		f.require(err)
		for _, correction := range trace.Corrections {
			answers["correction "+correction.ID] = correction
		}
	}
}

func (f *fleet) askLedger(m *fleetMember, answers map[string]any) {
	isHome := func(e premise.Effect) bool { return e.Lane == homeLane }
	page, err := m.EffectList(f.Context(), premise.EffectListOptions{Limit: premise.MaxBatch})
	f.require(err)
	for _, effect := range slices.DeleteFunc(page.Effects, isHome) {
		answers["effect "+effect.OpID] = effect
	}
	for _, session := range f.sessions {
		manifest, err := m.SessionManifest(f.Context(), session)
		f.require(err)
		// The digests cover a session's effects at home too.
		answers["session "+session] = premise.Manifest{
			Name: manifest.Name, Resumes: manifest.Resumes, ReleasedAt: manifest.ReleasedAt,
			Effects:    append([]premise.Effect{}, slices.DeleteFunc(manifest.Effects, isHome)...),
			RolledBack: append([]premise.Effect{}, slices.DeleteFunc(manifest.RolledBack, isHome)...),
		}
	}
}

func (f *fleet) askEvents(m *fleetMember, answers map[string]any) {
	unfiled := map[string]uint64{}
	for _, stream := range f.streams {
		unfiled[stream.origin.engine.Identity.Origin] += stream.origin.holds(stream.id)
	}
	page, err := m.Events(f.Context(), premise.EventOptions{SinceSeq: new(uint64), Limit: premise.MaxBatch})
	f.require(err)
	for _, e := range page.Events {
		if answers[e.LogID] != nil {
			f.Fatalf("%s has filed %s twice", m.name, e.LogID)
		}
		if e.Seq = 0; e.Lane == homeLane {
			e.Details.Property, e.Details.Group = "", ""
		}
		answers[e.LogID] = e
		unfiled[e.Origin]--
	}
	for origin, count := range unfiled {
		if count != 0 {
			f.Errorf("%s lacks %d events of %s", m.name, int64(count), origin)
		}
	}
}
