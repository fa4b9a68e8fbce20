package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/wire"
)

const (
	maxLine  = premise.MaxRequest + 64<<10 // a request and its envelope
	maxCalls = 128                         // in progress; further ones wait in the pipe
)

// Stdio returns a transport of one JSON-RPC message a line. It differs from the
// SDK's in that calls received before the input ends are still run and answered,
// a bad or overlong line costs an error and not the connection, and the calls
// in progress are bounded. It closes neither in nor out.
func Stdio(in io.Reader, out io.Writer) sdk.Transport {
	return &stdio{
		in: bufio.NewReaderSize(in, 64<<10), out: out, pending: map[jsonrpc.ID]*batch{},
		incoming: make(chan jsonrpc.Message), slots: make(chan struct{}, maxCalls), closed: make(chan struct{}),
	}
}

type stdio struct {
	in       *bufio.Reader
	incoming chan jsonrpc.Message
	readErr  error         // why incoming was closed
	slots    chan struct{} // one for each pending call
	closed   chan struct{}
	closing  sync.Once

	mu      sync.Mutex
	out     io.Writer
	pending map[jsonrpc.ID]*batch // unanswered calls; nil for one that came alone
}

// A batch collects the answers to an array of messages, which protocol 2025-03-26 allows.
type batch struct {
	answers [][]byte
	waiting int
}

func (s *stdio) Connect(context.Context) (sdk.Connection, error) {
	go s.receive()
	return s, nil
}

func (s *stdio) SessionID() string { return "" }

func (s *stdio) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return nil
}

func (s *stdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-s.incoming:
		if !ok {
			return nil, s.readErr
		}
		return message, nil
	case <-s.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *stdio) receive() {
	defer close(s.incoming)
	for s.readErr == nil {
		line, err := s.readLine()
		s.readErr = cmp.Or(s.accept(line), err)
	}
	for range maxCalls { // the SDK cancels whatever is in progress when it learns of the end
		if !send(s.slots, struct{}{}, s.closed) {
			return
		}
	}
}

// readLine keeps only the start of a line that is longer than maxLine.
func (s *stdio) readLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = s.in.ReadSlice('\n'); len(line) <= maxLine {
			line = append(line, part...)
		}
	}
	return line, err
}

func (s *stdio) accept(line []byte) error {
	if len(line) > maxLine {
		return s.answer(nil, rejection(line, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a message may be at most %d MiB", premise.MaxRequest>>20)))
	}
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(wire.BOM))); len(line) == 0 {
		return nil
	}
	if line[0] != '[' {
		return s.deliver(nil, line)
	}
	var messages wire.List[jsontext.Value]
	if err := json.Unmarshal(line, &messages, lenient); errors.Is(err, wire.ErrTooManyItems) {
		return s.answer(nil, rejection(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a batch may have at most %d messages", wire.MaxItems)))
	} else if err != nil || len(messages) == 0 {
		return s.deliver(nil, line)
	}
	b := &batch{waiting: len(messages)}
	for _, message := range messages {
		if err := s.deliver(b, message); err != nil {
			return err
		}
	}
	return nil
}

// deliver hands one message to the SDK, or rejects it.
func (s *stdio) deliver(b *batch, data []byte) error {
	message, err := decodeMessage(data)
	if err != nil {
		code := int64(jsonrpc.CodeInvalidRequest)
		if !jsontext.Value(data).IsValid(lenient) {
			code = jsonrpc.CodeParseError
		}
		return s.answer(b, rejection(data, code, "expected one JSON-RPC 2.0 message on each line"))
	}
	// A subscription lasts as long as the connection, so it cannot be waited for.
	if call, ok := message.(*jsonrpc.Request); !ok || !call.IsCall() || call.Method == "subscriptions/listen" {
		err = s.answer(b, nil)
	} else if !send(s.slots, struct{}{}, s.closed) {
		return io.EOF
	} else if !s.expect(call.ID, b) {
		<-s.slots
		return s.answer(b, rejection(nil, jsonrpc.CodeInvalidRequest, "a call with this id is still in progress"))
	}
	if !send(s.incoming, message, s.closed) {
		return io.EOF
	}
	return err
}

func (s *stdio) expect(id jsonrpc.ID, b *batch) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, taken := s.pending[id]
	if !taken {
		s.pending[id] = b
	}
	return !taken
}

func (s *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := encodeMessage(message)
	if err != nil {
		return err
	}
	var b *batch
	if response, ok := message.(*jsonrpc.Response); ok {
		s.mu.Lock()
		b, ok = s.pending[response.ID]
		delete(s.pending, response.ID)
		s.mu.Unlock()
		if ok {
			defer func() { <-s.slots }()
		}
	}
	return s.answer(b, data)
}

// answer writes a message, or holds it until its batch is complete. It takes nil for a message that needs no answer.
func (s *stdio) answer(b *batch, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b != nil {
		if data != nil {
			b.answers = append(b.answers, data)
		}
		if b.waiting--; b.waiting > 0 || b.answers == nil {
			return nil
		}
		data = fmt.Appendf(nil, "[%s]", bytes.Join(b.answers, []byte(",")))
	}
	if data == nil {
		return nil
	}
	_, err := s.out.Write(append(data, '\n'))
	return err
}

func send[T any](to chan<- T, value T, closed <-chan struct{}) bool {
	select {
	case to <- value:
		return true
	case <-closed:
		return false
	}
}
