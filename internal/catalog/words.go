package catalog

import (
	"context"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/search"
	"github.com/premise/premise/internal/state"
)

// Past lockedChanges, changed records are indexed while writes go on.
const (
	lockedChanges = 256
	indexBatch    = 64 << 10
)

// Words is the search index. Its documents are numbered as records.
type Words struct {
	engine *engine.Engine

	mu      sync.RWMutex    // taken before the engine's lock
	changed *roaring.Bitmap // guarded by the engine's lock too
	backlog roaring.Bitmap
	index   *search.Index
	indexed []uint32 // by record: the version whose words are in the index, or 0
	lanes   numbering[string]
	scopes  numbering[commit.Token]
}

// numbering gives keys the small numbers that the index wants. The zero key is 0.
type numbering[K comparable] map[K]uint32

func (n numbering[K]) assign(key K) uint32 {
	if _, ok := n[key]; !ok {
		n[key] = uint32(len(n))
	}
	return n[key]
}

// find returns a number that matches nothing for a key that has none.
func (n numbering[K]) find(key K) uint32 {
	if number, ok := n[key]; ok {
		return number
	}
	return uint32(len(n))
}

// NewWords returns the search index of an engine.
func NewWords(e *engine.Engine) *Words {
	return &Words{engine: e, index: search.New(), lanes: numbering[string]{"": 0}, scopes: numbering[commit.Token]{{}: 0}}
}

// Search answers a query among what a caller may see, in one lane if given. It
// passes the result to use while the writer is still excluded.
func (w *Words) Search(ctx context.Context, access *policy.Access, lane string, query search.Query, use func(search.Result, int64)) error {
	answered := false
	answer := func(now int64) error {
		if answered = w.changed != nil && w.changed.IsEmpty() && w.backlog.IsEmpty(); answered {
			use(w.index.Search(w.restrict(query, access, lane, now)), now)
		}
		return nil
	}
	w.mu.RLock()
	err := w.engine.Read(ctx, answer)
	w.mu.RUnlock()
	if answered || err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.indexBacklog(ctx); err != nil {
		return err
	}
	w.index.Tidy() // here, where no writer waits for it
	return w.engine.Read(ctx, func(now int64) error {
		latest := func(record uint32) (*index.Head, uint64) { return w.engine.State.Graph.Head(record), state.Latest }
		if err := w.update(w.changed, latest); err != nil {
			return err
		}
		w.changed.Clear()
		return answer(now)
	})
}

func (w *Words) restrict(query search.Query, access *policy.Access, lane string, now int64) search.Query {
	if lanes := readableLanes(access, lane); lanes != nil {
		query.Lanes = make([]uint32, len(lanes))
		for i, name := range lanes {
			query.Lanes[i] = w.lanes.find(name)
		}
	}
	s := w.engine.State
	query.Scope = w.scopes.find(access.Scope)
	query.Accept = func(record uint32) bool { return s.StateOf(s.Graph.Head(record), now) == index.Valid }
	return query
}

// indexBacklog indexes a large set of changes without holding up writers.
func (w *Words) indexBacklog(ctx context.Context) error {
	err := w.engine.Read(ctx, func(int64) error {
		if w.changed == nil {
			w.changed = w.engine.State.Watch()
		}
		if w.changed.GetCardinality() > lockedChanges {
			w.backlog.Or(w.changed)
			w.changed.Clear()
		}
		return nil
	})
	if err == nil {
		err = w.update(&w.backlog, w.engine.State.Graph.ReadRecord)
	}
	if err == nil {
		w.backlog.Clear()
	}
	return err
}

// update brings some records up to date, as view shows them.
func (w *Words) update(records *roaring.Bitmap, view func(record uint32) (*index.Head, uint64)) error {
	if records.IsEmpty() {
		return nil
	}
	w.indexed = append(w.indexed, make([]uint32, max(int(records.Maximum())+1-len(w.indexed), 0))...)
	var docs []search.Doc
	var unread []*index.Head // their docs wait for content from the history
	for record := range roaring.Values(records) {
		head, seq := view(record)
		logged := index.Absent
		if head != nil {
			logged = head.State(seq)
		}
		switch withheld := logged == index.Stale || logged == index.Corrected; {
		case logged != index.Valid && !withheld:
			w.remove(record)
		case withheld && w.indexed[record] == head.Num:
			w.index.Withhold(record)
		case head.Content() == "":
			unread = append(unread, head)
		default:
			docs = w.add(docs, head, head.Content(), withheld)
		}
	}
	defer func() { w.index.Add(docs) }()
	if len(unread) == 0 {
		return nil
	}
	return w.engine.History.Read(func(r *history.Reader) error {
		for _, head := range unread {
			text, err := r.Text(state.Topic{Record: head.Record}, head.Born())
			if err != nil {
				return err
			}
			if text == nil {
				w.remove(head.Record) // the words of an earlier version
			} else {
				docs = w.add(docs, head, text.Content, true)
			}
		}
		return nil
	})
}

func (w *Words) remove(record uint32) {
	w.index.Remove(record)
	w.indexed[record] = 0
}

// add appends a head's document, and indexes the batch if it is full.
func (w *Words) add(docs []search.Doc, head *index.Head, content string, withheld bool) []search.Doc {
	w.indexed[head.Record] = head.Num
	docs = append(docs, search.Doc{
		Num: head.Record, Lane: w.lanes.assign(head.Lane()), Scope: w.scopes.assign(head.ScopeToken()),
		Text: []string{content, head.Details().Subject}, Withheld: withheld,
	})
	if len(docs) == indexBatch {
		w.index.Add(docs)
		return docs[:0]
	}
	return docs
}
