package serve

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/wire"
)

// BatchRequest is the request of [Batch].
type BatchRequest struct {
	Ops wire.List[BatchOp] `json:"ops"`
	premise.BatchOptions
}

// BatchOp is one operation of a batch, with its request.
type BatchOp struct {
	Op   string         `json:"op"`
	Args jsontext.Value `json:"args"`
}

// BatchReply is the change that a whole batch made, and the reply of each of its operations.
type BatchReply struct {
	premise.Change
	Results []jsontext.Value `json:"results"`
}

// Batch runs several writes as one.
var Batch = define(Operation{
	Name: "batch",
	Description: "Run several writes as one: either all are stored, under one op_id, or none is. " +
		"Later ones may cite the records of earlier ones.",
	Writes: true, Invalidates: true, pipelined: true,
}, batch)

func batch(ctx context.Context, store *premise.Store, r BatchRequest) (BatchReply, error) {
	calls, err := bindAll(r.Ops) // beforehand, since other writers wait while a batch is open
	if err != nil {
		return BatchReply{}, err
	}
	replies := make([]any, len(calls))
	change, err := store.Batch(ctx, r.BatchOptions, func(tx *premise.Store) (err error) {
		for i, call := range calls {
			if replies[i], err = call(ctx, tx, Stream{}); err != nil {
				return inBatch(i, "args", err)
			}
		}
		return nil
	})
	if err != nil {
		return BatchReply{}, err
	}
	results := make([]jsontext.Value, len(replies))
	for i, reply := range replies {
		if results[i], err = encodeReply(reply, nil); err != nil {
			return BatchReply{}, err
		}
	}
	return BatchReply{change, results}, nil
}

func bindAll(ops []BatchOp) ([]boundCall, error) {
	if ops == nil {
		return nil, invalid("ops", `ops is required: a list such as [{"op": "put", "args": {"content": "..."}}]`)
	}
	calls := make([]boundCall, len(ops))
	for i, item := range ops {
		op, ok := table[item.Op]
		if !ok || !op.Batchable {
			batchable := names(func(op *Operation) bool { return op.Batchable })
			return nil, inBatch(i, "op", invalid("", "%.64q cannot be in a batch; use one of %s", item.Op, batchable))
		}
		var err error
		if calls[i], err = op.bind(item.Args); err != nil {
			return nil, inBatch(i, "args", err)
		}
	}
	return calls, nil
}

// inBatch says which operation of a batch an error belongs to.
func inBatch(index int, part string, err error) error {
	located := *AsError(err) // a copy: the store shares some errors between callers
	located.Message = fmt.Sprintf("ops[%d]: %s", index, located.Message)
	located.Field = strings.TrimSuffix(fmt.Sprintf("ops.%d.%s.%s", index, part, located.Field), ".")
	return &located
}
