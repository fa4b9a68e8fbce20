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

// hardRecoveries are the crashes that leave the most to do: each is before
// the last step that has one prefix, in a chore that has the other.
var hardRecoveries = []struct{ name, chore, step string }{
	{"creation", "create", "create /store/wal"},
	{"torn_import", "import", "create /store/wal/0"},
	{"ingestion", "", "sync /store/history/staging"},
	{"logged_erasure", "erase fresh", "create /store/wal/0"},
	{"scrub", "erase private", "remove /store/history/0"},
}

// eachHardRecovery runs a test on what each of hardRecoveries leaves.
func eachHardRecovery(t *testing.T, test func(*stepCampaign, instant)) {
	instants := newStepCampaign(t).must(everyInstant())
	for _, crash := range hardRecoveries {
		t.Run(crash.name, func(t *testing.T) {
			for _, at := range slices.Backward(instants) {
				if strings.HasPrefix(at.told.inFlight(), crash.chore) && strings.HasPrefix(at.step, crash.step) {
					c := newStepCampaign(t)
					at.disk = at.disk.AfterPowerLoss(c.random(math.MaxInt))
					test(c, at)
					return
				}
			}
			t.Fatalf("the workload has no %q in %q", crash.step, crash.chore)
		})
	}
}

func TestPowerLossAtEveryStepOfARecovery(t *testing.T) {
	eachHardRecovery(t, func(c *stepCampaign, crash instant) {
		var instants []instant
		err := withMachine(crash.disk, c.placement, func(m *machine) (err error) {
			instants, err = m.recordRecovery(recording{}, crash.told)
			return err
		})
		if err != nil {
			c.Fatal(err)
		}
		c.each(len(instants), 2, func(step int) error {
			random := c.random(step)
			return errors.Join(c.cutPower(instants[step], random), c.cutPower(instants[step], random))
		})
	})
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
