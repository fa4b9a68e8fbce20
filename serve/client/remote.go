package client

import (
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/socket"
	"github.com/premise/premise/serve"
)

const chunkSize = 256 << 10

// A remote is one connection to a server, used by one call at a time.
type remote struct {
	*socket.Conn
	principal string
	broken    bool
	streamed  bool // the last call got far enough to use up its stream
}

// identify steps the connection down. Its reply also shows that a server has
// accepted the connection, and so will answer whatever it receives on it.
func identify(ctx context.Context, conn *socket.Conn, id serve.Identity) (*remote, error) {
	words := [][]byte{[]byte("AS")}
	for field, value := range map[string]string{"PROFILE": id.Profile, "SCOPE": id.Scope, "PRINCIPAL": id.Principal} {
		if value != "" {
			words = append(words, []byte(field), []byte(value))
		}
	}
	if _, err := conn.Do(ctx, words...); err != nil {
		conn.Close()
		return nil, err
	}
	return &remote{Conn: conn, principal: id.Principal}, nil
}

func (r *remote) call(ctx context.Context, op string, request []byte, stream *serve.Stream) ([]byte, error) {
	r.streamed = false
	if stream != nil {
		return r.stream(ctx, op, request, *stream)
	}
	reply, err := r.do(ctx, []byte("CALL"), []byte(op), request)
	if err != nil {
		return nil, err
	}
	return reply[0], nil
}

func (r *remote) do(ctx context.Context, words ...[]byte) ([][]byte, error) {
	reply, err := r.Do(ctx, words...)
	_, r.broken = errors.AsType[*socket.LostError](err)
	return reply, err
}

func (r *remote) stream(ctx context.Context, op string, request []byte, stream serve.Stream) ([]byte, error) {
	buffer := make([]byte, chunkSize)
	event, err := r.do(ctx, []byte("STREAM"), []byte(op), request)
	for err == nil {
		r.streamed = true
		kind, payload, chunk := string(event[0]), event[len(event)-1], buffer[:0]
		switch {
		case kind == socket.EventDone:
			return payload, nil
		case kind == socket.EventInput && stream.In != nil:
			chunk, err = readChunk(stream.In, buffer)
		case kind == socket.EventOutput && stream.Out != nil:
			_, err = stream.Out.Write(payload)
		case kind == socket.EventProgress && stream.Progress != nil:
			var progress premise.Progress
			if err = json.Unmarshal(payload, &progress); err == nil {
				stream.Progress(progress)
			}
		}
		if err != nil {
			r.broken = true // closing the connection cancels the operation
			break
		}
		event, err = r.do(ctx, []byte("NEXT"), chunk)
	}
	return nil, err
}

// readChunk returns no bytes at the end of the input.
func readChunk(in io.Reader, buffer []byte) ([]byte, error) {
	for {
		n, err := in.Read(buffer)
		if err == io.EOF {
			return buffer[:n], nil
		}
		if n > 0 || err != nil {
			return buffer[:n], err
		}
	}
}
