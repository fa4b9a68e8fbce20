package wal

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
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

// platter follows what has been synced in one directory.
type platter struct {
	t            *testing.T
	dir          string
	live, synced map[string]*inode
}

type inode struct{ synced []byte }

func newPlatter(t *testing.T, img image) *platter {
	p := &platter{t: t, dir: img.write(t), live: map[string]*inode{}}
	for name, data := range img {
		p.live[name] = &inode{data}
	}
	p.synced = maps.Clone(p.live)
	return p
}

func (p *platter) follow(step Step) {
	name := filepath.Base(step.Path)
	switch {
	case step.Op == OpSyncDir && step.Path == p.dir:
		p.synced = maps.Clone(p.live)
	case filepath.Dir(step.Path) != p.dir:
	case step.Op == OpCreate:
		p.live[name] = &inode{}
	case step.Op == OpSync:
		data, err := os.ReadFile(step.Path)
		check(p.t, err)
		p.live[name].synced = data
	case step.Op == OpRename:
		p.live[filepath.Base(step.NewPath)] = p.live[name]
		delete(p.live, name)
	case step.Op == OpRemove:
		delete(p.live, name)
	}
}

// afterPowerLoss keeps what was synced, and a random share of what was not.
func (p *platter) afterPowerLoss(random *rand.Rand) image {
	current, img := readImage(p.t, p.dir), image{}
	names := slices.AppendSeq(slices.Collect(maps.Keys(p.live)), maps.Keys(p.synced))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		file := []*inode{p.synced[name], p.live[name]}[random.IntN(2)]
		if file == nil {
			continue
		}
		data := bytes.Clone(file.synced)
		if file == p.live[name] {
			data = tear(data, current[name], random)
		}
		img[name] = data
	}
	return img
}

// tear gives a file a size between its two sizes, and sectors from both contents.
func tear(synced, current []byte, random *rand.Rand) []byte {
	const sector = 32
	low, high := min(len(synced), len(current)), max(len(synced), len(current))
	data := make([]byte, []int{low, high, low + random.IntN(high-low+1)}[random.IntN(3)])
	copy(data, synced)
	for at := 0; at < min(len(data), len(current)); at += sector {
		if random.IntN(3) > 0 {
			copy(data[at:], current[at:min(at+sector, len(current))])
		}
	}
	return data
}

// powerLosses cuts the power before each step of the workload, and of some of
// the recoveries. It returns the broken promises. Steps of kind lost do nothing.
func powerLosses(t *testing.T, lost Op) (broken []error) {
	random := rand.New(rand.NewPCG(3, 4))
	var told promise
	var watch func(p *platter, again bool) Hook
	watch = func(p *platter, again bool) Hook {
		return func(step Step) error {
			if lost != "" && len(broken) > 0 {
				return nil
			}
			img := p.afterPowerLoss(random)
			if told.purged > 0 && img.holds(stamp(told.purged)) {
				broken = append(broken, fmt.Errorf("before %v: a purged record came back", step))
			}
			recovering, hook := newPlatter(t, img), Hook(noSync)
			if again && random.IntN(4) == 0 {
				hook = watch(recovering, false)
			}
			if err := told.kept(recovering.dir, hook); err != nil {
				broken = append(broken, fmt.Errorf("before %v: %w", step, err))
			}
			if step.Op != lost {
				p.follow(step)
			}
			return noSync(step)
		}
	}
	p := newPlatter(t, nil)
	check(t, workload(p.dir, watch(p, true), &told))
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
