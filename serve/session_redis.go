package serve

import (
	"fmt"
	"os"
	"strings"

	"github.com/tidwall/redcon"
)

// This file has what stock Redis clients send of their own accord.

// redisVersion is the Redis whose handshake this follows. Some clients parse it.
const redisVersion = "7.0.0"

const helloForm = "HELLO [2|3 [AUTH user token] [SETNAME name]]"

func (s *session) hello(args [][]byte) {
	resp3 := s.resp3
	if len(args) > 0 {
		if resp3 = string(args[0]) == "3"; !resp3 && string(args[0]) != "2" {
			s.Out = redcon.AppendError(s.Out, "NOPROTO unsupported protocol version") // clients look for this code
			return
		}
		args = args[1:]
	}
	for len(args) > 0 {
		switch option := strings.ToUpper(string(args[0])); {
		case option == "SETNAME" && len(args) >= 2:
			args = args[2:]
		case option == "AUTH" && len(args) >= 3:
			if !s.become(s.server.store.Authenticate(string(args[2]))) {
				return
			}
			args = args[3:]
		default:
			s.fail(invalid("", "the form is %s", helloForm))
			return
		}
	}
	s.resp3 = resp3
	header, protocol := "*12\r\n", int64(2)
	if resp3 {
		header, protocol = "%6\r\n", 3
	}
	s.Out = append(s.Out, header...)
	for _, word := range []string{"server", "premise", "version", redisVersion, "mode", "standalone", "role", "master", "proto"} {
		s.Out = redcon.AppendBulkString(s.Out, word)
	}
	s.Out = redcon.AppendInt(s.Out, protocol)
	s.Out = redcon.AppendArray(redcon.AppendBulkString(s.Out, "modules"), 0)
}

func (s *session) info([][]byte) {
	s.Out = redcon.AppendBulkString(s.Out, fmt.Sprintf(
		"# Server\r\nserver_name:premise\r\nredis_version:%s\r\nredis_mode:standalone\r\nprocess_id:%d\r\nbackground:%t\r\n\r\n"+
			"# Persistence\r\nloading:0\r\n\r\n# Replication\r\nrole:master\r\n",
		redisVersion, os.Getpid(), s.server.handover != nil))
}

// client accepts a client's names for itself, and keeps none: they prove nothing.
func (s *session) client(args [][]byte) {
	switch strings.ToUpper(string(args[0])) {
	case "SETINFO", "SETNAME":
		s.ok()
	default:
		s.fail(invalid("", "unknown subcommand %.32q; CLIENT takes SETINFO and SETNAME", args[0]))
	}
}

// describeCommands gives an empty list, which clients take as "use your own table".
func (s *session) describeCommands([][]byte) { s.Out = redcon.AppendArray(s.Out, 0) }

func (s *session) ping(args [][]byte) {
	if len(args) == 0 {
		s.Out = redcon.AppendString(s.Out, "PONG")
	} else {
		s.Out = redcon.AppendBulk(s.Out, args[0])
	}
}

func (s *session) selectDatabase(args [][]byte) {
	if string(args[0]) != "0" {
		s.fail(invalid("", "there is only database 0; keep records apart with scopes"))
		return
	}
	s.ok()
}

func (s *session) leave([][]byte) {
	s.quit = true
	s.ok()
}
