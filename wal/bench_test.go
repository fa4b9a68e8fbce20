package wal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func openBench(b *testing.B, hook Hook) *Log {
	l, err := Open(b.TempDir(), true, 0, Options{Hook: hook}, ignore)
	check(b, err)
	b.Cleanup(func() { l.Close() })
	return l
}

// againstBareAppend alternates a record with a plain synced append of the same
// bytes, so that both meet the same disk.
func againstBareAppend(b *testing.B, parts [][]byte) {
	l := openBench(b, nil)
	bare, err := os.Create(filepath.Join(b.TempDir(), "bare"))
	check(b, err)
	defer bare.Close()
	whole := slices.Concat(parts...)
	var logged, plain time.Duration
	for b.Loop() {
		start := time.Now()
		err := l.Wait(l.Append(parts...))
		middle := time.Now()
		_, writeErr := bare.Write(whole)
		err = errors.Join(err, writeErr, bare.Sync())
		logged, plain = logged+middle.Sub(start), plain+time.Since(middle)
		check(b, err)
	}
	b.ReportMetric(float64(logged)/float64(b.N), "ns/op")
	b.ReportMetric(float64(logged)/float64(plain), "x-bare")
}

func BenchmarkOneWriter(b *testing.B) { againstBareAppend(b, [][]byte{make([]byte, 300)}) }

func BenchmarkRecordOf128MiB(b *testing.B) {
	againstBareAppend(b, slices.Repeat([][]byte{make([]byte, 8<<10)}, 16<<10))
}

func Benchmark64Writers(b *testing.B) { manyWriters(b, nil) }

func Benchmark64WritersOnASlowDisk(b *testing.B) {
	manyWriters(b, func(step Step) error {
		if step.Op == OpSync {
			time.Sleep(2 * time.Millisecond)
		}
		return nil
	})
}

func manyWriters(b *testing.B, hook Hook) {
	l, record := openBench(b, hook), make([]byte, 300)
	var store sync.Mutex
	var started atomic.Int64
	var writers sync.WaitGroup
	b.ResetTimer()
	for range 64 {
		writers.Go(func() {
			for started.Add(1) <= int64(b.N) {
				store.Lock()
				for start := time.Now(); time.Since(start) < 2*time.Microsecond; {
				}
				p := l.Append(record)
				store.Unlock()
				if err := l.Wait(p); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	writers.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "records/s")
	b.ReportMetric(float64(b.N)/float64(l.writer.active.next-1), "records/sync")
}
