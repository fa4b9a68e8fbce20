package audit

import (
	"fmt"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/internal/state"
)

// Event is one event of the trail. Its tokens are this engine's.
type Event struct {
	commit.Event
	Origin string
	// Name, Lane, Scope and Ref say what the event is about. They are the
	// operation's, or in a set the member's; of a member that this engine has
	// not heard of, only Ref is known.
	Name  string
	Lane  string
	Scope commit.Token
	Ref   commit.Ref
}

// located is a decoded operation with its place in the log.
type located struct {
	header      commit.Header
	op          commit.Op
	id          commit.EventID
	seq, events uint64
	origin      string
	foreign     bool
}

func (l *located) holds(seq uint64) bool { return l != nil && seq-l.seq < l.events }

// largeSet is the size from which a set is worth remembering.
const largeSet = 256

func (r *Reader) locate(seq uint64) (*located, error) {
	for i := range r.trail.sets {
		if set := r.trail.sets[i].Load(); set.holds(seq) {
			return set, nil
		}
	}
	stored, err := r.commitOf(seq)
	if err != nil {
		return nil, err
	}
	origin, err := r.originOf(stored.ID.Stream)
	if err != nil {
		return nil, err
	}
	l := &r.scratch
	rank, err := stored.OpAt(seq-stored.Seq, &l.op)
	if err != nil {
		return nil, r.Damaged(fmt.Errorf("the event at seq %d: %w", seq, err))
	}
	l.header, l.origin, l.foreign = stored.Header, origin.name, stored.Entry.Foreign
	l.seq, l.events, l.id = seq-rank, l.op.Events(), stored.ID.Plus(seq-rank-stored.Seq)
	if origin.tokens != nil {
		r.state.Tokens.AdoptOp(*origin.tokens, &l.op)
	}
	if l.events >= largeSet {
		l = new(*l)
		r.trail.sets[r.trail.nextSet.Add(1)%uint32(len(r.trail.sets))].Store(l)
	}
	return l, nil
}

// Event returns the event at seq, which must exist. It has no text, must not be
// changed, and is good until the next is read.
func (r *Reader) Event(seq uint64) (_ *Event, err error) {
	if !r.current.holds(seq) {
		if r.current, err = r.locate(seq); err != nil {
			return nil, err
		}
	}
	l, e := r.current, &r.event
	e.Event = commit.Event{Header: &l.header, Op: &l.op, ID: l.id.Plus(seq - l.seq), Seq: seq, Foreign: l.foreign}
	e.Origin, e.Name, e.Lane, e.Scope, e.Ref = l.origin, l.op.ID, l.op.Lane, l.op.Scope, l.op.Ref
	if !l.op.Kind.IsSet() {
		return e, nil
	}
	e.Ref = l.op.Members.At(seq - l.seq)
	return e, r.placeMember(e)
}

// placeMember sets the name, lane and scope of an event in a set. An id that
// two engines made can have versions in different lanes and scopes.
func (r *Reader) placeMember(e *Event) (err error) {
	num, head := r.owner(e.Ref)
	if head == nil {
		stray, found, err := r.state.Strays.GetFrom(r.TableRow, e.Ref)
		if !found || err != nil {
			return err
		}
		if stray.Record-1 >= r.graph.Records() {
			return r.Damaged(fmt.Errorf("version %s is of no record", e.Ref))
		}
		e.Name, e.Lane, e.Scope = r.Head(stray.Record).ID(), stray.Lane, stray.Scope
		return nil
	}
	if head.Num != num && head.Notes().Rivals != nil {
		if head, err = r.Version(r.graph, num); err != nil {
			return err
		}
	}
	e.Name, e.Lane, e.Scope = head.ID(), head.Lane(), head.ScopeToken()
	return nil
}

// owner returns the number of a version and its record's head, or nil if it
// has not entered the graph.
func (r *Reader) owner(ref commit.Ref) (num uint32, head *index.Head) {
	if num = r.graph.Num(ref); num == 0 {
		return 0, nil
	}
	if record := r.graph.Owner(num); record <= r.graph.Records() {
		head = r.Head(record)
	}
	return num, head
}

// Head returns a record as callers see it now, or nil.
func (r *Reader) Head(record uint32) *index.Head {
	head, _ := r.graph.ReadRecord(record)
	return head
}

// HeadNamed returns the record that an event names, which must exist.
func (r *Reader) HeadNamed(id string) (*index.Head, error) {
	if head, _ := r.graph.Read(id); head != nil {
		return head, nil
	}
	return nil, r.Damaged(fmt.Errorf("an event names the unknown record %q", id))
}

// TextAt returns the text of a record's event. It is nil if there is none, and
// from the moment that the event's realm is erased, scrubbed or not.
func (r *Reader) TextAt(record uint32, realm commit.Realm, seq uint64) (*commit.Text, error) {
	if r.erased(record, realm) {
		return nil, nil
	}
	return r.Text(state.Topic{Record: record}, seq)
}

func (r *Reader) erased(record uint32, realm commit.Realm) bool {
	return r.Head(record).Notes().Erased(realm)
}

// NoteText is [Reader.TextAt] for a property or a correction, whose text may
// have come after it.
func (r *Reader) NoteText(record uint32, realm commit.Realm, seq uint64) (*commit.Text, error) {
	if text, err := r.TextAt(record, realm, seq); text != nil || err != nil || realm.Home || r.erased(record, realm) {
		return text, err
	}
	note, err := r.Event(seq)
	if err != nil {
		return nil, err
	}
	id := note.ID
	var later []uint64
	err = r.Filings(state.Topic{Record: record}, seq+1, func(filed history.Filed) bool {
		if len(filed.Text) > 0 {
			later = append(later, filed.Seq)
		}
		return true
	})
	for i := 0; err == nil && i < len(later); i++ {
		var e *Event
		if e, err = r.Event(later[i]); err == nil && e.Op.Kind == commit.Admit && e.Op.Mark == id {
			return r.TextAt(record, realm, later[i])
		}
	}
	return nil, err
}

// Writer returns the operation that wrote a version of a record, or nil if it
// has not arrived. It is good until the next event is read.
func (r *Reader) Writer(record uint32, ref commit.Ref) (*commit.Op, error) {
	var candidates []uint64
	if num, head := r.owner(ref); head != nil && head.Since <= r.Last() {
		version, err := r.Version(r.graph, num)
		if err != nil {
			return nil, err
		}
		if op, err := r.wrote(version.Born(), ref); op != nil || err != nil {
			return op, err
		}
	}
	// Rare: the version is outside the graph, or its text came after it.
	err := r.Filings(state.Topic{Record: record}, 0, func(filed history.Filed) bool {
		candidates = append(candidates, filed.Seq)
		return true
	})
	var op *commit.Op
	for i := len(candidates) - 1; i >= 0 && op == nil && err == nil; i-- {
		op, err = r.wrote(candidates[i], ref)
	}
	return op, err
}

func (r *Reader) wrote(seq uint64, ref commit.Ref) (*commit.Op, error) {
	e, err := r.Event(seq)
	if err != nil || !e.Op.Kind.IsVersion() || e.Ref != ref {
		return nil, err
	}
	return e.Op, nil
}
