package fuzz

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/link"
)

// chore is one call of the workload: one atomic change, or none.
type chore struct {
	name string
	do   func(*shift) error
	// changes is false for what must leave no trace, such as a refused call.
	changes bool
	erases  string // text that is in no file once the call has returned
}

const (
	importedRecords = 60
	loggedSecret    = "SECRET-STILL-IN-THE-LOG"
	importedSecret  = "SECRET-IN-AN-INGESTED-TABLE"
	flushedSecret   = "SECRET-IN-A-FLUSHED-TABLE"
)

var chores = []chore{
	{name: "create", do: (*shift).open},
	putChore("root", "a premise"),
	putChore("child", "derived", "root"),
	putChore("grandchild", "derived again", "child"),
	putChore("private", flushedSecret),
	{name: "refused put", do: func(s *shift) error {
		return mustRefuse(s.put("orphan", "cites what is not there", "nothing"))
	}},
	snapshotChore,
	putChore("large", strings.Repeat("it spans three segments ", 400), "root"),
	{name: "batch", changes: true, do: func(s *shift) error {
		return s.note(s.store.Batch(s.ctx, premise.BatchOptions{}, func(tx *premise.Store) error {
			_, first := tx.Put(s.ctx, premise.Draft{ID: "left", Content: "one half"})
			_, second := tx.Put(s.ctx, premise.Draft{ID: "right", Content: "the other half", Cites: []string{"left"}})
			_, third := tx.Forget(s.ctx, "child", premise.ForgetOptions{Reason: "in a batch"})
			return errors.Join(first, second, third)
		}))
	}},
	{name: "refused batch", do: func(s *shift) error {
		return mustRefuse(s.note(s.store.Batch(s.ctx, premise.BatchOptions{}, func(tx *premise.Store) error {
			_, _ = tx.Forget(s.ctx, "left", premise.ForgetOptions{Reason: "taken back"})
			_, err := tx.Put(s.ctx, premise.Draft{ID: "orphan", Content: "cites a stale record", Cites: []string{"grandchild"}})
			return err
		})))
	}},
	snapshotChore,
	{name: "import", changes: true, do: func(s *shift) error {
		var lines strings.Builder
		fmt.Fprintf(&lines, `{"id": "imported-0", "content": %q}`+"\n", importedSecret)
		for n := 1; n < importedRecords; n++ {
			fmt.Fprintf(&lines, `{"id": "imported-%d", "content": "%0300d", "cites": ["imported-%d", "left"]}`+"\n", n, n, n/2)
		}
		_, err := s.store.Import(s.ctx, strings.NewReader(lines.String()), premise.ImportOptions{})
		return err
	}},
	{name: "open a session", changes: true, do: func(s *shift) error {
		opened, err := s.store.SessionOpen(s.ctx, premise.SessionOptions{Name: "payer"})
		s.session = opened.Session
		return err
	}},
	{name: "begin an effect", changes: true, do: func(s *shift) (err error) {
		s.begun, err = s.store.EffectBegin(s.ctx, premise.Intent{
			Session: s.session, Key: "refund", Target: "bank", Environment: "test", Payload: []byte("ten"), Cites: []string{"right"},
		})
		return err
	}},
	snapshotChore,
	{name: "finish the effect", changes: true, do: func(s *shift) error {
		_, err := s.store.EffectFinish(s.ctx, s.begun.OpID, s.begun.Attempt, premise.Outcome{State: premise.FullyCommitted, Receipt: "paid"})
		return err
	}},
	{name: "update left", changes: true, do: func(s *shift) error {
		return s.note(s.store.Update(s.ctx, "left", premise.Revision{Content: new("a better half"), Confirm: true}))
	}},
	eraseChore("private", flushedSecret),
	{name: "close", do: (*shift).close},
	{name: "reopen", do: (*shift).open},
	putChore("fresh", loggedSecret),
	eraseChore("fresh", loggedSecret),
	{name: "forget root", changes: true, do: func(s *shift) error {
		return s.note(s.store.Forget(s.ctx, "root", premise.ForgetOptions{Reason: "wrong"}))
	}},
	eraseChore("imported-0", importedSecret),
	putChore("last", "the end"),
	{name: "close", do: (*shift).close},
}

func putChore(id, content string, cites ...string) chore {
	return chore{name: "put " + id, changes: true, do: func(s *shift) error { return s.put(id, content, cites...) }}
}

func eraseChore(id, text string) chore {
	return chore{name: "erase " + id, changes: true, erases: text, do: func(s *shift) error {
		erasure, err := s.store.Erase(s.ctx, id, premise.EraseOptions{Reason: "asked", Cascade: new(false), Confirm: true})
		return s.note(erasure.Change, err)
	}}
}

var snapshotChore = chore{name: "snapshot", do: func(s *shift) error {
	e, err := link.EngineOf(s.store)
	if err == nil {
		err = e.Snapshot()
	}
	if err != nil {
		return premise.AsError(err)
	}
	return nil
}}

// mustRefuse turns a refusal into success, and leaves a failure as it is.
func mustRefuse(err error) error {
	if err == nil {
		return errors.New("a call that breaks a rule succeeded")
	}
	if errors.Is(err, premise.ErrUnavailable) || errors.Is(err, premise.ErrCorrupt) {
		return err
	}
	return nil
}

// shift is one run of the chores.
type shift struct {
	ctx     context.Context
	machine *machine
	store   *premise.Store // nil while it is closed
	session string
	begun   premise.Begun
	opIDs   []string
	told    atomic.Pointer[receipts]
}

// receipts are what the caller has been told. The chore after those done may be
// in flight.
type receipts struct {
	done  int
	opIDs []string
	seen  bool // a read has shown the change of the chore in flight
}

func newShift(m *machine) *shift {
	s := &shift{ctx: context.Background(), machine: m}
	s.told.Store(&receipts{})
	return s
}

// work stops at the first error, and then leaves the store open.
func (s *shift) work() error {
	for range chores {
		if err := s.next(); err != nil {
			return err
		}
	}
	return nil
}

func (s *shift) next() error {
	done := s.told.Load().done
	if err := chores[done].do(s); err != nil {
		return fmt.Errorf("%s: %w", chores[done].name, err)
	}
	s.told.Store(&receipts{done: done + 1, opIDs: s.opIDs})
	return nil
}

func (s *shift) open() (err error) {
	s.store, err = s.machine.open()
	return err
}

func (s *shift) close() error {
	store := s.store
	if s.store = nil; store == nil {
		return nil
	}
	return store.Close()
}

func (s *shift) put(id, content string, cites ...string) error {
	return s.note(s.store.Put(s.ctx, premise.Draft{ID: id, Content: content, Cites: cites}))
}

func (s *shift) note(change premise.Change, err error) error {
	if err == nil {
		s.opIDs = append(s.opIDs, change.OpID)
	}
	return err
}

func (r *receipts) inFlight() string {
	if r.done == len(chores) {
		return "nothing"
	}
	return chores[r.done].name
}

func (r *receipts) with(probe premise.Change) *receipts {
	return &receipts{r.done, plus(r.opIDs, probe.OpID), r.seen}
}
