package state

import (
	"iter"
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/table"
)

// Unit is the outcome of one transaction: one atomic record for the log, and
// all that the snapshot and the audit index need to follow it without a lock.
type Unit struct {
	// Parts, joined, are the log record: the store's time, then entries.
	Parts   [][]byte
	Commits []Logged
	// Progress and Policy are the store's after the unit.
	Progress Progress
	Policy   *policy.Policy
	Filings  []Filing
	Sweeps   []Sweep
	// Retired lists the versions that stopped being, or never became, current.
	Retired []*index.Head
	// Claims lists the subjects that changed hands.
	Claims []Claimed
	// Erased lists the topics whose text must be scrubbed from every file. Of a
	// record, that is its text in the realms that its notes say are erased.
	Erased  []Topic
	Journal table.Journal

	steps  []step
	before checkpoint
	// exposed counts the steps that watchers were told of before it was sealed.
	exposed int
}

// newUnit has room for one put in a single allocation.
func newUnit(before checkpoint) *Unit {
	u := new(struct {
		Unit
		parts   [2][]byte // the engine adds its seal
		commits [1]Logged
		filings [1]Filing
		steps   [2]step
	})
	u.Unit = Unit{Parts: u.parts[:0], Commits: u.commits[:0], Filings: u.filings[:0], steps: u.steps[:0], before: before}
	return &u.Unit
}

// Logged is a commit with its place in the log.
type Logged struct {
	Entry  commit.Entry
	ID     commit.EventID
	Seq    uint64
	Events uint64
}

// Topic is what events are about: a record, or else a named session, effect,
// key or token.
type Topic struct {
	Record uint32
	Name   string
}

// Facets are what the audit can filter an event by. Neighbours share them.
type Facets struct {
	Kind    commit.Kind
	Lane    string
	Scope   commit.Token
	Profile string
	Source  string
}

// Filing places one event in the audit index.
type Filing struct {
	Seq    uint64
	Facets *Facets
	// Head is the head of the event's record after it, or nil if it is about
	// Name or about nothing in particular.
	Head *index.Head
	Name string
	Text []byte
	// Passive says that Head tells nothing of the record's state at Seq.
	Passive bool
}

// Sweep files the events of a set operation, one for each head from Seq on.
// Their lanes and scopes are the heads'. A head is nil if it is not known here.
type Sweep struct {
	Seq    uint64
	Facets *Facets
	Heads  []*index.Head
	// Fatal says that the heads died in it. Otherwise it is passive.
	Fatal bool
	// records numbers the heads of a fatal sweep, to spare another pass over them.
	records []uint32
}

// step is one undoable change to the graph.
type step struct {
	action    action
	sweep     uint32
	old, head *index.Head
}

type action uint8

const (
	addedRecord action = iota
	addedVersion
	replaced
	killed
	swept
)

// checkpoint is the part of the state that a rollback copies back whole.
type checkpoint struct {
	progress Progress
	census   Census
}

// Size returns the length of the unit's log record.
func (u *Unit) Size() (bytes int) {
	for _, part := range u.Parts {
		bytes += len(part)
	}
	return bytes
}

// Changed yields every head that the unit installed or killed, in order. The
// last one of a record is how the unit left it.
func (u *Unit) Changed() iter.Seq[*index.Head] {
	return func(yield func(*index.Head) bool) {
		for _, step := range u.steps {
			if (step.action == addedRecord || step.action == replaced) && !yield(step.head) {
				return
			}
			if step.action != swept {
				continue
			}
			for _, head := range u.Sweeps[step.sweep].Heads {
				if !yield(head) {
					return
				}
			}
		}
	}
}

// Died yields every version that died in the unit, or was born dead.
func (u *Unit) Died() iter.Seq[*index.Head] {
	return func(yield func(*index.Head) bool) {
		for _, step := range u.steps {
			var dead []*index.Head
			switch {
			case step.action == swept:
				dead = u.Sweeps[step.sweep].Heads
			case step.action == killed, step.action == addedVersion && step.head.DeathAt(step.head.Since) != nil:
				dead = []*index.Head{step.head}
			}
			for _, head := range dead {
				if !yield(head) {
					return
				}
			}
		}
	}
}

// Undo takes back the latest unit, which must not have been published.
func (s *State) Undo(u *Unit) {
	for _, step := range slices.Backward(u.steps) {
		switch step.action {
		case addedRecord:
			s.Graph.RemoveRecord(step.head)
		case addedVersion:
			s.Graph.RemoveVersion(step.head)
		case replaced:
			s.Graph.Swap(step.head, step.old)
		case killed:
			s.Graph.Revive(step.head)
		case swept:
			for _, head := range u.Sweeps[step.sweep].Heads {
				s.Graph.Revive(head)
			}
		}
	}
	for _, head := range u.Retired {
		delete(s.recent, head.Num)
	}
	u.Journal.Undo()
	s.Progress, s.Census = u.before.progress, u.before.census
	if u.Policy != nil || u.exposed > 0 { // it was sealed or exposed, so watchers may have seen it
		s.notify(u, 0)
	}
}

// Release frees what memory held only until the unit was visible and in the
// history: replaced heads, dead content and dead edges. It calls pause often,
// where the caller may let go of the lock for a moment.
func (s *State) Release(u *Unit, pause func()) {
	for _, step := range u.steps {
		switch step.action {
		case killed:
			s.Graph.Unlink(step.head)
		case addedRecord, replaced:
			s.lighten(step.head, u.Progress.Seq)
		case swept:
			for _, head := range u.Sweeps[step.sweep].Heads {
				s.Graph.Unlink(head)
				s.lighten(head, u.Progress.Seq)
				pause()
			}
		}
		pause()
	}
	for _, head := range u.Retired {
		delete(s.recent, head.Num)
	}
}

func (s *State) lighten(head *index.Head, seq uint64) {
	head.DropPrior()
	if head.DeathAt(seq) != nil && head.Content() != "" && s.Graph.Head(head.Record) == head {
		light := head.Clone()
		light.DropContent()
		s.Graph.Swap(head, light)
	}
}
