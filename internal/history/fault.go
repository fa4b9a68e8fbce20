package history

import (
	"errors"
	"fmt"
	"sync"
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
}

func (f *fault) raise(cause error) {
	f.once.Do(func() {
		f.cause = cause
		close(f.raised)
	})
}

func (f *fault) err() error {
	select {
	case <-f.raised:
		return f.cause
	default:
		return nil
	}
}

// retryPause slows Pebble's endless retries of a flush or compaction.
const retryPause = 20 * time.Millisecond

// MaybeError implements errorfs.Injector.
func (f *fault) MaybeError(op errorfs.Op) error {
	err := f.err()
	if err == nil || op.Kind.ReadOrWrite() == errorfs.OpIsRead || op.Kind == errorfs.OpFileClose {
		return nil
	}
	if op.Kind == errorfs.OpCreate {
		time.Sleep(retryPause)
	}
	return err
}

func (f *fault) String() string { return "refuse writes after a fault" }

func (f *fault) Infof(string, ...any)              {}
func (f *fault) Errorf(string, ...any)             {}
func (f *fault) Fatalf(format string, args ...any) { f.raise(fmt.Errorf(format, args...)) }

func (f *fault) listener() *pebble.EventListener {
	return &pebble.EventListener{
		DataCorruption: func(info pebble.DataCorruptionInfo) { f.raise(&DamageError{info.Path, info.Details}) },
		BackgroundError: func(err error) {
			if !errors.Is(err, pebble.ErrCancelledCompaction) {
				f.raise(err)
			}
		},
	}
}
