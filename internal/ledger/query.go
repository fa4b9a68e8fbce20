package ledger

import (
	"iter"
	"maps"
	"slices"

	"github.com/RaduBerinde/btreemap"

	"github.com/premise/premise/internal/commit"
)

// Effect returns an effect, or nil if none is known to have begun.
func (l *Ledger) Effect(id string) *Effect {
	e := l.alone(id)
	if e != nil {
		for _, rival := range l.byKey[e.Key] {
			if rival != id {
				e.weigh(l.alone(rival))
			}
		}
	}
	return e
}

func (l *Ledger) alone(id string) *Effect {
	t, _ := l.effects.Get(id)
	return judge(t)
}

// Session returns a session, or nil if none is known to have opened.
func (l *Ledger) Session(id string) *Topic {
	if t, known := l.sessions.Get(id); known && t.First(commit.OpenSession) != nil {
		return t
	}
	return nil
}

// Topics yields what is stored of every effect, in no order.
func (l *Ledger) Topics() iter.Seq2[string, *Topic] { return l.effects.All() }

// BegunAfter yields what is stored of the effects begun after one, in order, or
// of all if last is nil.
func (l *Ledger) BegunAfter(last *Topic) iter.Seq[*Topic] {
	from := btreemap.Min[start]()
	if last != nil {
		from = btreemap.GT(startOf(&last))
	}
	return func(yield func(*Topic) bool) {
		for _, id := range l.byStart.Ascend(from, btreemap.Max[start]()) {
			if t, _ := l.effects.Get(id); !yield(t) {
				return
			}
		}
	}
}

// sorted returns some effects in the order begun, each once.
func (l *Ledger) sorted(ids []string) []*Effect {
	slices.Sort(ids)
	var effects []*Effect
	for _, id := range slices.Compact(ids) {
		effects = append(effects, l.Effect(id))
	}
	slices.SortFunc(effects, func(a, b *Effect) int { return a.First(commit.BeginEffect).Compare(b.First(commit.BeginEffect)) })
	return effects
}

// Open lists the effects that are in flight or unresolved.
func (l *Ledger) Open() []*Effect { return l.openAmong(maps.Values(l.open)) }

// openAmong lists the open effects in some sets, and all that clash.
func (l *Ledger) openAmong(sets iter.Seq[map[string]struct{}]) []*Effect {
	var ids []string
	for set := range sets {
		ids = slices.AppendSeq(ids, maps.Keys(set))
	}
	for key := range l.contested {
		ids = append(ids, l.byKey[key]...)
	}
	return slices.DeleteFunc(l.sorted(ids), func(e *Effect) bool { return !e.Open() })
}

// begunIn lists the effects of which a session began an attempt.
func (l *Ledger) begunIn(session string) []*Effect {
	return l.sorted(slices.Collect(maps.Keys(l.bySession[session])))
}

// LooseEnds lists the open effects that a session answers for.
func (l *Ledger) LooseEnds(session string) []*Effect {
	return slices.DeleteFunc(l.Open(), func(e *Effect) bool {
		return !slices.ContainsFunc(e.Standing(), func(a Attempt) bool { return a.Session == session })
	})
}

// Lineage returns a session, the one it resumes, and so on back.
func (l *Ledger) Lineage(session string) map[string]bool {
	lineage := map[string]bool{}
	for session != "" && !lineage[session] {
		lineage[session] = true
		if t := l.Session(session); t != nil {
			session = t.First(commit.OpenSession).Resumes
		}
	}
	return lineage
}

// HasPremises reports whether any effect cites anything.
func (l *Ledger) HasPremises() bool { return len(l.byPremise) > 0 }

// Premises yields every version that an effect cites, in no order.
func (l *Ledger) Premises() iter.Seq[commit.Ref] { return maps.Keys(l.byPremise) }

// RestingOn lists the effects that were, or may have been, carried out on any
// of some versions.
func (l *Ledger) RestingOn(refs iter.Seq[commit.Ref]) []*Effect {
	var ids []string
	var cited map[commit.Ref]bool
	for ref := range refs {
		if citing := l.byPremise[ref]; citing != nil {
			if cited == nil {
				cited = map[commit.Ref]bool{}
			}
			cited[ref], ids = true, slices.AppendSeq(ids, maps.Keys(citing))
		}
	}
	return slices.DeleteFunc(l.sorted(ids), func(e *Effect) bool {
		return e.State == RolledBack || !slices.ContainsFunc(e.Cites(), func(ref commit.Ref) bool { return cited[ref] })
	})
}

// Seen returns all that is known of an effect and of the others with its key,
// for a fact that overrules it.
func (l *Ledger) Seen(t *Topic) commit.Seen {
	seen := t.addTo(nil)
	for _, id := range l.byKey[t.Key] {
		rival, _ := l.effects.Get(id)
		seen = rival.addTo(seen)
	}
	return seen
}
