package serve

import (
	"context"
	"errors"
	"net"
	"strings"

	"github.com/tidwall/redcon"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/resp"
	"github.com/premise/premise/internal/socket"
)

// A session is one client's connection.
type session struct {
	*resp.Conn
	server *Server

	store      *premise.Store // the handle of whoever the client is
	identified bool           // it has stepped down or shown a token
	refusal    error          // set by a failed AS or AUTH, so that what follows does not run with more rights than were asked for

	resp3  bool
	quit   bool
	queued []boundCall // pipelined writes that are to share an fsync
	stream *runningStream

	transaction *transaction // open since MULTI
}

func (s *Server) newSession(conn net.Conn) *session {
	return &session{Conn: resp.NewConn(conn, &s.limits), server: s, store: s.store}
}

func (s *session) serve() {
	defer s.Close()
	defer s.endStream()
	for !s.quit {
		words, err := s.Next()
		if words != nil {
			s.dispatch(words)
			s.Spill()
			continue
		}
		s.runQueued()
		if err == nil {
			err = s.Fill()
		}
		if err != nil {
			s.hangUp(err)
			return
		}
	}
}

// hangUp tells the client why its input cannot be read on, if the fault is in the input.
func (s *session) hangUp(err error) {
	for cause, code := range map[error]premise.Code{
		resp.ErrMalformed: premise.ErrInvalid, resp.ErrTooLarge: premise.ErrTooLarge, resp.ErrBusy: premise.ErrBusy,
	} {
		if errors.Is(err, cause) {
			s.fail(refuse(code, "%v", err))
			s.Discard()
		}
	}
}

const longestCommand = len("HANDOVER")

func (s *session) dispatch(words [][]byte) {
	var upper [longestCommand + 1]byte
	name, args := upper[:copy(upper[:], words[0])], words[1:]
	for i := range name {
		name[i] &^= 'a' - 'A'
	}
	if string(name) == "CALL" && s.queue(args) {
		return
	}
	s.runQueued()
	if s.transaction != nil {
		s.transact(string(name), args)
		return
	}
	command, ok := commands[string(name)]
	switch {
	case !ok:
		s.fail(invalid("", "unknown command %.32q; read with GET or MGET, and run any operation with CALL, as in: CALL put '{\"content\": \"...\"}'", words[0]))
	case !command.takes(args):
		s.fail(command.misused())
	case command.usesStore && s.refusal != nil:
		s.fail(s.refusal)
	default:
		command.run(s, args)
	}
}

// A command is one that the socket takes, with the bounds on its number of arguments.
type command struct {
	form        string
	least, most int
	usesStore   bool
	run         func(*session, [][]byte)
}

func (c *command) takes(args [][]byte) bool { return len(args) >= c.least && len(args) <= c.most }

func (c *command) misused() error {
	return invalid("", "wrong number of arguments; the form is: %s", c.form)
}

var commands = map[string]*command{
	"GET":    {"GET id", 1, 1, true, (*session).get},
	"MGET":   {"MGET id...", 1, resp.MaxArgs, true, (*session).mget},
	"CALL":   {"CALL op [json]", 1, 2, true, (*session).call},
	"STREAM": {"STREAM op [json]", 1, 2, true, (*session).startStream},
	"NEXT":   {"NEXT [bytes]", 0, 1, true, (*session).continueStream},

	"MULTI":   {"MULTI", 0, 0, false, (*session).multi},
	"EXEC":    {"EXEC", 0, 0, false, (*session).noTransaction},
	"DISCARD": {"DISCARD", 0, 0, false, (*session).noTransaction},

	"AS":       {asForm, 0, 6, false, (*session).as},
	"AUTH":     {"AUTH token", 1, 2, false, (*session).auth},
	"HANDOVER": {"HANDOVER", 0, 0, true, (*session).handOver},

	"HELLO":   {helloForm, 0, 6, false, (*session).hello},
	"INFO":    {"INFO", 0, resp.MaxArgs, false, (*session).info},
	"CLIENT":  {"CLIENT SETINFO|SETNAME ...", 1, resp.MaxArgs, false, (*session).client},
	"COMMAND": {"COMMAND", 0, resp.MaxArgs, false, (*session).describeCommands},
	"PING":    {"PING [text]", 0, 1, false, (*session).ping},
	"ECHO":    {"ECHO text", 1, 1, false, (*session).ping},
	"SELECT":  {"SELECT 0", 1, 1, false, (*session).selectDatabase},
	"QUIT":    {"QUIT", 0, 0, false, (*session).leave},
}

func (s *session) ok() { s.Out = redcon.AppendOK(s.Out) }

func (s *session) null() {
	if s.resp3 {
		s.Out = append(s.Out, "_\r\n"...)
	} else {
		s.Out = redcon.AppendNull(s.Out)
	}
}

func (s *session) fail(err error) {
	if errors.Is(err, context.Canceled) { // only shutdown cancels a call that is still answered
		err = refuse(premise.ErrUnavailable, socket.ShuttingDown)
	}
	s.Out = appendError(s.Out, err)
}

func (s *session) reply(data []byte, err error) {
	if err != nil {
		s.fail(err)
		return
	}
	s.Out = redcon.AppendBulk(s.Out, data)
}

func appendError(out []byte, err error) []byte {
	full := AsError(err)
	return redcon.AppendError(out, strings.ToUpper(string(full.Code))+" "+string(ErrorJSON(full)))
}
