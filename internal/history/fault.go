package history

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// fault keeps Pebble from printing or ending the host's process. Where Pebble
// would exit, fault lets it go on but refuses all its writes from then on, so
// that the files stay as a crash at that moment would have left them.
type fault struct {
	once   sync.Once
	cause  error
	raised chan struct{}
	// frozen refuses removals too, since the manifest on disk may name files that
	// Pebble takes for garbage. Otherwise they give a full disk its space back.
	frozen atomic.Bool
}

func (f *fault) raise(cause error) {
	f.once.Do(func() {
		f.cause = cause
		close(f.raised)
	})
}

func (f *fault) freeze(cause error) {
	f.raise(cause)
	f.frozen.Store(true)
}

func (f *fault) err() error {
	select {
	case <-f.raised:
		return f.cause
	default:
		return nil
	}
}

// MaybeError implements errorfs.Injector.
func (f *fault) MaybeError(op errorfs.Op) error {
	removal := op.Kind == errorfs.OpRemove || op.Kind == errorfs.OpRemoveAll
	if op.Kind.ReadOrWrite() == errorfs.OpIsRead || removal && !f.frozen.Load() {
		return nil
	}
	return f.err()
}

func (f *fault) String() string { return "refuse writes after a fault" }

func (f *fault) Infof(string, ...any)              {}
func (f *fault) Errorf(string, ...any)             {}
func (f *fault) Fatalf(format string, args ...any) { f.freeze(fmt.Errorf(format, args...)) }

// retryPause slows Pebble's endless retries of a flush or compaction.
const retryPause = 10 * time.Millisecond

func (f *fault) listener() *pebble.EventListener {
	return &pebble.EventListener{
		DataCorruption: func(info pebble.DataCorruptionInfo) { f.freeze(&DamageError{info.Path, info.Details}) },
		BackgroundError: func(err error) {
			if !errors.Is(err, pebble.ErrCancelledCompaction) {
				f.raise(err)
				time.Sleep(retryPause)
			}
		},
		// Pebble does not try again, and an erasure would wait for ever.
		TableDeleted: func(info pebble.TableDeleteInfo) {
			if info.Err != nil {
				f.raise(info.Err)
			}
		},
	}
}
