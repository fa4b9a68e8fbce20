package premise

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/ledger"
)

// Manifest is the account of what a session did to the outside world.
type Manifest struct {
	Session    string    `json:"session"`
	Name       string    `json:"name,omitzero"`
	Resumes    string    `json:"resumes,omitzero"`
	ReleasedAt time.Time `json:"released_at,omitzero"`
	// Effects is in the order begun, and leaves out those in RolledBack.
	Effects                []Effect `json:"effects"`
	RolledBack             []Effect `json:"rolled_back"`
	RequiresReconciliation bool     `json:"requires_reconciliation"`
	// ManifestDigest covers the id, state and target of each of Effects, and
	// LedgerDigest every field of both lists.
	ManifestDigest string `json:"manifest_digest"`
	LedgerDigest   string `json:"ledger_digest"`
}

// SessionManifest returns a session's manifest, released or not.
func (s *Store) SessionManifest(ctx context.Context, id string) (manifest Manifest, err error) {
	err = s.read(ctx, func(v sight) error {
		session, err := v.findSession("session", id)
		if err == nil {
			manifest, err = v.manifest(session)
		}
		return err
	})
	return manifest, err
}

func (v sight) manifest(session *ledger.Topic) (Manifest, error) {
	opening := session.First(commit.OpenSession)
	m := Manifest{Session: session.ID, Resumes: opening.Resumes, Effects: []Effect{}, RolledBack: []Effect{}}
	if v.access.Sees(session.Lane, session.Scope) {
		m.Name = opening.Note()
	}
	if release := session.First(commit.ReleaseSession); release != nil {
		m.ReleasedAt = timeOf(release.Time)
	}
	var mutations []ledger.Mutation
	for _, e := range v.ledger().Manifest(session) {
		effect := v.describeEffect(e)
		mutations = append(mutations, ledger.Mutation{ID: effect.OpID, State: e.State, Target: effect.Target, Keyed: e.Keyed()})
		if e.State == ledger.RolledBack {
			m.RolledBack = append(m.RolledBack, effect)
		} else {
			m.Effects = append(m.Effects, effect)
		}
	}
	m.ManifestDigest, m.RequiresReconciliation = ledger.Digest(mutations)
	lists, err := json.Marshal(map[string][]Effect{"effects": m.Effects, "rolled_back": m.RolledBack})
	if err == nil {
		err = (*jsontext.Value)(&lists).Canonicalize()
	}
	m.LedgerDigest = ledger.Hash(lists)
	return m, err
}
