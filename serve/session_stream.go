package serve

import (
	"bytes"
	"context"
	"io"

	"github.com/tidwall/redcon"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/socket"
)

// A runningStream is a streaming operation, in a goroutine of its own. The
// client takes its events one at a time, each as the reply to a command, so any
// Redis client can stream and neither side buffers more than a chunk.
type runningStream struct {
	ctx      context.Context
	cancel   context.CancelFunc
	events   chan streamEvent
	input    chan []byte
	progress chan premise.Progress // only the latest: an operation may report while it holds the store

	done  chan struct{}
	reply []byte
	err   error

	asked bool // the session's: the last event was a request for input

	unread []byte // the operation's
	ended  bool
}

type streamEvent struct {
	kind    string
	payload []byte
}

func (s *session) startStream(args [][]byte) {
	s.endStream()
	op, err := Find(string(args[0]))
	if err != nil {
		s.fail(err)
		return
	}
	r := &runningStream{
		events: make(chan streamEvent), input: make(chan []byte, 1), progress: make(chan premise.Progress, 1), done: make(chan struct{}),
	}
	r.ctx, r.cancel = context.WithCancel(s.server.contextFor(op))
	store, request := s.store, bytes.Clone(optional(args, 1))
	go func() {
		defer close(r.done)
		r.reply, r.err = op.Stream(r.ctx, store, request, Stream{In: r, Out: r, Progress: r.report})
	}()
	s.stream = r
	s.nextEvent()
}

func (s *session) continueStream(args [][]byte) {
	switch chunk := optional(args, 0); {
	case s.stream == nil:
		s.fail(invalid("", "NEXT must follow STREAM"))
	case s.stream.asked:
		s.stream.input <- bytes.Clone(chunk)
		s.nextEvent()
	case len(chunk) > 0:
		s.endStream()
		s.fail(invalid("", "NEXT may carry bytes only after an %q event; the stream was cancelled", socket.EventInput))
	default:
		s.nextEvent()
	}
}

func (s *session) nextEvent() {
	r, event, err := s.stream, streamEvent{}, error(nil)
	select {
	case event = <-r.events:
	case progress := <-r.progress:
		event.kind = socket.EventProgress
		event.payload, err = encodeReply(progress, nil)
	case <-r.done:
		event, err = streamEvent{socket.EventDone, r.reply}, r.err
	}
	r.asked = event.kind == socket.EventInput
	if err != nil || event.kind == socket.EventDone {
		s.endStream()
	}
	if err != nil {
		s.fail(err)
		return
	}
	s.Out = redcon.AppendBulk(redcon.AppendBulkString(redcon.AppendArray(s.Out, 2), event.kind), event.payload)
}

// endStream cancels the operation if it is still running. Its input then fails
// and does not just end, so half a file is never imported.
func (s *session) endStream() {
	if s.stream != nil {
		s.stream.cancel()
		<-s.stream.done
		s.stream = nil
	}
}

func (r *runningStream) emit(kind string, payload []byte) error {
	select {
	case r.events <- streamEvent{kind, payload}:
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}

func (r *runningStream) Read(into []byte) (int, error) {
	if len(r.unread) == 0 && !r.ended {
		if err := r.emit(socket.EventInput, nil); err != nil {
			return 0, err
		}
		select {
		case r.unread = <-r.input:
			r.ended = len(r.unread) == 0
		case <-r.ctx.Done():
			return 0, r.ctx.Err()
		}
	}
	if r.ended {
		return 0, io.EOF
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *runningStream) Write(data []byte) (int, error) {
	if err := r.emit(socket.EventOutput, bytes.Clone(data)); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (r *runningStream) report(progress premise.Progress) {
	for {
		select {
		case r.progress <- progress:
			return
		default:
		}
		select {
		case <-r.progress:
		default:
		}
	}
}
