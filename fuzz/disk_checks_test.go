package fuzz

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/filescan"
	"github.com/premise/premise/internal/simdisk"
)

// probePrefix starts the id of a put that is no chore, and is left out of contents.
const probePrefix = "probe-"

func putProbe(store *premise.Store) (premise.Change, error) {
	return store.Put(context.Background(), premise.Draft{ID: probePrefix + rand.Text(), Content: "does it take writes?"})
}

// contents is what a caller can see of the chores. It is the same on any run.
type contents struct{ records, effects, events string }

var choreIDs = func() []string {
	ids := strings.Fields("root child grandchild private orphan large left right fresh last")
	for n := range importedRecords {
		ids = append(ids, fmt.Sprint("imported-", n))
	}
	return ids
}()

// recordsIn reads nothing from the disk.
func recordsIn(store *premise.Store) (string, error) {
	states, err := store.Check(choreIDs...)
	var records strings.Builder
	for i, state := range states {
		view, _ := store.Get(choreIDs[i])
		fmt.Fprintln(&records, choreIDs[i], state, view.Content)
	}
	return records.String(), err
}

// contentsOf also checks that each acknowledged operation has its events.
func contentsOf(store *premise.Store, told *receipts) (c contents, err error) {
	ctx := context.Background()
	if c.records, err = recordsIn(store); err != nil {
		return c, err
	}
	effects, err := store.EffectList(ctx, premise.EffectListOptions{})
	if err != nil {
		return c, fmt.Errorf("list the effects: %w", err)
	}
	for _, effect := range effects.Effects {
		c.effects += fmt.Sprintln(effect.Key, effect.State, effect.Attempt, effect.Receipt)
	}
	page, err := store.Events(ctx, premise.EventOptions{SinceSeq: new(uint64), Limit: premise.MaxBatch})
	if err != nil {
		return c, fmt.Errorf("read the events: %w", err)
	}
	var events strings.Builder
	for _, event := range page.Events {
		if !strings.HasPrefix(event.RecordID, probePrefix) {
			fmt.Fprintln(&events, event.Type, slices.Index(choreIDs, event.RecordID))
		}
	}
	c.events = events.String()
	for _, opID := range told.opIDs {
		if !slices.ContainsFunc(page.Events, func(event premise.Event) bool { return event.OpID == opID }) {
			return c, fmt.Errorf("operation %s was acknowledged, and has no event", opID)
		}
	}
	return c, nil
}

// milestones has the contents after each number of chores, on a sound disk.
var milestones = sync.OnceValues(func() (after []contents, err error) {
	err = withMachine(simdisk.Image{}, premise.Eager, func(m *machine) error {
		s := newShift(m)
		for i, chore := range chores {
			if err := s.next(); err != nil {
				return err
			}
			if s.store == nil {
				after = append(after, after[i])
				continue
			}
			now, err := contentsOf(s.store, s.told.Load())
			if i == 0 {
				after = append(after, now)
			}
			if after = append(after, now); err != nil || (now.events != after[i].events) != chore.changes {
				return errors.Join(fmt.Errorf("%s: want a change to be %t", chore.name, chore.changes), err)
			}
		}
		return nil
	})
	return after, err
})

// settle returns the receipts of the milestone that the store is at: that of the
// last acknowledged chore, or the next. Once read, a change must stay.
func (r *receipts) settle(store *premise.Store) (*receipts, error) {
	after, err := milestones()
	if err != nil {
		return nil, err
	}
	got, err := contentsOf(store, r)
	switch {
	case err != nil || got == after[r.done] && !r.seen:
		return r, err
	case r.done < len(chores) && got == after[r.done+1]:
		return &receipts{done: r.done, opIDs: r.opIDs, seen: true}, nil
	}
	return nil, fmt.Errorf("after %d chores the store is at milestone %d (-1 is none), with effects %q and events:\n%s",
		r.done, slices.Index(after, got), got.effects, got.events)
}

// noErasedText looks in every file for what the first chores erased.
func (m *machine) noErasedText(done int) error {
	var texts []string
	for _, chore := range chores[:done] {
		if chore.erases != "" {
			texts = append(texts, chore.erases)
		}
	}
	if texts == nil {
		return nil
	}
	paths, err := filescan.Find(m.root, texts...)
	if len(paths) > 0 {
		return fmt.Errorf("erased text is in %s", paths)
	}
	return err
}

// recoverAndCheck opens the store, holds it to the receipts, uses it and closes
// it. It raises the receipts as it reads and writes.
func (m *machine) recoverAndCheck(told *atomic.Pointer[receipts]) error {
	if err := m.noErasedText(told.Load().done); err != nil {
		return err
	}
	store, err := m.open()
	if err != nil {
		return fmt.Errorf("recover: %w", err)
	}
	seq, err := m.checkOpen(store, told)
	if err := errors.Join(err, store.Close()); err != nil {
		return err
	}
	archived, err := premise.VerifyArchive(context.Background(), m.archiveDir(), premise.VerifyOptions{})
	if err != nil || !archived.OK || archived.Seq != seq {
		return errors.Join(fmt.Errorf("the archive of %d events: %+v", seq, archived), err)
	}
	return nil
}

func (m *machine) checkOpen(store *premise.Store, told *atomic.Pointer[receipts]) (seq uint64, err error) {
	settled, err := told.Load().settle(store)
	if err == nil && settled.seen {
		err = m.noErasedText(settled.done + 1) // a start finishes an erasure
	}
	if err != nil {
		return 0, err
	}
	told.Store(settled)
	probe, err := putProbe(store)
	if err != nil {
		return 0, fmt.Errorf("write after the recovery: %w", err)
	}
	told.Store(settled.with(probe))
	verified, err := store.Verify(context.Background(), premise.VerifyOptions{})
	if err != nil || !verified.OK {
		return 0, errors.Join(fmt.Errorf("verify: %q", verified.Problems), err)
	}
	return verified.Seq, nil
}
