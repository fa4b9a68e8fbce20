package premise

import (
	"github.com/premise/premise/closure"
	"github.com/premise/premise/index"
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
