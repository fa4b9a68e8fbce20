package wal

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/premise/premise/internal/simdisk"
)

// promise is what the caller of a log has been told so far.
type promise struct{ acknowledged, snapshot, purged Position }

// workload runs every operation, and stops at the first error.
func workload(dir string, hook Hook, told *promise) error {
	l, err := Open(dir, true, 0, Options{SegmentSize: smallSegment, Hook: hook}, ignore)
	if err != nil {
		return err
	}
	for p := Position(1); p <= 18 && err == nil; p++ {
		if l.Append(recordAt(p)); p%5 == 1 {
			continue
		}
		if err = l.Wait(p); err != nil {
			break
		}
		told.acknowledged = p
		switch p {
		case 8:
			told.snapshot = 7
			err = l.Trim(7)
		case 12:
			told.snapshot = 11
			if err = l.Purge(11); err == nil {
				told.purged = 11
			}
		case 15:
			_, err = l.Cut()
		}
	}
	if err != nil && (l.Wait(l.Append(nil)) == nil || l.Wait(told.acknowledged) != nil) {
		return errors.New("after a failure, only durable positions may succeed")
	}
	return errors.Join(err, l.Close())
}

// kept reopens dir and says which promise, if any, is broken.
func (told promise) kept(dir string, hook Hook) error {
	last := told.snapshot
	l, err := Open(dir, told.acknowledged == 0, last, Options{SegmentSize: smallSegment, Hook: hook}, inOrder(&last))
	if err != nil {
		return err
	}
	if last < told.acknowledged {
		err = fmt.Errorf("record %d was acknowledged, but the log ends at %d", told.acknowledged, last)
	}
	return errors.Join(err, l.Close())
}

// powerLosses cuts the power before each step of the workload, and of some of
// the recoveries. It returns the broken promises. Steps of kind lost do nothing.
func powerLosses(t *testing.T, lost Op) (broken []error) {
	random := rand.New(rand.NewPCG(3, 4))
	var told promise
	var watch func(disk *simdisk.Disk, again bool) Hook
	watch = func(disk *simdisk.Disk, again bool) Hook {
		return func(step Step) error {
			if lost != "" && len(broken) > 0 {
				return nil
			}
			now, err := disk.Freeze()
			check(t, err)
			dir, hook := t.TempDir(), Hook(noSync)
			recovering, err := now.AfterPowerLoss(random).Mount(dir)
			check(t, err)
			defer recovering.Close()
			if told.purged > 0 && readImage(t, dir).holds(stamp(told.purged)) {
				broken = append(broken, fmt.Errorf("before %v: a purged record came back", step))
			}
			if again && random.IntN(4) == 0 {
				hook = watch(recovering, false)
			}
			if err := told.kept(dir, hook); err != nil {
				broken = append(broken, fmt.Errorf("before %v: %w", step, err))
			}
			if step.Op != lost {
				check(t, disk.Follow(step))
			}
			return noSync(step)
		}
	}
	dir := t.TempDir()
	disk, err := simdisk.Image{}.Mount(dir)
	check(t, err)
	defer disk.Close()
	check(t, workload(dir, watch(disk, true), &told))
	return broken
}

func TestPowerLossAtEveryStep(t *testing.T) {
	check(t, errors.Join(powerLosses(t, "")...))
}

func TestPowerLossTestFailsWithoutSyncs(t *testing.T) {
	for _, lost := range []Op{OpSync, OpSyncDir} {
		if len(powerLosses(t, lost)) == 0 {
			t.Errorf("nothing was lost without %s", lost)
		}
	}
}

func TestErrorAtEveryStep(t *testing.T) {
	injected := errors.New("injected")
	for _, lasting := range []bool{false, true} {
		for failAt := 1; ; failAt++ {
			dir, steps := t.TempDir(), 0
			var told promise
			err := workload(dir, func(step Step) error {
				if steps++; steps == failAt || lasting && steps > failAt {
					return injected
				}
				return noSync(step)
			}, &told)
			if steps < failAt {
				check(t, err)
				break
			}
			if !errors.Is(err, injected) {
				t.Fatalf("failing step %d gave %v", failAt, err)
			}
			if err := told.kept(dir, noSync); err != nil {
				t.Fatalf("after failing step %d: %v", failAt, err)
			}
		}
	}
}
