package state

import (
	"github.com/go-json-experiment/json"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

// Revocation stands against all that one key, principal, profile or source
// wrote, whenever it arrives. It is the payload of a RevokeAuthority operation.
type Revocation struct {
	Key       string `json:"key,omitzero"`
	Principal string `json:"principal,omitzero"`
	Profile   string `json:"profile,omitzero"`
	Source    string `json:"source,omitzero"`
	// Since and Until bound the time of writing, both included. Zero is open.
	Since int64 `json:"since,omitzero,string"`
	Until int64 `json:"until,omitzero,string"`

	// These come from the operation.
	Scope  commit.Token `json:"scope,omitzero"`
	Reason string       `json:"reason,omitzero"`
}

func (r *Revocation) matches(author commit.Authorship, scope commit.Token) bool {
	named := r.Key != "" && r.Key == author.Key || r.Principal != "" && r.Principal == author.Principal ||
		r.Profile != "" && r.Profile == author.Profile || r.Source != "" && r.Source == author.Source
	return named && author.Time >= r.Since && (r.Until == 0 || author.Time <= r.Until) &&
		(r.Scope == commit.Token{} || r.Scope == scope)
}

func (tx *Txn) applyRevocation(e *commit.Event) error {
	var revocation Revocation
	if err := json.Unmarshal(e.Op.Payload, &revocation); err != nil {
		return err
	}
	revocation.Scope, revocation.Reason = e.Op.Scope, e.Op.Reason
	tx.revocations.Set(tx.Journal(), e.ID, revocation)
	tx.todo.rescan = true
	return nil
}

// HasRevocation reports whether the same revocation, for whatever reason,
// stands in a scope.
func (s *State) HasRevocation(r Revocation, scope commit.Token) bool {
	for _, standing := range s.revocations.All() {
		if r.Scope, r.Reason = scope, standing.Reason; r == standing {
			return true
		}
	}
	return false
}

// RevocationOf returns a revocation that stands against any of some authors.
func (s *State) RevocationOf(scope commit.Token, authors ...commit.Authorship) (Revocation, bool) {
	if s.revocations.Len() > 0 {
		for _, revocation := range s.revocations.All() {
			for _, author := range authors {
				if revocation.matches(author, scope) {
					return revocation, true
				}
			}
		}
	}
	return Revocation{}, false
}

// reviewAuthors marks a record whose current version a revocation covers.
func (tx *Txn) reviewAuthors(head *index.Head) error {
	revocation, revoked := tx.RevocationOf(head.ScopeToken(), head.Authors()...)
	if !revoked || tx.IsMarked(head, index.Revoked) || IsErased(head) {
		return nil
	}
	op := tx.OpOn(head, commit.Revoke)
	op.Reason = revocation.Reason
	return tx.Emit(op)
}
