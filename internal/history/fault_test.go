package history

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pebble panics if a compaction is cancelled while it is next in line.
func TestGivingUpOnAWaitingCompaction(t *testing.T) {
	errDisk := errors.New("the disk is gone")
	for _, reason := range []error{context.Canceled, errDisk} {
		d, err := Open("history", Create, vfs.NewMem())
		if err != nil {
			t.Fatal(err)
		}
		free, turn := d.options.Experimental.CompactionScheduler.TrySchedule()
		if !free {
			t.Fatal("a compaction is running already")
		}
		ctx, cancel := context.WithCancel(t.Context())
		ended, meta := make(chan error), prefixed(key{spaceMeta})
		go func() { ended <- d.compact(ctx, d.pebble, []span{meta, meta}) }()
		for waiting := false; !waiting; time.Sleep(time.Millisecond) {
			waiting, _ = d.pebble.GetWaitingCompaction()
		}
		if errors.Is(reason, errDisk) {
			d.fault.raise(reason)
			err = <-ended
			turn.Done()
		} else {
			cancel()
			time.Sleep(20 * time.Millisecond) // Pebble would have heard of it by now
			turn.Done()
			err = <-ended
		}
		if cancel(); !errors.Is(err, reason) || d.Close() != nil {
			t.Errorf("got %v, want %v and a clean close", err, reason)
		}
	}
}
