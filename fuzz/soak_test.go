package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/engine"
)

const (
	soakWorkers     = 940
	soakFollowers   = 20
	soakMisbehavers = 40
	soakClients     = soakWorkers + soakFollowers + soakMisbehavers
)

// The memory budget, in bytes.
const (
	perRecord      = 150 // beyond its id and content
	perCitation    = 12
	perDeadVersion = 16
	perTombstone   = 1152    // more for a record that was forgotten or erased
	perEffect      = 3 << 10 // with one premise, beyond its text
	perSession     = 1536
	perConnection  = 16 << 10
	// fixedHeap is for the search index and its cache, the buffers of streams and
	// stalled connections, and writes on their way to the history.
	fixedHeap = 32 << 20
	// pebbleMemory is its block cache and memtables. With cgo they are outside the
	// heap, where malloc wastes about as much as the collector would.
	pebbleMemory = 96 << 20
	// fixedResident is the program, stacks, and freed memory not yet returned.
	fixedResident = 96 << 20
)

// walCeiling is the log that calls for a snapshot, and a segment at each end.
const walCeiling = (16 + 2*4) << 20

// A soak is the real server under steady churn.
type soak struct {
	*testing.T
	*webServer
	length time.Duration
	began  time.Time
	stop   context.CancelFunc

	calls, connections, versions, erasures, effects, hungUp atomic.Int64
}

// TestSoak checks that nothing grows but what must. PREMISE_SOAK sets its length.
func TestSoak(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it relies on Linux's process metrics")
	}
	length, err := time.ParseDuration(cmp.Or(os.Getenv("PREMISE_SOAK"), "5s"))
	succeed(t, err)
	d := seededDice(t, "PREMISE_SOAK="+length.String())
	s := &soak{T: t, webServer: startWebServer(t, premiseCommand), length: length}
	s.fill()
	idle := s.sample()

	ctx, stop := context.WithTimeout(t.Context(), length)
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	s.began, s.stop = time.Now(), stop
	for n := range soakClients {
		c := &soakClient{soak: s, dice: diceOf(d.Uint64()), ctx: ctx, name: fmt.Sprint(n)}
		clients.Go(func() {
			for ctx.Err() == nil {
				switch {
				case n < soakWorkers:
					c.connected(c.work)
				case n < soakWorkers+soakFollowers:
					c.connected(c.follow)
				default:
					c.misbehave()
				}
			}
		})
	}
	s.watch(ctx, idle)
	clients.Wait()
	s.awaitIdle(idle)
	s.conn.verify(t)
	t.Logf("%d calls on %d connections; %d erasures, %d effects; the server hung up on %d stalled connections",
		s.calls.Load(), s.connections.Load(), s.erasures.Load(), s.effects.Load(), s.hungUp.Load())
}

func (s *soak) fill() {
	var file strings.Builder
	put := func(id string, cites ...string) {
		fmt.Fprintln(&file, shown(object{"id": id, "content": strings.Repeat("x", soakContent), "cites": cites}))
	}
	put(soakHub)
	for n := range soakWorkers {
		fact := fmt.Sprint(n)
		put(fact)
		put(fact+"a", fact, soakHub)
		put(fact+"b", fact, soakHub)
	}
	succeed(s.T, s.conn.importFile(s.Context(), strings.NewReader(file.String()), new(premise.ImportSummary)))
}

// erases is false for a third of the run, since an erasure also trims the log.
func (s *soak) erases() bool { return 6*time.Since(s.began)/s.length/2 != 1 }

// vitals are one look at the server.
type vitals struct {
	goroutines  int
	descriptors int // but for Pebble's tables, of which it keeps up to 1,000 open
	wal         int
	heap        int // no less than what the last collection left
	resident    int
	outside     int // the part of resident that Go's runtime does not hold
	budget      int // for the heap
	cpu         float64
}

func (s *soak) sample() vitals {
	metrics, stats := s.metrics(s.T), s.conn.stats(s.T)
	v := vitals{
		goroutines: int(metrics["go_goroutines"]), resident: int(metrics["process_resident_memory_bytes"]),
		heap: int(metrics["go_memstats_next_gc_bytes"] / (1 + metrics["go_gc_gogc_percent"]/100)), cpu: metrics["process_cpu_seconds_total"],
	}
	v.outside = v.resident - int(metrics["go_memstats_sys_bytes"]-metrics["go_memstats_heap_released_bytes"])
	for _, link := range s.glob(fmt.Sprint("/proc/", s.Process.Pid, "/fd/*")) {
		if target, err := os.Readlink(link); err == nil && !strings.Contains(target, ".sst") {
			v.descriptors++
		}
	}
	for _, path := range s.glob(filepath.Join(s.dir, engine.LogDir, "*")) {
		if file, err := os.Stat(path); err == nil {
			v.wal += int(file.Size())
		}
	}
	v.budget = fixedHeap + soakClients*perConnection + 4*soakWorkers*perCitation + stats.Records[premise.Valid]*soakContent +
		(stats.Records[premise.Deleted]+stats.Records[premise.Erased])*perTombstone +
		int(s.versions.Load())*perDeadVersion + int(s.effects.Load())*(perEffect+perSession)
	for _, count := range stats.Records {
		v.budget += count * (perRecord + soakID)
	}
	return v
}

func (s *soak) glob(pattern string) []string {
	paths, err := filepath.Glob(pattern)
	succeed(s.T, err)
	return paths
}

// watch holds the server to its ceilings, and logs each tenth of the run: the
// greatest of each figure, but the least heap, which has least in passing.
func (s *soak) watch(ctx context.Context, idle vitals) {
	const slack = 100 // for streams, and connections that are closing
	most := 0
	for period := 1; period <= 10 && !s.Failed(); period++ {
		worst := s.sample()
		for end := s.began.Add(s.length * time.Duration(period) / 10); time.Now().Before(end) && ctx.Err() == nil; {
			time.Sleep(min(2*time.Second, time.Until(end)))
			v := s.sample()
			v.goroutines, v.descriptors = max(v.goroutines, worst.goroutines), max(v.descriptors, worst.descriptors)
			v.wal, v.resident, v.heap = max(v.wal, worst.wal), max(v.resident, worst.resident), min(v.heap, worst.heap)
			worst = v
		}
		most = max(most, worst.descriptors-idle.descriptors)
		mib := func(bytes int) float64 { return float64(bytes) / (1 << 20) }
		s.Logf("%6s: %d goroutines, %d descriptors, log %.1f MiB, heap %.1f of %.1f MiB, resident %.0f MiB (%.0f outside Go), %d dead versions, %.0f s of CPU",
			time.Since(s.began).Round(time.Second), worst.goroutines, worst.descriptors, mib(worst.wal),
			mib(worst.heap), mib(worst.budget), mib(worst.resident), mib(worst.outside), s.versions.Load(), worst.cpu)
		s.atMost("resident bytes", worst.resident, 2*(worst.budget+pebbleMemory)+fixedResident) // the heap doubles between collections
		if !builtWithCgo(s.T) {
			worst.budget += pebbleMemory
		}
		s.atMost("goroutines", worst.goroutines, idle.goroutines+soakClients+slack)
		s.atMost("descriptors", worst.descriptors, idle.descriptors+soakClients+slack)
		s.atMost("bytes of log", worst.wal, walCeiling)
		s.atMost("bytes of heap", worst.heap, worst.budget)
	}
	if s.stop(); most < soakClients*99/100 {
		s.Errorf("the server never had more than %d connections", most)
	}
}

func (s *soak) atMost(what string, got, ceiling int) {
	if got > ceiling {
		s.Errorf("%d %s, where %d are allowed", got, what, ceiling)
	}
}

// awaitIdle waits for all that the clients caused to be gone with them.
func (s *soak) awaitIdle(idle vitals) {
	const slack = 2
	v := s.sample()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && max(v.goroutines-idle.goroutines, v.descriptors-idle.descriptors) > slack; v = s.sample() {
		time.Sleep(100 * time.Millisecond)
	}
	s.Logf("with no clients: %d goroutines and %d descriptors; at the start, %d and %d", v.goroutines, v.descriptors, idle.goroutines, idle.descriptors)
	s.atMost("goroutines with no clients", v.goroutines, idle.goroutines+slack)
	s.atMost("descriptors with no clients", v.descriptors, idle.descriptors+slack)
}
