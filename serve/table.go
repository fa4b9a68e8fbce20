package serve

import (
	"context"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/wire"
)

// Operation is one row of the table.
type Operation struct {
	Name        string
	Description string // written for someone who has read nothing else

	Writes      bool // it can change the store, so it is not safe to send twice
	Invalidates bool // it can make valid records invalid
	Batchable   bool // it may be part of a batch
	Privileged  bool // the store denies it to the agent profile
	Streams     bool // it reads or writes a [Stream]

	pipelined      bool              // it may share an fsync with its neighbours; implied by Batchable
	fields         map[string]string // descriptions of request fields, where the glossary's will not do
	request, reply reflect.Type
	bind           func(request []byte) (boundCall, error)
}

// Op is an [Operation] together with the Go types of its request and reply.
type Op[Request, Reply any] struct{ *Operation }

// Scoped is a request with the scope that any request may name.
type Scoped[Request any] struct {
	Scope   Scope   `json:"scope,omitzero"`
	Request Request `json:",embed"`
}

// Scope names whose records a request is about. In JSON it is never "" or null.
type Scope = wire.Scope

// Stream carries the bytes of an operation that has too many for one request or reply.
type Stream struct {
	In       io.Reader
	Out      io.Writer
	Progress func(premise.Progress) // may be nil
}

// A boundCall is an operation with its request already decoded.
type boundCall func(context.Context, *premise.Store, Stream) (reply any, err error)

var table = map[string]*Operation{}

// define adds an operation to the table.
func define[Request, Reply any](row Operation, run func(context.Context, *premise.Store, Request) (Reply, error)) Op[Request, Reply] {
	return register(&row, func(ctx context.Context, store *premise.Store, request Request, _ Stream) (Reply, error) {
		return run(ctx, store, request)
	})
}

// defineStream adds an operation that reads or writes a [Stream].
func defineStream[Request, Reply any](row Operation, run func(context.Context, *premise.Store, Request, Stream) (Reply, error)) Op[Request, Reply] {
	row.Streams = true
	return register(&row, run)
}

func register[Request, Reply any](row *Operation, run func(context.Context, *premise.Store, Request, Stream) (Reply, error)) Op[Request, Reply] {
	op := Op[Request, Reply]{row}
	row.pipelined = row.pipelined || row.Batchable
	row.request, row.reply = reflect.TypeFor[Request](), reflect.TypeFor[Reply]()
	row.bind = func(data []byte) (boundCall, error) {
		scoped, err := op.Decode(data)
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context, store *premise.Store, stream Stream) (any, error) {
			if scoped.Scope != "" {
				store = store.Scope(string(scoped.Scope))
			}
			return run(ctx, store, scoped.Request, stream)
		}, nil
	}
	table[row.Name] = row
	return op
}

// Operations returns the table, ordered by name.
func Operations() []*Operation {
	return slices.SortedFunc(maps.Values(table), func(a, b *Operation) int { return strings.Compare(a.Name, b.Name) })
}

// Find returns the operation of that name, or an error that lists the names.
func Find(name string) (*Operation, error) {
	if op, ok := table[name]; ok {
		return op, nil
	}
	return nil, invalid("op", "unknown operation %.64q; the operations are %s", name, names(func(*Operation) bool { return true }))
}

func names(keep func(*Operation) bool) string {
	var kept []string
	for _, op := range Operations() {
		if keep(op) {
			kept = append(kept, op.Name)
		}
	}
	return strings.Join(kept, ", ")
}

// Decode reads a request strictly. No bytes at all stand for an empty request.
func (op Op[Request, Reply]) Decode(request []byte) (Scoped[Request], error) {
	var scoped Scoped[Request]
	if err := CheckSize(request); err != nil || len(request) == 0 {
		return scoped, err
	}
	if err := wire.Unmarshal(request, &scoped); err != nil {
		return scoped, AsError(err)
	}
	return scoped, nil
}

// Bind decodes a JSON request, and returns a function that runs it and gives
// the reply as a Go value.
func (op *Operation) Bind(request []byte) (func(context.Context, *premise.Store, Stream) (any, error), error) {
	return op.bind(request)
}

// Call runs the operation on a JSON request and returns its JSON reply. Any
// error is a [*premise.Error].
func (op *Operation) Call(ctx context.Context, store *premise.Store, request []byte) ([]byte, error) {
	if op.Streams {
		return nil, invalid("op", "%s streams its bytes: run \"premise %[1]s\", or use STREAM on the socket", op.Name)
	}
	return op.Stream(ctx, store, request, Stream{})
}

// Stream is [Operation.Call] for an operation that reads or writes a stream.
func (op *Operation) Stream(ctx context.Context, store *premise.Store, request []byte, stream Stream) ([]byte, error) {
	call, err := op.bind(request)
	if err != nil {
		return nil, err
	}
	if op.Streams && stream.In == nil {
		stream.In = strings.NewReader("")
	}
	return encodeReply(call(ctx, store, stream))
}

func encodeReply(reply any, err error) ([]byte, error) {
	if err != nil {
		return nil, AsError(err)
	}
	data, err := json.Marshal(reply, replyOptions)
	if err != nil {
		return nil, AsError(err)
	}
	return data, nil
}
