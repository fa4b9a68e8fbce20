package fuzz

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/durable"
)

// diskFault is a way for a disk to fail.
type diskFault struct {
	name    string
	err     syscall.Errno
	ops     []durable.Op
	lasting bool
}

var (
	opsNeedingSpace = []durable.Op{durable.OpCreate, durable.OpWrite, durable.OpSync, durable.OpSyncDir, durable.OpRename}
	opsChanging     = plus(opsNeedingSpace, durable.OpRemove, durable.OpTruncate)

	diskFaults = []diskFault{
		{"write_error_once", syscall.EIO, opsChanging, false},
		{"write_errors", syscall.EIO, opsChanging, true},
		{"full_once", syscall.ENOSPC, opsNeedingSpace, false},
		{"full", syscall.ENOSPC, opsNeedingSpace, true},
		{"read_error_once", syscall.EIO, []durable.Op{opRead}, false},
		{"read_errors", syscall.EIO, []durable.Op{opRead}, true},
	}
)

// outage is a fault that starts at one of the steps that it can affect.
type outage struct {
	diskFault
	only        *regexp.Regexp // narrows those steps, unless it is nil
	from, steps int
	began       string
}

func (o *outage) strike(m *machine) {
	m.watch(func(step durable.Step) error {
		if !slices.Contains(o.ops, step.Op) || o.only != nil && !o.only.MatchString(m.describe(step)) {
			return nil
		}
		if o.steps++; o.steps-1 == o.from {
			o.began = m.describe(step)
		} else if !o.lasting || o.steps <= o.from {
			return nil
		}
		return o.err
	})
}

// explains accepts success, and an error that names the fault and does not call
// the store damaged.
func (o *outage) explains(err error) error {
	if err == nil || errors.Is(err, premise.ErrUnavailable) && strings.Contains(err.Error(), o.err.Error()) {
		return nil
	}
	return fmt.Errorf("want unavailable for %q, got %s: %w", o.err.Error(), string(premise.AsError(err).Code), err)
}

// endure runs work under the outage, and then uses and closes what is left open.
func (o *outage) endure(s *shift, work func() error) error {
	o.strike(s.machine)
	defer s.machine.watch(nil)
	err := o.explains(work())
	if err == nil && s.store != nil {
		err = o.useFailed(s)
	}
	return errors.Join(err, o.explains(s.close()))
}

// useFailed requires reads to go on, and takes a write at its word.
func (o *outage) useFailed(s *shift) error {
	told, err := s.told.Load().settle(s.store)
	if err != nil && slices.Contains(o.ops, opRead) && o.explains(err) == nil {
		told, err = s.told.Load(), s.told.Load().checkRecords(s.store)
	}
	if err != nil {
		return fmt.Errorf("read after the failure: %w", err)
	}
	probe, err := putProbe(s.store)
	if err == nil {
		told = told.with(probe)
	}
	s.told.Store(told)
	return o.explains(err)
}

func (r *receipts) checkRecords(store *premise.Store) error {
	after, err := milestones()
	if err != nil {
		return err
	}
	records, err := recordsIn(store)
	if err == nil && !slices.ContainsFunc(after[r.done:min(r.done+2, len(after))], func(c contents) bool { return c.records == records }) {
		return fmt.Errorf("after %d chores the records are:\n%s", r.done, records)
	}
	return err
}

// survive runs work on a crashed or empty disk under an outage. Once that is
// over the store must recover, even if the power then fails.
func (c *stepCampaign) survive(o *outage, start instant, work func(*shift) error) error {
	return withMachine(start.disk, c.placement, func(m *machine) error {
		s := newShift(m)
		s.told.Store(start.told)
		err := o.endure(s, func() error { return work(s) })
		if o.began != "" {
			c.struck.Add(1)
		}
		if err == nil {
			err = c.recoverAndCutPower(m, s.told.Load(), c.random(o.from))
		}
		if err != nil {
			return fmt.Errorf("%q failed, with %q in flight: %w", o.began, s.told.Load().inFlight(), err)
		}
		return nil
	})
}

// failEachStep starts an outage at each step that it can affect.
func failEachStep(t *testing.T, kind outage, start instant, work func(*shift) error, sample int) {
	counting := kind
	counting.from = math.MaxInt
	if err := newStepCampaign(t).survive(&counting, start, work); err != nil || counting.steps == 0 {
		t.Fatalf("%d steps on a sound disk: %v", counting.steps, err)
	}
	c := newStepCampaign(t)
	c.each(counting.steps, sample, func(step int) error {
		o := kind
		o.from = step
		return c.survive(&o, start, work)
	})
	t.Logf("the fault struck in %d runs", c.struck.Load()) // with less background work, a run can end sooner
}

var emptyDisk = instant{told: &receipts{}}

func TestIOFaultAtEveryStep(t *testing.T) {
	for _, fault := range diskFaults {
		t.Run(fault.name, func(t *testing.T) { failEachStep(t, outage{diskFault: fault}, emptyDisk, (*shift).work, 3) })
	}
}

func TestIOFaultAtEveryStepOfARecovery(t *testing.T) {
	eachHardRecovery(t, func(c *stepCampaign, crash instant) {
		for _, i := range c.sample(len(diskFaults), 2) {
			c.Run(diskFaults[i].name, func(t *testing.T) { failEachStep(t, outage{diskFault: diskFaults[i]}, crash, (*shift).open, 2) })
		}
	})
}

// At these steps Pebble by itself would exit, panic, hang or fail reads.
func TestIOFaultAtPebblesTraps(t *testing.T) {
	for name, pattern := range map[string]string{
		"manifest":  `^(write|sync) /store/history/MANIFEST`,
		"directory": `^sync directory /store/history$`,
		"flush":     `^write /store/history/\d+\.sst`,
		"ingestion": `^write /store/history/staging`,
		"removal":   `^remove /store/history/\d+\.sst`,
	} {
		t.Run(name, func(t *testing.T) {
			kind := outage{diskFault: diskFault{err: syscall.EIO, ops: opsChanging, lasting: true}, only: regexp.MustCompile(pattern)}
			failEachStep(t, kind, emptyDisk, (*shift).work, 3)
		})
	}
}
