package serve

import (
	"cmp"
	"context"
	"errors"
	"unsafe"

	"github.com/tidwall/redcon"

	"github.com/premise/premise"
)

// lookUp reads an id that is still in the input buffer. Get keeps no reference
// to it, and any error is encoded before the buffer is reused.
func (s *session) lookUp(id []byte) (premise.View, error) {
	return s.store.Get(unsafe.String(unsafe.SliceData(id), len(id)))
}

func (s *session) get(args [][]byte) { s.answerOne(s.lookUp(args[0])) }

func (s *session) answerOne(view premise.View, err error) {
	switch {
	case err == nil:
		s.Out = redcon.AppendBulkString(s.Out, view.Content)
	case errors.Is(err, premise.ErrNotFound):
		s.null()
	default:
		s.fail(err)
	}
}

func (s *session) mget(ids [][]byte) {
	found, err := s.lookUpTogether(ids)
	if err != nil {
		s.fail(err)
		return
	}
	s.answerMany(found)
}

// A lookup is what Get said of one id.
type lookup struct {
	view premise.View
	err  error
}

func (s *session) answerMany(found []lookup) {
	s.Out = redcon.AppendArray(s.Out, len(found))
	for _, one := range found {
		if one.err != nil {
			s.null()
		} else {
			s.Out = redcon.AppendBulkString(s.Out, one.view.Content)
		}
		s.Spill()
	}
}

const maxPasses = 100

// lookUpTogether reads the ids until two passes serve the same, so that the
// answer never shows half a cascade.
func (s *session) lookUpTogether(ids [][]byte) ([]lookup, error) {
	found := make([]lookup, len(ids))
	for pass := range maxPasses {
		changed := pass == 0
		for i, id := range ids {
			view, err := s.lookUp(id)
			if errors.Is(err, premise.ErrUnavailable) {
				return nil, err
			}
			changed = changed || view != found[i].view
			found[i] = lookup{view, err}
		}
		if !changed {
			return found, s.store.Err()
		}
	}
	return nil, refuse(premise.ErrBusy, "these records change faster than they can be read together; ask for fewer at a time")
}

func (s *session) call(args [][]byte) {
	op, err := Find(string(args[0]))
	if err != nil {
		s.fail(err)
		return
	}
	run := func(ctx context.Context) { s.reply(op.Call(ctx, s.store, optional(args, 1))) }
	if op == Feed.Operation {
		s.WhileConnected(s.server.contextFor(op), run)
	} else {
		run(s.server.contextFor(op))
	}
}

func optional(args [][]byte, i int) []byte {
	if i < len(args) {
		return args[i]
	}
	return nil
}

// maxQueued bounds how long one client's pipeline keeps other writers waiting.
const maxQueued = 1024

// queue holds a CALL back, if it is a write that can share an fsync with those
// that arrived with it. Anything else, errors too, takes the ordinary path.
func (s *session) queue(args [][]byte) bool {
	if len(args) != 2 || s.refusal != nil || s.transaction != nil {
		return false
	}
	op, ok := table[string(args[0])]
	if !ok || !op.pipelined {
		return false
	}
	call, err := op.bind(args[1])
	if err != nil {
		return false
	}
	if s.queued = append(s.queued, call); len(s.queued) == maxQueued {
		s.runQueued()
	}
	return true
}

// runQueued runs the writes that were held back, and answers once they are durable.
func (s *session) runQueued() {
	switch len(s.queued) {
	case 0:
		return
	case 1:
		s.reply(encodeReply(s.queued[0](s.server.writes, s.store, Stream{})))
	default:
		s.runPipeline()
	}
	clear(s.queued)
	s.queued = s.queued[:0]
}

func (s *session) runPipeline() {
	replies, errs := make([]any, len(s.queued)), make([]error, len(s.queued))
	failure := s.store.Pipeline(func(p *premise.Store) {
		for i, call := range s.queued {
			replies[i], errs[i] = call(s.server.writes, p, Stream{})
		}
	})
	for i, reply := range replies {
		s.reply(encodeReply(reply, cmp.Or(failure, errs[i])))
		s.Spill()
	}
}
