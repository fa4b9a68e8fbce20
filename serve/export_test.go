package serve

import (
	"context"
	"io"

	"github.com/premise/premise"
)

// Waiting receives once for each call of test_wait that has begun.
var Waiting = make(chan struct{}, 16)

var _ = define(Operation{Name: "test_wait", Description: "Block until cancelled."},
	func(ctx context.Context, _ *premise.Store, _ struct{}) (struct{}, error) {
		Waiting <- struct{}{}
		<-ctx.Done()
		return struct{}{}, ctx.Err()
	})

var Copy = defineStream(Operation{Name: "test_copy", Description: "Copy the input to the output."},
	func(_ context.Context, _ *premise.Store, _ struct{}, stream Stream) (reply struct{ Bytes int64 }, err error) {
		reply.Bytes, err = io.Copy(stream.Out, stream.In)
		return reply, err
	})

func (s *Server) SetMaxConnections(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxConns = n
}

// Idle reports whether every session has ended.
func (s *Server) Idle() bool { return s.idleFor() > 0 }
