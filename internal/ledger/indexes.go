package ledger

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/RaduBerinde/btreemap"

	"github.com/premise/premise/internal/commit"
)

// indexes are derived from the effects, each from its own facts alone, so that
// they come out the same in whatever order rows are loaded.
type indexes struct {
	// byKey has the effects that were let run. Only a clash gives a key two.
	byKey     map[commit.Token][]string
	contested map[commit.Token]struct{}
	bySession multimap[string]
	byPremise multimap[commit.Ref]
	// open has the effects in flight or unresolved, leaving clashes aside.
	open   multimap[place]
	leases leaseQueue
	// byStart has every effect, in the order begun.
	byStart *btreemap.BTreeMap[start, string]
	// byTerm is nil until a list first needs it.
	byTerm *btreemap.BTreeMap[posting, string]
}

// start is when an effect first began. It orders as [Fact.Compare] does, and
// keeps no text alive.
type start struct {
	time  int64
	event commit.EventID
}

func (s start) compare(other start) int {
	return cmp.Or(cmp.Compare(s.time, other.time), s.event.Compare(other.event))
}

// startOf returns the zero start for a row that is absent, or has not begun.
func startOf(row **Topic) start {
	if row != nil {
		if begin := (*row).First(commit.BeginEffect); begin != nil {
			return start{begin.Time, begin.Event}
		}
	}
	return start{}
}

// place is the one resource that an effect changes.
type place struct {
	lane                string
	scope               commit.Token
	environment, target string
}

func (e *Effect) place() place {
	text, _ := e.Text()
	return place{e.Lane, e.Scope, e.Begin.Environment, text.Target}
}

type multimap[K comparable] map[K]map[string]struct{}

func (m multimap[K]) set(key K, id string, member bool) {
	ids := m[key]
	switch {
	case !member:
		if delete(ids, id); len(ids) == 0 {
			delete(m, key)
		}
	case ids == nil:
		m[key] = map[string]struct{}{id: {}}
	default:
		ids[id] = struct{}{}
	}
}

func newIndexes() indexes {
	return indexes{
		byKey: map[commit.Token][]string{}, contested: map[commit.Token]struct{}{},
		bySession: multimap[string]{}, byPremise: multimap[commit.Ref]{}, open: multimap[place]{},
		leases: leaseQueue{at: map[string]int{}}, byStart: btreemap.New[start, string](16, start.compare),
	}
}

func (x *indexes) reindex(id string, before, after **Topic) {
	if was, is := startOf(before), startOf(after); was != is {
		if x.byStart.Delete(was); is != (start{}) {
			x.byStart.ReplaceOrInsert(is, id)
		}
	}
	if before != nil {
		x.file(judge(*before), false)
	}
	if after != nil {
		x.file(judge(*after), true)
	}
}

// file adds an effect to every index, or takes it out.
func (x *indexes) file(e *Effect, member bool) {
	if e == nil || len(e.Attempts) == 0 {
		return
	}
	if x.byTerm != nil {
		x.post(e, member)
	}
	if e.Key != (commit.Token{}) {
		x.fileKey(e, member)
	}
	for _, attempt := range e.Attempts {
		x.bySession.set(attempt.Session, e.ID, member)
		for _, ref := range attempt.Cites {
			x.byPremise.set(ref, e.ID, member)
		}
	}
	if e.Open() {
		x.open.set(e.place(), e.ID, member)
	}
	if e.Lease != 0 && member {
		heap.Push(&x.leases, lease{e.Lease, e.ID})
	} else if e.Lease != 0 {
		heap.Remove(&x.leases, x.leases.at[e.ID])
	}
}

func (x *indexes) fileKey(e *Effect, member bool) {
	ids := slices.DeleteFunc(x.byKey[e.Key], func(id string) bool { return id == e.ID })
	if member {
		ids = append(ids, e.ID)
		slices.Sort(ids)
	}
	if x.byKey[e.Key] = ids; len(ids) == 0 {
		delete(x.byKey, e.Key)
	}
	if delete(x.contested, e.Key); len(ids) > 1 {
		x.contested[e.Key] = struct{}{}
	}
}
