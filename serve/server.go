package serve

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/resp"
	"github.com/premise/premise/internal/socket"
)

const (
	maxConnections = 4096
	maxCommand     = premise.MaxRequest + 1<<10 // a request and its framing
	maxHeld        = 16 * premise.MaxRequest    // by all connections together

	// shutdownGrace is how long writes in progress get to finish, and clients to take their replies.
	shutdownGrace = 3 * time.Second
)

// Server serves a store on its socket.
type Server struct {
	store    *premise.Store
	listener *socket.Listener
	limits   resp.Limits
	handover chan struct{} // a foreground server asks for the store; nil unless this is a background one

	// Shutdown cancels reads at once, since one may be waiting for an event, and writes after the grace.
	reads, writes             context.Context
	cancelReads, cancelWrites context.CancelFunc
	accepting, sessions       sync.WaitGroup
	close                     func() error

	mu       sync.Mutex
	conns    map[*net.UnixConn]struct{}
	maxConns int
	lastLeft time.Time
}

// Attach serves store on premise.sock in its directory, so that the premise
// command and any Redis client can use it while this program runs. Connections
// start with the handle's profile and scope. Close the server before the store.
func Attach(store *premise.Store) (*Server, error) { return attach(store, false) }

func attach(store *premise.Store, background bool) (*Server, error) {
	if err := store.Err(); err != nil {
		return nil, err
	}
	listener, err := socket.Listen(store.Dir())
	if err != nil {
		return nil, premise.AsError(err)
	}
	s := &Server{
		store: store, listener: listener, limits: resp.Limits{Command: maxCommand, Shared: maxHeld},
		conns: map[*net.UnixConn]struct{}{}, maxConns: maxConnections, lastLeft: time.Now(),
	}
	if background {
		s.handover = make(chan struct{}, 1)
	}
	s.reads, s.cancelReads = context.WithCancel(context.Background())
	s.writes, s.cancelWrites = context.WithCancel(context.Background())
	s.close = sync.OnceValue(s.shutDown)
	s.accepting.Go(s.accept)
	return s, nil
}

// Path returns the socket's path.
func (s *Server) Path() string { return s.listener.Path }

// Close removes the socket, answers the commands that have arrived, cancels
// any that wait, and disconnects every client. It leaves the store open.
func (s *Server) Close() error { return s.close() }

func (s *Server) accept() {
	for {
		conn, err := s.listener.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of file descriptors, until a client leaves
			time.Sleep(10 * time.Millisecond)
		case s.admit(conn):
			s.sessions.Go(func() {
				defer s.dismiss(conn)
				s.newSession(conn).serve()
			})
		default:
			// This cannot block: nothing has been written to the connection yet.
			_, _ = conn.Write(appendError(nil, refuse(premise.ErrBusy, "the server has too many connections; close some, or use a pool")))
			conn.Close()
		}
	}
}

func (s *Server) admit(conn *net.UnixConn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.conns) >= s.maxConns {
		return false
	}
	s.conns[conn] = struct{}{}
	return true
}

func (s *Server) dismiss(conn *net.UnixConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, conn)
	s.lastLeft = time.Now()
}

// idleFor returns how long the server has had no client.
func (s *Server) idleFor() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.conns) > 0 {
		return 0
	}
	return time.Since(s.lastLeft)
}

func (s *Server) shutDown() error {
	err := s.listener.Close()
	s.accepting.Wait()
	// On Linux what has arrived can still be read after this, and a client's next
	// write fails. So each command is either answered or known not to have run.
	s.eachConn((*net.UnixConn).CloseRead)
	s.cancelReads()
	defer s.cancelWrites()
	defer time.AfterFunc(shutdownGrace, func() {
		s.cancelWrites()
		s.eachConn((*net.UnixConn).Close)
	}).Stop()
	s.sessions.Wait()
	return err
}

func (s *Server) eachConn(do func(*net.UnixConn) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.conns {
		_ = do(conn) // it fails only if the connection has ended
	}
}

func (s *Server) contextFor(op *Operation) context.Context {
	if op.Writes {
		return s.writes
	}
	return s.reads
}
