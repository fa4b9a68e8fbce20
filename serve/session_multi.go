package serve

import (
	"bytes"

	"github.com/tidwall/redcon"

	"github.com/premise/premise"
)

// A transaction is what came between MULTI and EXEC. It runs only if it can be
// atomic: as one batch of writes, or as reads of one moment.
type transaction struct {
	writes []BatchOp
	reads  []queuedRead
	ids    [][]byte // of all the reads, in order
	size   int
	fault  error // the first, after which nothing is kept and nothing will run
}

// A queuedRead is a GET, or an MGET of count ids.
type queuedRead struct {
	many  bool
	count int
}

const withoutMulti = "send it in a pipeline without MULTI, which in redis-py is pipeline(transaction=False)"

func (s *session) multi([][]byte) {
	s.transaction = new(transaction)
	s.ok()
}

func (s *session) noTransaction([][]byte) {
	s.fail(invalid("", "no transaction is open; start one with MULTI"))
}

// transact takes a command that comes after MULTI.
func (s *session) transact(name string, args [][]byte) {
	t := s.transaction
	switch name {
	case "EXEC":
		s.transaction = nil
		s.exec(t)
	case "DISCARD":
		s.transaction = nil
		s.ok()
	case "QUIT":
		s.leave(nil)
	default:
		if t.fault == nil {
			t.fault = t.add(name, args)
		}
		if t.fault != nil {
			*t = transaction{fault: t.fault}
			s.fail(t.fault)
			return
		}
		s.Out = redcon.AppendString(s.Out, "QUEUED")
	}
}

// add copies its arguments, which lie in the input buffer.
func (t *transaction) add(name string, args [][]byte) error {
	for _, arg := range args {
		t.size += len(arg)
	}
	switch {
	case t.size > premise.MaxRequest:
		return TooLarge()
	case name != "GET" && name != "MGET" && name != "CALL":
		return invalid("", "only GET, MGET and CALL can be part of a transaction, so none of this one runs; %s", withoutMulti)
	case !commands[name].takes(args):
		return commands[name].misused()
	case name != "CALL":
		t.reads = append(t.reads, queuedRead{name == "MGET", len(args)})
		for _, id := range args {
			t.ids = append(t.ids, bytes.Clone(id))
		}
	default:
		op, err := Find(string(args[0]))
		if err != nil {
			return err
		}
		if !op.Batchable {
			return invalid("op", "%s cannot be part of a transaction, so none of it runs; %s", op.Name, withoutMulti)
		}
		t.writes = append(t.writes, BatchOp{op.Name, bytes.Clone(optional(args, 1))})
	}
	switch {
	case len(t.writes) > 0 && len(t.reads) > 0:
		return invalid("", "a transaction holds writes or reads, not both, so none of this one runs; %s", withoutMulti)
	case len(t.writes)+len(t.ids) > premise.MaxBatch:
		return refuse(premise.ErrTooLarge, "a transaction holds at most %d writes or ids, so none of this one runs; split it, or %s", premise.MaxBatch, withoutMulti)
	}
	return nil
}

func (s *session) exec(t *transaction) {
	switch {
	case s.refusal != nil:
		s.fail(s.refusal)
	case t.fault != nil:
		s.fail(t.fault)
	case len(t.writes) > 0:
		s.execWrites(t.writes)
	default:
		s.execReads(t)
	}
}

func (s *session) execWrites(writes []BatchOp) {
	reply, err := batch(s.server.writes, s.store, BatchRequest{Ops: writes})
	if err != nil {
		s.fail(err)
		return
	}
	s.Out = redcon.AppendArray(s.Out, len(reply.Results))
	for _, result := range reply.Results {
		s.Out = redcon.AppendBulk(s.Out, result)
		s.Spill()
	}
}

func (s *session) execReads(t *transaction) {
	found, err := s.lookUpTogether(t.ids)
	if err != nil {
		s.fail(err)
		return
	}
	s.Out = redcon.AppendArray(s.Out, len(t.reads))
	for _, read := range t.reads {
		if read.many {
			s.answerMany(found[:read.count])
		} else {
			s.answerOne(found[0].view, found[0].err)
			s.Spill()
		}
		found = found[read.count:]
	}
}
