package serve

import (
	"strings"

	"github.com/premise/premise"
)

// Identity is who a caller asks to be. Empty fields change nothing.
type Identity struct {
	Profile, Scope, Principal string
}

// Apply returns the handle for that identity. Its Err says if it cannot be had.
func (id Identity) Apply(store *premise.Store) *premise.Store {
	if id.Principal != "" {
		store = store.WithPrincipal(id.Principal)
	}
	if id.Profile != "" {
		store = store.As(id.Profile)
	}
	if id.Scope != "" {
		store = store.Scope(id.Scope)
	}
	return store
}

const asForm = "AS [PROFILE name] [SCOPE name] [PRINCIPAL name]"

func (s *session) as(args [][]byte) {
	if s.become(s.stepDown(args)) {
		s.ok()
	}
}

func (s *session) stepDown(args [][]byte) (*premise.Store, error) {
	var id Identity
	fields := map[string]*string{"PROFILE": &id.Profile, "SCOPE": &id.Scope, "PRINCIPAL": &id.Principal}
	for i := 0; i < len(args); i += 2 {
		field, value := fields[strings.ToUpper(string(args[i]))], optional(args, i+1)
		if field == nil || *field != "" || len(value) == 0 {
			return nil, invalid("", "the form is %s, and no name may be empty", asForm)
		}
		*field = string(value)
	}
	if id.Principal != "" && s.identified { // or a writer could escape the revocation of its principal
		return nil, refuse(premise.ErrDenied, "PRINCIPAL can be given only in a connection's first AS, and not with a token")
	}
	store := id.Apply(s.store)
	return store, store.Err()
}

// auth ignores the user name that some clients send before a password.
func (s *session) auth(args [][]byte) {
	if s.become(s.server.store.Authenticate(string(args[len(args)-1]))) {
		s.ok()
	}
}

// become makes store the session's handle, or answers with the refusal.
func (s *session) become(store *premise.Store, err error) bool {
	if err != nil {
		s.refusal = refuse(premise.ErrDenied, "this connection's last AS or AUTH failed: %s", AsError(err).Message)
		s.fail(err)
		return false
	}
	s.store, s.identified, s.refusal = store, true, nil
	return true
}

func (s *session) handOver([][]byte) {
	if s.server.handover == nil || s.identified {
		s.fail(refuse(premise.ErrDenied, "only a background server hands its store over, and only to the owner"))
		return
	}
	select {
	case s.server.handover <- struct{}{}:
	default:
	}
	s.ok()
}
