package ledger

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/table"
)

// Ledger is one engine's sessions and effects.
type Ledger struct {
	sessions, effects *table.Table[string, *Topic]
	flags             *table.Table[flag, bool]
	indexes
	postOnce sync.Once
	claimer  atomic.Pointer[Claimer]
}

type flag string

const (
	joinedMesh flag = "mesh"
	hasGap     flag = "gap"
)

// New returns an empty ledger.
func New(tables *table.Set) *Ledger {
	l := &Ledger{
		sessions: table.New[string, *Topic](tables, "sessions"),
		effects:  table.New[string, *Topic](tables, "effects"),
		flags:    table.New[flag, bool](tables, "ledger"),
		indexes:  newIndexes(),
	}
	l.effects.OnChange = l.reindex
	l.sessions.Sound, l.effects.Sound = (*Topic).sound, (*Topic).sound
	return l
}

// InMesh reports whether the store has ever joined a mesh, so that its keys
// must be claimed.
func (l *Ledger) InMesh() bool { return l.flag(joinedMesh) }

// HasGap reports whether the store was restored without its latest effects, and
// nobody has accepted that yet.
func (l *Ledger) HasGap() bool { return l.flag(hasGap) }

func (l *Ledger) flag(name flag) bool {
	set, _ := l.flags.Get(name)
	return set
}

// Stands reports whether an erasure of a scope stands against a writer who knew
// of only some.
type Stands func(scope commit.Token, known commit.Seen) bool

// Applied is what follows from an operation.
type Applied struct {
	// Scrub says that the topic's text must leave every file.
	Scrub bool
	// Clash says that the operation made effects clash.
	Clash bool
}

// Apply applies an operation if it is the ledger's.
func (l *Ledger) Apply(j *table.Journal, e *commit.Event, stands Stands) (applied Applied, err error) {
	switch kind := e.Op.Kind; {
	case kind == commit.OpenSession || kind == commit.ReleaseSession:
		applied.Scrub, err = addFact(l.sessions, j, e, stands)
	case kind.IsLedger() && !kind.IsLocal():
		calm := e.Foreign && !l.clashes(e.Op)
		applied.Scrub, err = addFact(l.effects, j, e, stands)
		applied.Clash = calm && l.clashes(e.Op)
	case kind == commit.JoinMesh:
		l.flags.Set(j, joinedMesh, true)
	case kind == commit.AcceptGap:
		l.flags.Set(j, hasGap, false)
	case kind == commit.Restore && len(e.Op.Payload) > 0:
		var restore struct {
			Gap bool `json:"gap"`
		}
		if err = json.Unmarshal(e.Op.Payload, &restore); restore.Gap {
			l.flags.Set(j, hasGap, true)
		}
	}
	return applied, err
}

func (l *Ledger) clashes(op *commit.Op) bool {
	e := l.Effect(op.ID)
	return e != nil && e.Clashes || slices.ContainsFunc(l.byKey[op.Key], func(id string) bool { return l.Effect(id).Clashes })
}

func addFact(topics *table.Table[string, *Topic], j *table.Journal, e *commit.Event, stands Stands) (scrub bool, err error) {
	f, err := factOf(e)
	if err != nil {
		return false, err
	}
	op := e.Op
	old, known := topics.Get(op.ID)
	if !known {
		old = &Topic{ID: op.ID, Lane: op.Lane, Scope: op.Scope, Home: op.Home}
	}
	next := old.with(f)
	if op.Key != (commit.Token{}) {
		next.Key = op.Key
	}
	if old.Erased || stands(next.Scope, f.Erasures) {
		next, scrub = next.erased(), !old.Erased || op.HasText()
	}
	topics.Set(j, op.ID, next)
	return scrub, nil
}

// AddText gives a fact the text that an admission brings for it.
func (l *Ledger) AddText(j *table.Journal, op *commit.Op) error {
	for _, topics := range [...]*table.Table[string, *Topic]{l.sessions, l.effects} {
		old, known := topics.Get(op.ID)
		if !known || old.Erased || op.Text == nil {
			continue
		}
		if i := slices.IndexFunc(old.Facts, func(f *Fact) bool { return f.Event == op.Mark }); i >= 0 {
			next, fact := *old, *old.Facts[i]
			if err := fact.setText(op.Text); err != nil {
				return err
			}
			next.Facts = slices.Clone(old.Facts)
			next.Facts[i] = &fact
			topics.Set(j, op.ID, &next)
		}
	}
	return nil
}

// EraseScope destroys the text of the sessions and effects that an erasure of
// their scope now stands against, and returns their ids.
func (l *Ledger) EraseScope(j *table.Journal, scope commit.Token, stands Stands) []string {
	var ids []string
	for _, topics := range [...]*table.Table[string, *Topic]{l.sessions, l.effects} {
		for id, t := range topics.All() {
			if t.Scope == scope && slices.ContainsFunc(t.Facts, func(f *Fact) bool { return stands(scope, f.Erasures) }) {
				topics.Set(j, id, t.erased())
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return ids
}
