package premise

import (
	"cmp"
	"context"

	"github.com/premise/premise/closure"
	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/policy"
)

// Get returns a record if it is valid, and otherwise an error whose [Code] is
// its state. It takes no lock and allocates nothing, not even to refuse.
func (s *Store) Get(id string) (View, error) {
	seq := s.graph.Visible()
	head := s.graph.Find(id)
	switch {
	case head == nil, head.Since > seq, head.Death() != nil:
	case s.engine.Careful() && !s.resolves(head, seq):
	case s.restricted && !s.plainlySees(head):
	case head.CanExpire() && head.NearsExpiry(s.engine.Now()):
	default:
		return s.view(head), nil
	}
	return s.getCarefully(id, head, seq)
}

// resolves reports whether the resolver finds a head valid, in a store
// that is open.
func (s *Store) resolves(head *index.Head, seq uint64) bool {
	resolver := s.engine.State.Resolver()
	return !s.engine.Closed() && resolver != nil && resolver.Resolve(head, seq) == closure.Valid
}

// plainlySees reports whether the access that the handle last used still holds,
// and shows it a head.
func (s *Store) plainlySees(head *index.Head) bool {
	access := s.cached.Load()
	return access != nil && access.Policy == s.engine.Policy() && access.SeesIn(head.Lane(), &head.Traits.ScopeToken) &&
		(s.grant == nil || !s.grant.RevokedAt(s.graph.Visible()))
}

// Get returns these as they are, to allocate nothing.
var (
	errClosed   error = fixedError{AsError(history.ErrClosed)}
	errNoRecord error = fixedError{refuse(ErrNotFound, "there is no such record; ids are case-sensitive")}
)

func (s *Store) getCarefully(id string, head *index.Head, seq uint64) (View, error) {
	var access *policy.Access
	if s.engine.Closed() {
		return View{}, errClosed
	}
	if s.restricted {
		var err error
		if access, err = s.access(); err != nil {
			return View{}, err
		}
	}
	for ; ; head, seq = s.graph.Read(id) {
		if head != nil && head.Since > seq {
			continue
		}
		if head == nil || head.Num == 0 || access != nil && !sees(access, head) {
			return View{}, errNoRecord
		}
		var now int64
		switch state, ok := s.stateAt(head, seq, &now); {
		case !ok:
		case state == index.Valid && head.Content() == "":
			// It has died since seq, and its content has left memory: read again.
		case state == index.Valid:
			return s.view(head), nil
		default:
			return View{}, s.refusal(access, head, state, seq)
		}
	}
}

// stateAt returns the state of a head as of a visible seq. It reads the clock
// into now only if it must. It fails if seq is too old to answer for.
func (s *Store) stateAt(head *index.Head, seq uint64, now *int64) (_ index.State, ok bool) {
	state := head.State(seq)
	if expires := head.Details().Expires; expires != 0 {
		if *now == 0 {
			*now = s.engine.Now()
		}
		if expires <= *now {
			s.engine.RaiseClock(*now) // so that no later read finds it unexpired
			state = head.WithExpiry(state, *now)
		}
	}
	if resolver := s.engine.State.Resolver(); state == index.Valid && resolver != nil {
		switch resolver.Resolve(head, seq) {
		case closure.Dead:
			return index.Stale, true
		case closure.Overtaken:
			return state, false
		}
	}
	return state, true
}

// Check returns the state of each id or ref, all as of one moment. It is the
// gate for results from a vector store or a cache, which should hold refs: the
// ref of a version that has been replaced is [Superseded].
func (s *Store) Check(ids ...string) ([]State, error) {
	access, err := s.access()
	if err = cmp.Or(err, checkCount("ids", len(ids), MaxBatch)); err != nil {
		return nil, err
	}
	if s.engine.Closed() {
		return nil, errClosed
	}
	states := make([]State, len(ids))
	if s.checkAt(s.graph.Visible(), access, ids, states) {
		return states, nil
	}
	// Writers overtook the check, so hold them off. In a batch they already are.
	recheck := func(int64) error {
		for !s.checkAt(s.graph.Visible(), access, ids, states) {
		}
		return nil
	}
	if s.batch != nil {
		return states, recheck(0)
	}
	return states, failure(s.engine.Read(context.Background(), recheck))
}

func (s *Store) checkAt(seq uint64, access *policy.Access, ids []string, states []State) bool {
	var now int64
	for i, id := range ids {
		newest, num := s.named(id)
		head, ok := s.graph.AsOf(newest, seq)
		state := index.Absent
		if ok && head != nil && sees(access, head) {
			state, ok = s.stateAt(head, seq, &now)
		}
		if !ok {
			return false
		}
		if state == index.Valid && num != 0 && num != head.Num {
			state = index.Superseded
		}
		states[i] = publicState(state)
	}
	return true
}

// named returns the newest head of the record that an id or a ref names, or
// nil, and for a ref its version. It needs no lock.
func (s *Store) named(name string) (head *index.Head, num uint32) {
	ref, isRef := commit.ParseRef(name)
	if !isRef {
		return s.graph.Find(name), 0
	}
	if num = s.graph.Num(ref); num == 0 {
		return nil, 0
	}
	if record := s.graph.Owner(num); record <= s.graph.Records() {
		head = s.graph.Head(record)
	}
	return head, num
}

// Selector names a record by its id, or as the holder of a subject.
type Selector struct {
	ID      string `json:"id,omitzero"`
	Subject string `json:"subject,omitzero"`
	// Lane is the subject's; by default, facts.
	Lane string `json:"lane,omitzero"`
	AsOf Moment `json:"as_of,omitzero"`
}

// Lookup is [Store.Get] with the whole record, by subject too, and as of any
// moment. A caller bound to a scope gets that scope's holder, or else the unscoped one.
func (s *Store) Lookup(ctx context.Context, selector Selector) (record Record, err error) {
	switch {
	case (selector.ID == "") == (selector.Subject == ""), selector.ID != "" && selector.Lane != "":
		return record, refuse(ErrInvalid, "give either id, or subject and optionally lane").field("id")
	case !selector.AsOf.IsZero():
		return s.lookupThen(ctx, selector)
	case selector.Subject != "":
		err = s.read(ctx, func(v sight) error {
			head, err := v.holder(selector, func(subject commit.Token) (*index.Head, error) {
				head, _ := v.engine.State.Holder(subject)
				return head, nil
			})
			if err == nil {
				record, err = v.serve(head)
			}
			return err
		})
		return record, err
	}
	if err := requireName("id", selector.ID); err != nil {
		return record, err
	}
	view, err := s.Get(selector.ID)
	if err == errNoRecord { //nolint:errorlint // Get's own, which names no id
		err = notFound(selector.ID)
	}
	return view.Record(), failure(err)
}

// holder returns the last record that was put with a subject.
func (v sight) holder(selector Selector, holderOf func(subject commit.Token) (*index.Head, error)) (*index.Head, error) {
	lane, err := v.lane(cmp.Or(selector.Lane, policy.DefaultLane))
	if err = cmp.Or(err, requireName("subject", selector.Subject)); err != nil {
		return nil, err
	}
	for _, scope := range []string{v.caller.Scope, ""} {
		head, err := holderOf(v.engine.State.Tokens.Subject(lane, scope, selector.Subject))
		if err != nil || head != nil && head.Num != 0 && sees(v.access, head) {
			return head, err
		}
	}
	return nil, refuse(ErrNotFound, "no record has that subject in lane %s; put one, or search", lane)
}

// serve returns a record if it is valid, and otherwise its refusal.
func (v sight) serve(head *index.Head) (Record, error) {
	if err := v.requireValid(head); err != nil {
		return Record{}, err
	}
	return v.record(v.access, head, index.Valid, head.Content()), nil
}
