package fuzz

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/premise/premise/internal/simdisk"
)

func TestPowerLossAtEveryStep(t *testing.T) {
	c := newStepCampaign(t)
	instants := c.must(everyInstant())
	requireEveryKindOfStep(t, instants)
	c.each(len(instants), 12, func(step int) error {
		at, random := instants[step], c.random(step)
		// A kill loses nothing, but leaves the next run to build on what is not synced.
		for i, disk := range []simdisk.Image{at.disk.AfterPowerLoss(random), at.disk} {
			err := withMachine(disk, c.placement, func(m *machine) error { return c.recoverAndCutPower(m, at.told, random) })
			if err != nil {
				return fmt.Errorf("%s %s: %w", []string{"power loss", "kill"}[i], at, err)
			}
		}
		return nil
	})
}

// requireEveryKindOfStep keeps the workload from quietly covering less.
func requireEveryKindOfStep(t *testing.T, instants []instant) {
	for work, pattern := range map[string]string{
		"creation":     `^rename /store/identity.new$`,
		"segment roll": `^create /store/wal/0+9$`,
		"trim":         `^remove /store/wal/0+1$`,
		"ingestion":    `^sync /store/history/staging/.*\.sst$`,
		"compaction":   `^remove /store/history/\d+\.sst$`,
		"new manifest": `^remove /store/history/MANIFEST`,
		"archive":      `^sync /archive/`,
	} {
		if wanted := regexp.MustCompile(pattern); !slices.ContainsFunc(instants, func(at instant) bool { return wanted.MatchString(at.step) }) {
			t.Errorf("the workload has no %s", work)
		}
	}
}

// hardRecoveries are the crashes that leave the most to do.
var hardRecoveries = []struct{ name, chore, step string }{
	{"creation", "create", "create /store/wal"},
	{"torn_import", "import", "create /store/wal/0"},
	{"ingestion", "", "sync /store/history/staging"},
	{"logged_erasure", "erase fresh", "create /store/wal/0"},
	{"scrub", "erase private", "remove /store/history/0"},
}

// lastInstant finds the last step that has one prefix, in a chore that has another.
func (c *stepCampaign) lastInstant(chore, step string) instant {
	for _, at := range slices.Backward(c.must(everyInstant())) {
		if strings.HasPrefix(at.told.inFlight(), chore) && strings.HasPrefix(at.step, step) {
			return at
		}
	}
	c.Fatalf("the workload has no %q in %q", step, chore)
	return instant{}
}

// eachHardRecovery runs a test on what each of hardRecoveries leaves.
func eachHardRecovery(t *testing.T, test func(*stepCampaign, instant)) {
	for _, crash := range hardRecoveries {
		t.Run(crash.name, func(t *testing.T) {
			c := newStepCampaign(t)
			at := c.lastInstant(crash.chore, crash.step)
			at.disk = at.disk.AfterPowerLoss(c.random(math.MaxInt))
			test(c, at)
		})
	}
}

func (c *stepCampaign) recovery(crash instant, r recording) (instants []instant) {
	err := withMachine(crash.disk, c.placement, func(m *machine) (err error) {
		instants, err = m.recordRecovery(r, crash.told)
		return err
	})
	return c.must(instants, err)
}

func TestPowerLossAtEveryStepOfARecovery(t *testing.T) {
	eachHardRecovery(t, func(c *stepCampaign, crash instant) {
		instants := c.recovery(crash, recording{})
		c.each(len(instants), 2, func(step int) error {
			random := c.random(step)
			return errors.Join(c.cutPower(instants[step], random), c.cutPower(instants[step], random))
		})
	})
}

// Few steps, and few losses at each, show a switch of manifests out of order.
func TestPowerLossInASwitchOfManifests(t *testing.T) {
	const losses = 12
	c := newStepCampaign(t)
	var switching []instant
	for i, at := range c.must(everyInstant()) {
		if at.told.done > 0 && strings.Contains(at.step, "marker.manifest") {
			switching = append(switching, c.must(everyInstant())[i+1])
		}
	}
	c.each(losses*len(switching), 3*losses, func(n int) error { return c.cutPower(switching[n/losses], c.random(n)) })
}

// A killed compaction leaves a manifest that gives up tables, and is not synced.
func TestPowerLossAfterAKilledCompaction(t *testing.T) {
	c := newStepCampaign(t)
	instants := c.recovery(c.lastInstant("erase private", "sync /store/history/MANIFEST"), recording{})
	c.each(len(instants), 24, func(step int) error { return c.cutPower(instants[step], c.random(step)) })
}

// The checks must notice when one kind of sync does nothing.
func TestPowerLossIsNoticedWithoutSyncs(t *testing.T) {
	for name, pattern := range map[string]string{
		"log":               `^sync .*/wal/\d+$`,
		"log_directory":     `^sync directory .*/wal$`,
		"tables":            `^sync .*\.sst$`,
		"manifest":          `^sync .*/MANIFEST`,
		"history_directory": `^sync directory .*/history$`,
		"identity":          `^sync .*/identity`,
	} {
		t.Run(name, func(t *testing.T) {
			c := newStepCampaign(t)
			random := c.random(0)
			for _, at := range c.must(recordChores(c.placement, recording{sample: 30, random: random, lost: regexp.MustCompile(pattern)})) {
				if err := c.cutPower(at, random); err != nil {
					t.Logf("noticed in case %d: %.200s", c.cases.Load(), err)
					return
				}
			}
			t.Error("nothing was lost")
		})
	}
}
