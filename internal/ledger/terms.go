package ledger

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/RaduBerinde/btreemap"

	"github.com/premise/premise/internal/commit"
)

// Term is something by which effects are listed.
type Term struct{ field, value string }

// KeyTerm, SessionTerm, ScopeTerm and StateTerm return the term of a value.
func KeyTerm(key string) Term           { return Term{"key", key} }
func SessionTerm(session string) Term   { return Term{"session", session} }
func ScopeTerm(scope commit.Token) Term { return Term{"scope", string(scope[:])} }
func StateTerm(state State) Term        { return Term{"state", string(state)} }

// posting orders the effects of each term as they were begun.
type posting struct {
	Term
	start
}

func (p posting) compare(other posting) int {
	if p.Term == other.Term {
		return p.start.compare(other.start)
	}
	return cmp.Or(cmp.Compare(p.field, other.field), cmp.Compare(p.value, other.value))
}

// post adds an effect under each of its terms, or takes it out. Its state leaves
// clashes aside, which can only make it indeterminate.
func (x *indexes) post(e *Effect, member bool) {
	terms := append(make([]Term, 0, 4), SessionTerm(e.Begin.Session), ScopeTerm(e.Scope), StateTerm(e.State))
	if text, _ := e.Text(); text.Key != "" {
		terms = append(terms, KeyTerm(text.Key))
	}
	for _, term := range terms {
		if at := (posting{term, startOf(&e.Topic)}); member {
			x.byTerm.ReplaceOrInsert(at, e.ID)
		} else {
			x.byTerm.Delete(at)
		}
	}
}

// WithAny is [Ledger.BegunAfter] for the effects that have one of some terms, of
// which none has two. The first call builds its index.
func (l *Ledger) WithAny(last *Topic, terms ...Term) iter.Seq[*Topic] {
	l.postOnce.Do(func() {
		l.byTerm = btreemap.New[posting, string](16, posting.compare)
		for topic := range l.BegunAfter(nil) {
			if e := judge(topic); len(e.Attempts) > 0 {
				l.post(e, true)
			}
		}
	})
	return func(yield func(*Topic) bool) {
		for last := last; ; {
			var next []*Topic
			for _, term := range terms {
				if topic := l.firstWith(term, last); topic != nil {
					next = append(next, topic)
				}
			}
			if next == nil {
				return
			}
			if last = slices.MinFunc(next, func(a, b *Topic) int { return startOf(&a).compare(startOf(&b)) }); !yield(last) {
				return
			}
		}
	}
}

func (l *Ledger) firstWith(term Term, after *Topic) (topic *Topic) {
	from := posting{term, start{time: math.MinInt64}}
	if after != nil {
		from.start = startOf(&after)
	}
	for at, id := range l.byTerm.Ascend(btreemap.GT(from), btreemap.Max[posting]()) {
		if at.Term == term {
			topic, _ = l.effects.Get(id)
		}
		break
	}
	return topic
}
