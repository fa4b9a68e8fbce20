package fuzz

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/dirlock"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/socket"
)

// A killMoment is when a kill is meant to land. It is counted as having landed
// there only on the evidence given here.
type killMoment string

const (
	// A write was sent and never answered.
	inWrite killMoment = "with a write in flight"
	// A new table had appeared, and the log had not been trimmed since.
	inSnapshot killMoment = "in a snapshot"
	// An unanswered erasure was durable, and its text still in a file.
	inScrub killMoment = "in a scrub"
	// The server had locked the store, and was not serving yet.
	inRecovery killMoment = "in recovery"
	// Tables were left in the staging folder.
	inIngestion killMoment = "filing a large import"
)

const killsPerStore = 10

// TestStoreSurvivesKills sends SIGKILL to the real server, ten times in each
// history. A seed fixes each writer's choices, but not the moment of a kill, so
// a store that fails is kept.
func TestStoreSurvivesKills(t *testing.T) {
	counts := map[string]int{}
	eachHistory(t, 4, func(t *testing.T, d dice, placement premise.Placement) {
		s := newSiege(t, d, placement, counts)
		for last := counts["kills"] + killsPerStore; counts["kills"] < last; {
			moment := pick(d, []killMoment{inWrite, inWrite, inSnapshot, inScrub, inScrub, inRecovery, inRecovery})
			switch left := last - counts["kills"]; {
			case left == 1 && d.oneIn(4): // last, since it makes each check slow
				moment = inIngestion
			case left == 1 && moment == inRecovery: // that takes two kills
				moment = inWrite
			}
			s.round(moment)
		}
	})
	// A short run may have missed one of the moments.
	for _, moment := range []killMoment{inWrite, inSnapshot, inScrub, inRecovery, inIngestion} {
		for try := uint64(0); counts[string(moment)] == 0; try++ {
			if try == 100 {
				t.Fatalf("no kill landed %s", moment)
			}
			if !t.Run("again", func(t *testing.T) {
				newSiege(t, diceOf(try), premise.Eager, counts).round(moment)
			}) {
				t.Fatalf("to replay: PREMISE_HISTORIES=0 go test ./fuzz -run '^%s$'", t.Name())
			}
		}
	}
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%7d %s", counts[what], what)
	}
}

// A siege is one store, whose server is killed again and again.
type siege struct {
	*testing.T
	dice
	dir       string
	placement premise.Placement
	server    *child
	startup   time.Duration // how long the last start took, once it had the lock
	writers   []*killWriter
	counts    map[string]int
}

func newSiege(t *testing.T, d dice, placement premise.Placement, counts map[string]int) *siege {
	dir, err := os.MkdirTemp("", "premise-killed")
	succeed(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the store is kept in %s", dir)
			return
		}
		succeed(t, os.RemoveAll(dir))
	})
	s := &siege{T: t, dice: d, dir: dir, placement: placement, counts: counts, startup: 10 * time.Millisecond}
	for n := range 4 {
		s.writers = append(s.writers, &killWriter{
			dice: diceOf(d.Uint64()), prefix: fmt.Sprint(n, "/"),
			records: map[string]keptRecord{}, premises: map[string]string{},
		})
	}
	if d.oneIn(4) {
		s.killStart() // which is then a creation
	}
	s.start()
	return s
}

// round kills the server under load, starts it again and checks the store.
func (s *siege) round(moment killMoment) {
	s.killUnderLoad(moment)
	s.checkErasedText()
	unscrubbed := s.unscrubbed()
	if moment == inRecovery {
		s.killStart()
	}
	s.start()
	s.checkRecords()
	s.checkErasedText() // a start finishes the erasure that was in flight
	s.count(inScrub, slices.ContainsFunc(s.erasedSecrets(), func(secret string) bool { return slices.Contains(unscrubbed, secret) }))
}

func (s *siege) count(what killMoment, happened bool) {
	if happened {
		s.counts[string(what)]++
	}
}

func (s *siege) kill() (hit bool) {
	s.server.end(s.T)
	hit = !s.server.ProcessState.Exited()
	s.count("kills", hit)
	return hit
}

// launch returns once a new server has locked the store.
func (s *siege) launch() {
	s.server = startChild(s.T, premiseCommand(s.T, s.dir, "serve", "--placement", string(s.placement)))
	s.await("the lock", func() bool {
		return bytes.Contains(s.read(dirlock.OwnerFile), []byte(strconv.Itoa(s.server.Process.Pid)))
	})
}

func (s *siege) start() {
	s.launch()
	began := time.Now()
	if s.server.lineAfter(servingOn) == "" {
		s.Fatalf("the store did not open:\n%s", &s.server.printed)
	}
	s.startup = time.Since(began)
}

func (s *siege) killStart() {
	s.launch()
	s.pause(s.startup)
	s.count(inRecovery, s.kill() && !strings.Contains(s.server.printed.String(), servingOn))
}

func (s *siege) killUnderLoad(moment killMoment) {
	var calls, erasures atomic.Int64
	var writing sync.WaitGroup
	defer writing.Wait()
	defer s.server.kill()
	for n, w := range s.writers {
		l := dialStore(s.T, s.dir)
		erases := n < 2 && (moment == inScrub || moment == inRecovery)
		writing.Go(func() {
			defer l.Close()
			var err error
			if n == 0 && moment == inIngestion { // enough to call for a snapshot, too
				err = w.perform(s.Context(), l, together("import", w.tree(17, premise.MaxContent-100)))
			}
			// The bound keeps checks cheap when a kill is slow to come.
			for i := 0; err == nil && i < 60; i++ {
				call := w.draw(erases)
				if calls.Add(1); call.op == "erase" {
					erasures.Add(1)
				}
				err = w.perform(s.Context(), l, call)
			}
			if _, lost := errors.AsType[*socket.LostError](err); err != nil && !lost {
				s.Error(err)
			}
		})
	}
	enough := 1 + s.Int64N(60)
	s.await("calls", func() bool { return calls.Load() >= enough })
	switch moment {
	case inSnapshot:
		s.killClosing()
	case inIngestion:
		s.killIngesting()
	case inScrub, inRecovery:
		enough = 1 + s.Int64N(4)
		s.await("erasures", func() bool { return erasures.Load() >= enough })
		s.pause(time.Millisecond << s.IntN(5))
		s.kill()
	default:
		s.pause(time.Millisecond)
		s.kill()
	}
	writing.Wait()
	s.counts["calls"] += int(calls.Load())
	s.count(inWrite, slices.ContainsFunc(s.writers, func(w *killWriter) bool { return w.inFlight != nil }))
}

// killClosing kills the server in the snapshot that it takes when told to stop.
func (s *siege) killClosing() {
	mark, table := s.read(engine.LogDir, "MARK"), s.lastTable()
	succeed(s.T, s.server.Process.Signal(syscall.SIGTERM))
	// With nothing to save there may be no new table.
	for deadline := time.Now().Add(time.Second); s.lastTable() <= table && time.Now().Before(deadline); {
		time.Sleep(killPoll)
	}
	if s.oneIn(2) {
		s.pause(2 * time.Millisecond)
	}
	s.count(inSnapshot, s.kill() && s.lastTable() > table && bytes.Equal(mark, s.read(engine.LogDir, "MARK")))
}

func (s *siege) killIngesting() {
	staged := func() bool { return len(s.glob(engine.HistoryDir, "staging", "*")) > 0 }
	table := s.lastTable()
	s.await("a large import", func() bool { return staged() || s.lastTable() > table })
	s.pause(time.Millisecond << s.IntN(7))
	s.count(inIngestion, s.kill() && staged())
}

const killPoll = 100 * time.Microsecond

func (s *siege) await(what string, happened func() bool) {
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(killPoll) {
		if s.Failed() || time.Now().After(deadline) {
			s.server.end(s.T)
			s.Fatalf("gave up waiting for %s; the server printed:\n%s", what, &s.server.printed)
		}
	}
}

func (s *siege) pause(atMost time.Duration) { time.Sleep(time.Duration(s.Int64N(int64(atMost) + 1))) }

// read returns nothing for a file that is not there.
func (s *siege) read(path ...string) []byte {
	data, _ := os.ReadFile(filepath.Join(s.dir, filepath.Join(path...)))
	return data
}

func (s *siege) glob(pattern ...string) []string {
	paths, err := filepath.Glob(filepath.Join(s.dir, filepath.Join(pattern...)))
	succeed(s.T, err)
	return paths
}

// lastTable returns the path of the newest table. Their names sort by age.
func (s *siege) lastTable() string {
	return slices.Max(append(s.glob(engine.HistoryDir, "*.sst"), ""))
}
