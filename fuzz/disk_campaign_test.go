package fuzz

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/internal/simdisk"
)

// stepCampaign tries something at some or all steps of a run. PREMISE_STEPS is
// "all" or one step's number; by default a sample is drawn.
type stepCampaign struct {
	*testing.T
	seed      uint64
	placement premise.Placement
	cases     atomic.Int64 // recoveries that were checked
	struck    atomic.Int64 // runs that met their fault
}

func newStepCampaign(t *testing.T) *stepCampaign {
	seed, err := strconv.ParseUint(os.Getenv("PREMISE_SEED"), 10, 64)
	if err != nil {
		seed = 1
	}
	return &stepCampaign{T: t, seed: seed, placement: bothPlacements[seed%2]}
}

func (c *stepCampaign) random(step int) *rand.Rand {
	return rand.New(rand.NewPCG(c.seed, uint64(step)))
}

// sample draws some of n numbers, or all if PREMISE_STEPS is set.
func (c *stepCampaign) sample(n, some int) []int {
	if os.Getenv("PREMISE_STEPS") != "" {
		some = n
	}
	return c.random(int(crc32.ChecksumIEEE([]byte(c.Name())))).Perm(n)[:min(some, n)]
}

// each tries the chosen steps, several at a time, since much of a case is waiting.
func (c *stepCampaign) each(steps, sample int, try func(step int) error) {
	const maxFailures = 5
	var group errgroup.Group
	var failures atomic.Int64
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	chosen := c.sample(steps, sample)
	if step, err := strconv.Atoi(os.Getenv("PREMISE_STEPS")); err == nil {
		chosen = []int{min(step, steps-1)}
	}
	for _, step := range chosen {
		if failures.Load() >= maxFailures {
			break
		}
		group.Go(func() error {
			replay := fmt.Sprintf("to replay (background work can shift a step a little): PREMISE_SEED=%d PREMISE_STEPS=%d go test ./fuzz -run '^%s$'",
				c.seed, step, strings.ReplaceAll(c.Name(), "/", "$/^"))
			defer time.AfterFunc(time.Minute, func() {
				debug.SetTraceback("all")
				panic("the store hangs\n" + replay)
			}).Stop()
			if err := try(step); err != nil {
				failures.Add(1)
				c.Errorf("%v\n%s", err, replay)
			}
			return nil
		})
	}
	_ = group.Wait() // failures have been reported
	c.Logf("%d of %d steps, %d cases", len(chosen), steps, c.cases.Load())
}

// instant is the disk just before a step, and what the caller knew by then.
type instant struct {
	disk simdisk.Image
	told *receipts
	step string
}

func (i instant) String() string { return fmt.Sprintf("in %q, before %q", i.told.inFlight(), i.step) }

// recording says which instants of a run to keep.
type recording struct {
	// sample is how many to draw. If it is zero, all are kept in order.
	sample int
	random *rand.Rand
	lost   *regexp.Regexp // steps that do nothing
}

// record returns instants before the steps of run that change the disk, and after it.
func (m *machine) record(r recording, told *atomic.Pointer[receipts], run func() error) (instants []instant, err error) {
	seen := 0
	offer := func(step string) {
		if seen++; r.sample == 0 || seen <= r.sample {
			instants = append(instants, instant{told: told.Load(), disk: m.freeze(), step: step})
		} else if slot := r.random.IntN(seen); slot < r.sample {
			instants[slot] = instant{told: told.Load(), disk: m.freeze(), step: step}
		}
	}
	m.watch(func(step durable.Step) error {
		if step.Op == opRead {
			return nil
		}
		if offer(m.describe(step)); r.lost != nil && r.lost.MatchString(m.describe(step)) {
			return durable.ErrSkip
		}
		return nil
	})
	err = run()
	m.watch(nil)
	offer("the end")
	return instants, err
}

func recordChores(placement premise.Placement, r recording) (instants []instant, err error) {
	err = withMachine(simdisk.Image{}, placement, func(m *machine) (err error) {
		s := newShift(m)
		instants, err = m.record(r, &s.told, s.work)
		return err
	})
	return instants, err
}

var everyInstant = sync.OnceValues(func() ([]instant, error) { return recordChores(newStepCampaign(nil).placement, recording{}) })

func (c *stepCampaign) must(instants []instant, err error) []instant {
	if err != nil {
		c.Fatal(err)
	}
	return instants
}

func holding(told *receipts) *atomic.Pointer[receipts] {
	var p atomic.Pointer[receipts]
	p.Store(told)
	return &p
}

// cutPower checks one outcome of a power loss.
func (c *stepCampaign) cutPower(at instant, random *rand.Rand) error {
	c.cases.Add(1)
	err := withMachine(at.disk.AfterPowerLoss(random), c.placement, func(m *machine) error { return m.recoverAndCheck(holding(at.told)) })
	if err != nil {
		return fmt.Errorf("power loss %s: %w", at, err)
	}
	return nil
}

// recordRecovery checks a recovery, and records it with the write and close after it.
func (m *machine) recordRecovery(r recording, told *receipts) ([]instant, error) {
	raised := holding(told)
	return m.record(r, raised, func() error { return m.recoverAndCheck(raised) })
}

// recoverAndCutPower checks a recovery, and a power loss at some step of it.
func (c *stepCampaign) recoverAndCutPower(m *machine, told *receipts, random *rand.Rand) error {
	c.cases.Add(1)
	instants, err := m.recordRecovery(recording{sample: 1, random: random}, told)
	if err != nil {
		return err
	}
	return c.cutPower(instants[0], random)
}
