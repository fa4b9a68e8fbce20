package state

import (
	"slices"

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

// authority is a key, a principal, a profile or a source. With no name it is none.
type authority struct {
	kind byte
	name string
}

func authoritiesOf(p commit.Provenance) [4]authority {
	return [...]authority{{'k', p.Key}, {'u', p.Principal}, {'p', p.Profile}, {'s', p.Source}}
}

func (r *Revocation) authorities() [4]authority {
	return authoritiesOf(commit.Provenance{Actor: commit.Actor{Profile: r.Profile, Principal: r.Principal}, Key: r.Key, Source: r.Source})
}

func (r *Revocation) covers(time int64, scope commit.Token) bool {
	return time >= r.Since && (r.Until == 0 || time <= r.Until) && (r.Scope == commit.Token{} || r.Scope == scope)
}

// fileRevocation keeps standing in step with the table.
func (s *State) fileRevocation(_ commit.EventID, before, after *Revocation) {
	if before != nil {
		for _, name := range before.authorities() {
			if i := slices.Index(s.standing[name], *before); i >= 0 {
				if s.standing[name] = slices.Delete(s.standing[name], i, i+1); len(s.standing[name]) == 0 {
					delete(s.standing, name)
				}
			}
		}
	}
	if after != nil {
		for _, name := range after.authorities() {
			if name.name != "" {
				s.standing[name] = append(s.standing[name], *after)
			}
		}
	}
}

func (tx *Txn) applyRevocation(e *commit.Event) error {
	var revocation Revocation
	if err := json.Unmarshal(e.Op.Payload, &revocation); err != nil {
		return err
	}
	revocation.Scope, revocation.Reason = e.Op.Scope, e.Op.Reason
	tx.revocations.Set(tx.Journal(), e.ID, revocation)
	tx.todo.revoked = append(tx.todo.revoked, revocation)
	return nil
}

// HasRevocation reports whether the same revocation stands, for whatever reason.
func (s *State) HasRevocation(r Revocation) bool {
	for _, name := range r.authorities() {
		for _, standing := range s.standing[name] {
			if r.Reason = standing.Reason; r == standing {
				return true
			}
		}
	}
	return false
}

// RevocationOf returns a revocation that stands against any of some authors.
func (s *State) RevocationOf(scope commit.Token, authors ...commit.Authorship) (Revocation, bool) {
	for i := 0; len(s.standing) > 0 && i < len(authors); i++ {
		for _, name := range authoritiesOf(authors[i].Provenance) {
			for _, revocation := range s.standing[name] {
				if revocation.covers(authors[i].Time, scope) {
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
