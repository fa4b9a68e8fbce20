package premise

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// Store is a handle on an open store, as one caller. [Store.As] and
// [Store.Scope] make handles that may do less.
type Store struct {
	*shared
	graph  *index.Graph
	cached atomic.Pointer[policy.Access]
	handle
}

// handle is what a derived Store copies and then narrows.
type handle struct {
	// restricted is false only if the handle is sound and sees everything.
	restricted bool
	caller     Caller
	scope      commit.Token
	fault      error
	// grant is set if the handle came from a token.
	grant *policy.Grant

	batch    *batch
	pipeline *pipeline
}

// Caller is who a handle acts as.
type Caller struct {
	Profile   string `json:"profile"`
	Principal string `json:"principal"`
	Scope     string `json:"scope,omitzero"`
}

// Caller returns who the handle acts as.
func (s *Store) Caller() Caller { return s.caller }

func (s *Store) derive() *Store { return &Store{shared: s.shared, graph: s.graph, handle: s.handle} }

// failing returns a handle that refuses every call.
func (s *Store) failing(err error) *Store {
	failed := s.derive()
	if failed.restricted = true; failed.fault == nil {
		failed.fault = err
	}
	return failed
}

// As returns a handle with another profile. Only the operator may choose one.
// If the handle cannot be had, it refuses every call, and [Store.Err] says why.
func (s *Store) As(profile string) *Store {
	if profile == s.caller.Profile {
		return s
	}
	if s.grant != nil {
		return s.failing(refuse(ErrDenied, "this token is bound to profile %q; use another token", s.caller.Profile))
	}
	if s.caller.Profile != policy.Operator {
		return s.failing(refuse(ErrDenied, "profile %q cannot become %q; only the operator chooses a profile", s.caller.Profile, profile))
	}
	narrowed := s.derive()
	narrowed.restricted, narrowed.caller.Profile = true, profile
	return narrowed
}

// Scope returns a handle that reads one scope and unscoped records, and writes
// only in that scope. An empty scope, or a second one, gives a handle that
// refuses every call.
func (s *Store) Scope(scope string) *Store {
	if strings.TrimSpace(scope) == "" {
		return s.failing(refuse(ErrInvalid, "scope is empty; name one, or leave it out to act unbound").field("scope"))
	}
	if err := checkName("scope", scope); err != nil {
		return s.failing(err)
	}
	if scope == s.caller.Scope {
		return s
	}
	if s.caller.Scope != "" {
		return s.failing(refuse(ErrDenied, "this caller is bound to another scope; leave scope out").field("scope"))
	}
	bound := s.derive()
	bound.restricted, bound.caller.Scope, bound.scope = true, scope, s.engine.State.Tokens.Scope(scope)
	return bound
}

// WithPrincipal returns a handle whose changes are recorded as another
// principal's. It is for adapters, which know who is at the other end.
func (s *Store) WithPrincipal(principal string) *Store {
	if err := requireName("principal", principal); err != nil {
		return s.failing(err)
	}
	if s.grant != nil && principal != s.caller.Principal {
		return s.failing(refuse(ErrDenied, "a token is its own principal; state a source instead"))
	}
	named := s.derive()
	named.caller.Principal = principal
	return named
}

// Err returns why the handle refuses every call, or nil.
func (s *Store) Err() error {
	_, err := s.access()
	return err
}

func (s *Store) actor() commit.Actor {
	return commit.Actor{Profile: s.caller.Profile, Principal: s.caller.Principal}
}

// access returns what the caller may do under the latest durable policy.
func (s *Store) access() (*policy.Access, error) {
	if s.grant != nil && s.grant.RevokedAt(s.graph.Visible()) {
		return nil, errBadToken
	}
	return s.accessBy(s.engine.Policy())
}

// accessUnder is access for whoever holds the lock, and so sees every change.
func (s *Store) accessUnder(p *policy.Policy) (*policy.Access, error) {
	if s.grant != nil && s.grant.RevokedAt(state.Latest) {
		return nil, errBadToken
	}
	return s.accessBy(p)
}

func (s *Store) accessBy(p *policy.Policy) (*policy.Access, error) {
	if access := s.cached.Load(); access != nil && access.Policy == p {
		return access, nil
	}
	if s.fault != nil {
		return nil, s.fault
	}
	access := p.Access(s.caller.Profile, s.scope)
	if access == nil && s.grant != nil {
		return nil, refuse(ErrDenied, "the token's profile %q no longer exists; ask an operator for a new token", s.caller.Profile)
	}
	if access == nil {
		return nil, unknownProfile(p, s.caller.Profile)
	}
	s.cached.Store(access)
	return access, nil
}

func unknownProfile(p *policy.Policy, name string) error {
	known := strings.Join(slices.Sorted(maps.Keys(p.Profiles)), ", ")
	return refuse(ErrInvalid, "profile %q does not exist; use one of %s", name, known).field("profile")
}

// cachedAccess is access for a handle that has already proved sound.
func (s *Store) cachedAccess() *policy.Access {
	if access, err := s.access(); err == nil {
		return access
	}
	return s.cached.Load()
}
