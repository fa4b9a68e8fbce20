package resp

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"
)

const probeEvery = time.Second

// WhileConnected sends the replies so far, and runs a command that may wait for
// long. Its context ends if the client leaves, which would otherwise hold a
// connection until the wait was over.
func (c *Conn) WhileConnected(ctx context.Context, wait func(context.Context)) {
	_ = c.Flush() // a failure is reported by Fill
	ctx, cancel := context.WithCancel(ctx)
	var probing sync.WaitGroup
	defer probing.Wait()
	defer cancel()
	probing.Go(func() {
		defer cancel()
		for probes := time.Tick(probeEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-probes:
			}
			if c.clientLeft() {
				return
			}
		}
	})
	wait(ctx)
}

// clientLeft writes nothing, which fails only on a closed connection. The end
// of the input would not tell: a client may close its half and still read.
func (c *Conn) clientLeft() bool {
	_ = c.conn.SetWriteDeadline(time.Now().Add(stallAfter))
	_, err := c.conn.Write(nil)
	return err != nil && !errors.Is(err, os.ErrDeadlineExceeded)
}
