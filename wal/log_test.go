package wal

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

func TestRecordsOfEverySizeRoundTrip(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	l, err := Open(dir, true, 0, Options{SegmentSize: smallSegment, Hook: noSync}, ignore)
	check(t, err)
	var want [][]byte
	for size := range 2*smallSegment + 10 {
		record := make([]byte, size)
		for i := range record {
			record[i] = byte(random.Uint32())
		}
		want = append(want, record)
		split := random.IntN(size + 1)
		if p := l.Append(record[:split], nil, record[split:]); random.IntN(4) == 0 {
			check(t, l.Wait(p))
		}
	}
	check(t, l.Close())
	var got [][]byte
	check(t, scanDir(dir, 0, func(_ Position, record []byte) error { got = append(got, record); return nil }))
	if !slices.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("the %d records read differ from the %d written", len(got), len(want))
	}
	for name, data := range readImage(t, dir) {
		if len(data) > smallSegment {
			t.Errorf("%s has %d bytes", name, len(data))
		}
	}
}

func TestWaitersShareOneSync(t *testing.T) {
	var syncs atomic.Int64
	l, err := Open(t.TempDir(), true, 0, Options{Hook: func(step Step) error {
		if step.Op == OpSync {
			syncs.Add(1)
		}
		return nil
	}}, ignore)
	check(t, err)
	defer l.Close()
	check(t, l.Wait(l.Append([]byte("the first write also syncs the padding"))))
	syncs.Store(0)
	for range 64 {
		l.Append([]byte("record"))
	}
	var waiters sync.WaitGroup
	for p := range Position(64) {
		waiters.Go(func() {
			if err := l.Wait(p + 2); err != nil || l.Durable() < p+2 {
				t.Errorf("Wait(%d) gave %v with %d durable", p+2, err, l.Durable())
			}
		})
	}
	waiters.Wait()
	if syncs.Load() != 1 {
		t.Errorf("%d syncs, want 1", syncs.Load())
	}
}

func TestWritersGoOnThroughPurges(t *testing.T) {
	const writers, each = 16, 40
	dir := t.TempDir()
	l := openSmall(t, dir, 0)
	var order sync.Mutex
	var next, purged Position
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for range each {
				order.Lock()
				next++
				p := l.Append(recordAt(next))
				order.Unlock()
				if err := l.Wait(p); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for round := 0; purged < writers*each/2; round++ {
		cut, err := l.Cut()
		check(t, err)
		purged = max(purged, cut-min(cut, Position(round%3)))
		check(t, l.Trim(purged/2))
		check(t, l.Purge(purged))
	}
	group.Wait()
	check(t, l.Close())
	if got := openSmall(t, dir, purged).Durable(); got != writers*each {
		t.Errorf("the log ends at %d, want %d", got, writers*each)
	}
}

func TestScanBesideAWriter(t *testing.T) {
	const records = 5000
	dir := t.TempDir()
	l, err := Open(dir, true, 0, Options{SegmentSize: 256 << 10, Hook: noSync}, ignore)
	check(t, err)
	defer l.Close()
	go func() {
		for p := Position(1); p <= records && l.Wait(l.Append(recordAt(p))) == nil; p++ {
		}
	}()
	for durable := Position(0); durable < records; {
		check(t, l.Err())
		durable = l.Durable()
		var last Position
		if err := scanDir(dir, 0, inOrder(&last)); err != nil || last < durable {
			t.Fatalf("scanned through %d of %d durable records: %v", last, durable, err)
		}
	}
}

func TestPurgeLeavesNoByte(t *testing.T) {
	const last = 17
	for through := range Position(last + 1) {
		dir := t.TempDir()
		l := openSmall(t, dir, 0)
		for p := range Position(last) {
			l.Append(recordAt(p + 1))
		}
		check(t, l.Close())
		img := readImage(t, dir)
		img[img.segment(-1)] = append(img[img.segment(-1)], "torn secret"...)
		dir = img.write(t)
		l = openSmall(t, dir, 0)
		check(t, l.Purge(through))

		img = readImage(t, dir)
		for p := Position(1); p <= last; p++ {
			if img.holds(stamp(p)) != (p > through) {
				t.Errorf("after Purge(%d), record %d on disk: %v", through, p, p <= through)
			}
		}
		if img.holds([]byte("torn secret")) {
			t.Errorf("Purge(%d) kept the set-aside tail", through)
		}
		if got := openSmall(t, img.write(t), through).Durable(); got != last {
			t.Errorf("after Purge(%d) the log ends at %d", through, got)
		}
	}
}

func TestTrimUnlinksOnlyCoveredSegments(t *testing.T) {
	dir := t.TempDir()
	l := openSmall(t, dir, 0)
	for through := Position(1); through < 25; through++ {
		fill(t, l, through+2)
		check(t, l.Trim(through))
		last := through
		check(t, scanDir(dir, through, inOrder(&last)))
		if last != through+2 {
			t.Fatalf("after Trim(%d) the log ends at %d", through, last)
		}
	}
	if readImage(t, dir).holds(stamp(20)) {
		t.Error("a trimmed segment is still there")
	}
}

func TestMisuseIsAnError(t *testing.T) {
	l := openSmall(t, t.TempDir(), 0)
	fill(t, l, 2)
	if l.Wait(3) == nil || l.Trim(3) == nil || l.Purge(3) == nil {
		t.Error("a position that was never appended was accepted")
	}
	check(t, l.Err())
	check(t, l.Close())
	check(t, l.Close())
	check(t, l.Wait(2))
	_, cutErr := l.Cut()
	for _, err := range []error{cutErr, l.Wait(l.Append(nil)), l.Trim(1), l.Purge(1), l.Err()} {
		if !errors.Is(err, ErrClosed) {
			t.Errorf("got %v, want ErrClosed", err)
		}
	}
}
