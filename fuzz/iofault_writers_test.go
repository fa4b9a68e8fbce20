package fuzz

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/simdisk"
)

// TestIOFaultBesideOtherWriters fails one step while other calls are in the
// middle of theirs, which a workload of one caller cannot.
func TestIOFaultBesideOtherWriters(t *testing.T) {
	for name, only := range map[string]*regexp.Regexp{"anywhere": nil, "mark": regexp.MustCompile(`/wal/MARK`)} {
		t.Run(name, func(t *testing.T) {
			c := newStepCampaign(t)
			outageFrom := func(step int) *outage {
				return &outage{diskFault: diskFault{err: syscall.ENOSPC, ops: opsNeedingSpace}, only: only, from: step}
			}
			counting := outageFrom(math.MaxInt)
			succeed(t, c.surviveTogether(counting))
			c.each(counting.steps, 12, func(step int) error { return c.surviveTogether(outageFrom(step)) })
		})
	}
}

// surviveTogether holds the store to what its writers were told: at once, and
// after a power loss.
func (c *stepCampaign) surviveTogether(o *outage) error {
	c.cases.Add(1)
	writers := make([]forgetter, 4)
	check := func(store *premise.Store) (err error) {
		for i := range writers {
			err = errors.Join(err, writers[i].check(store))
		}
		return err
	}
	var left simdisk.Image
	err := withMachine(simdisk.Image{}, c.placement, func(m *machine) error {
		m.syncTime = time.Millisecond
		s := newShift(m)
		if err := s.open(); err != nil {
			return err
		}
		o.strike(m)
		failures := make([]error, len(writers))
		var working sync.WaitGroup
		for i := range writers {
			working.Go(func() { failures[i] = o.explains(writers[i].work(s, i)) })
		}
		working.Wait()
		err := errors.Join(errors.Join(failures...), check(s.store), o.explains(s.close()))
		left = m.freeze()
		return err
	})
	if err == nil {
		err = withMachine(left.AfterPowerLoss(c.random(o.from)), c.placement, func(m *machine) error {
			store, err := m.open()
			if err != nil {
				return fmt.Errorf("recover: %w", err)
			}
			return errors.Join(check(store), store.Close())
		})
	}
	if err != nil {
		return fmt.Errorf("%q failed: %w", o.began, err)
	}
	return nil
}

// forgetter puts records and forgets them, and keeps the ids of each that was acknowledged.
type forgetter struct{ put, forgotten []string }

func (f *forgetter) work(s *shift, who int) error {
	for n := range 6 {
		id := fmt.Sprint(who, "/", n)
		if _, err := s.store.Put(context.Background(), premise.Draft{ID: id, Content: "a fact"}); err != nil {
			return err
		}
		f.put = append(f.put, id)
		if _, err := s.store.Forget(context.Background(), id, premise.ForgetOptions{Reason: "wrong"}); err != nil {
			return err
		}
		if f.forgotten = append(f.forgotten, id); who == 0 {
			if err := snapshotChore.do(s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *forgetter) check(store *premise.Store) error {
	for _, id := range f.put {
		_, err := store.Get(id)
		if forgotten := slices.Contains(f.forgotten, id); !errors.Is(err, premise.ErrDeleted) && (forgotten || err != nil) {
			return fmt.Errorf("%s was put (and forgotten: %t), and a get gives %s", id, forgotten, shown(err))
		}
	}
	return nil
}
