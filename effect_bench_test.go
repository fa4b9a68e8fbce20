package premise_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/premise/premise"
)

// BenchmarkEffectBeginAndFinish takes turns with two synced appends, so that
// both meet the same disk.
func BenchmarkEffectBeginAndFinish(b *testing.B) {
	store, bare := must(premise.Open(b.TempDir(), nil)), must(os.Create(filepath.Join(b.TempDir(), "bare")))
	defer store.Close()
	defer bare.Close()
	w, record := newWorker(b, store, ""), make([]byte, 300)
	var logged, plain time.Duration
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		start := time.Now()
		begun := must(store.EffectBegin(b.Context(), w.intent(strconv.Itoa(i))))
		must(store.EffectFinish(b.Context(), begun.OpID, 1, premise.Outcome{State: premise.FullyCommitted, Receipt: "ok"}))
		middle := time.Now()
		for range 2 {
			if err := errors.Join(errorOf(bare.Write(record)), bare.Sync()); err != nil {
				b.Fatal(err)
			}
		}
		logged, plain = logged+middle.Sub(start), plain+time.Since(middle)
	}
	b.ReportMetric(float64(logged)/float64(b.N), "ns/op")
	b.ReportMetric(float64(logged)/float64(plain), "x-bare")
}
