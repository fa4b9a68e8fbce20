package fuzz

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/premise/premise"
)

// history is one random run of a store beside the model.
type history struct {
	*testing.T
	dice
	store  *premise.Store
	opts   premise.Options
	clock  atomic.Int64
	model  *model
	caller modelCaller
	trace  []string
	past   []modelMoment

	// What the store calls the model's versions and calls.
	refs  map[int]string
	opIDs map[int]string

	minted int
	puts   []modelRequest
}

func TestStoreMatchesModel(t *testing.T) {
	const steps = 120
	seen := map[string]int{}
	eachHistory(t, 16, func(t *testing.T, d dice, placement premise.Placement) {
		h := newHistory(t, d, placement)
		for range steps {
			h.tick()
			seen[h.change()]++
			if h.oneIn(40) {
				h.reopen()
			}
			h.compare()
			if h.remember(); h.oneIn(4) {
				h.comparePast()
			}
		}
		if v, err := h.store.Verify(t.Context(), premise.VerifyOptions{}); err != nil || !v.OK {
			t.Fatalf("verify: %v %q", err, v.Problems)
		}
	})
	t.Log(seen)
}

func newHistory(t *testing.T, d dice, placement premise.Placement) *history {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	h := &history{
		T: t, dice: d, refs: map[int]string{}, opIDs: map[int]string{},
		model: &model{now: start, records: map[string]modelRecord{}, holders: map[modelSubject]string{}},
	}
	h.clock.Store(start.UnixNano())
	h.opts = premise.Options{Placement: placement, Clock: func() time.Time { return time.Unix(0, h.clock.Load()) }}
	h.open(t.TempDir())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("in placement %s, after:\n%s", placement, strings.Join(h.trace, "\n"))
		}
		h.check(h.store.Close())
	})
	policy := fmt.Appendf(nil, "bulk_threshold = %d\nbulk_per_hour = %d", modelBulkThreshold, modelBulksPerHour)
	_, err := h.store.PolicySet(t.Context(), policy, premise.PolicyOptions{})
	h.check(err)
	return h
}

func (h *history) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *history) note(format string, args ...any) {
	h.trace = append(h.trace, h.model.now.Format("15:04:05 ")+fmt.Sprintf(format, args...))
}

func (h *history) open(dir string) {
	store, err := premise.Open(dir, &h.opts)
	h.check(err)
	h.store = store
}

// reopen restarts the store, cleanly or from what a crash would have left. The
// clock may be set back meanwhile, which must bring nothing back to life.
func (h *history) reopen() {
	dir, crash, setBack := h.store.Dir(), h.oneIn(2), rarely(h.dice, 2, time.Hour)
	h.note("reopen; crash %t, clock set back %s", crash, setBack)
	h.compare()
	if crash {
		dir = copyOfOpenStore(h.T, dir)
	}
	h.check(h.store.Close())
	h.clock.Add(-int64(setBack))
	h.open(dir)
}

// copyOfOpenStore copies a directory as it was at one moment, by trying until
// no file changes meanwhile.
func copyOfOpenStore(t *testing.T, dir string) string {
	listing := func() (files []string) {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Stat(filepath.Join(dir, path)); err == nil {
				files = append(files, fmt.Sprint(path, info.Size(), info.ModTime()))
			}
			return nil
		})
		return files
	}
	var err error
	for range 100 {
		before, copied := listing(), t.TempDir()
		if err = os.CopyFS(copied, os.DirFS(dir)); err == nil && slices.Equal(before, listing()) {
			return copied
		}
	}
	t.Fatal("the store's files never came to rest:", err)
	return ""
}

func (h *history) tick() {
	h.model.advance(h.model.now.Add(time.Second + rarely(h.dice, 30, 10*time.Second, time.Hour)))
	h.clock.Store(h.model.now.UnixNano())
	if h.oneIn(2) { // before anything has made the store log its expiries
		h.compareGets(h.drawCaller())
	}
}

func (h *history) handle(c modelCaller) *premise.Store {
	if c.scope == "" {
		return h.store.As(c.profile)
	}
	return h.store.As(c.profile).Scope(c.scope)
}

// change makes one random change in both, and returns its name and how it ended.
func (h *history) change() string {
	h.caller = h.drawCaller()
	next, flags := h.model.clone(), modelFlags{confirm: !h.oneIn(4), dryRun: h.oneIn(12)}
	next.call, next.tally = next.call+1, modelTally{}
	mv := h.drawMove(next.clone())
	got, err := mv.store(h.handle(h.caller), flags)
	h.note("%v %+v %s %s => %+v %v", h.caller, flags, mv.name, mv.args, got, err)

	want, f := mv.settled(next, h.caller, got)
	if f == nil && !flags.dryRun {
		f = next.guardBulk(h.caller, flags.confirm)
	}
	if err != nil || f != nil {
		if err == nil || !slices.Contains(f, premise.AsError(err).Code) {
			h.Fatalf("%s: got %v, want the faults %v", mv.name, err, f)
		}
		refusal := premise.AsError(err)
		if count := next.tally.invalidated + next.tally.collateral; refusal.Code == premise.ErrBulkRevocation && refusal.Count != count {
			h.Fatalf("%s: refused for %d records, want %d", mv.name, refusal.Count, count)
		}
		return mv.name + " " + string(refusal.Code)
	}
	changed := next.tally.changes > 0 && !flags.dryRun
	if want.opID = got.opID; !reflect.DeepEqual(got, want) || changed != (got.opID != "") {
		h.Fatalf("%s: got %+v, want %+v, changed %t", mv.name, got, want, changed)
	}
	if changed {
		h.model, h.opIDs[next.call] = next, got.opID
	}
	return mv.name
}
