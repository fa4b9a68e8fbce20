package premise

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/wire"
)

// State is a record's standing: the first of these that applies.
type State string

// The states of a record.
const (
	Erased     State = "erased"     // its text was destroyed
	Deleted    State = "deleted"    // it was forgotten
	Revoked    State = "revoked"    // the authority that wrote it was revoked
	Superseded State = "superseded" // a later record took its subject, or adjusts it
	Corrected  State = "corrected"  // a correction stands against its content
	Expired    State = "expired"    // its own expiry has passed
	Stale      State = "stale"      // its version died otherwise, usually with a premise
	Valid      State = "valid"      // the only state that is served
	NotFound   State = "not_found"  // there is no such record, or none that the caller can see
)

func publicState(s index.State) State { return State(s.String()) }

// Record is one version of a record, in full.
type Record struct {
	ID string `json:"id"`
	// Ref names this version, on every engine. Cite it, and keep it in caches.
	Ref         string     `json:"ref"`
	Version     int        `json:"version"`
	Lane        string     `json:"lane"`
	State       State      `json:"state"`
	Content     string     `json:"content,omitzero"`
	Cites       []Citation `json:"cites"`
	Scope       string     `json:"scope,omitzero"`
	Subject     string     `json:"subject,omitzero"`
	ExpiresAt   time.Time  `json:"expires_at,omitzero"`
	Properties  Properties `json:"properties,omitempty"`
	Groups      []string   `json:"groups,omitempty"`
	Connections []string   `json:"connections,omitempty"`
	Authority   string     `json:"authority,omitzero"`
	Provenance  Provenance `json:"provenance"`
	Signature   *Signature `json:"signature,omitzero"`
}

// size adds up the parts of a record, which may be nil, that can be large.
func (r *Record) size() int {
	if r == nil {
		return 0
	}
	size := len(r.Content)
	for _, cite := range r.Cites {
		size += len(cite.ID) + len(cite.Ref)
	}
	for _, name := range slices.Concat(r.Groups, r.Connections, []string(r.Properties)) {
		size += len(name)
	}
	return size
}

// Citation names a premise. Both fields are [Hidden] if the caller cannot read it.
type Citation struct {
	ID  string `json:"id"`
	Ref string `json:"ref"`
}

// Provenance is who wrote a version. A copy keeps the original's.
type Provenance struct {
	Profile   string    `json:"profile"`
	Principal string    `json:"principal"`       // as the store observed
	Source    string    `json:"source,omitzero"` // as the caller stated
	Key       string    `json:"key,omitzero"`    // that signed it
	WrittenAt time.Time `json:"written_at"`
}

// Signature is an Ed25519 signature by a registered key.
type Signature struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// Properties are "label:value" strings. In JSON, an object will do as well.
type Properties []string

// UnmarshalJSONFrom accepts both forms.
func (p *Properties) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return (*wire.Properties)(p).UnmarshalJSONFrom(dec)
}

// Correction says that a record's content was never true.
type Correction struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// record describes a version to a caller.
func (s *Store) record(access *policy.Access, head *index.Head, state index.State, content string) Record {
	traits, extra, authors := *head.Traits, head.Details(), head.Authors()
	author := authors[len(authors)-1]
	record := Record{
		ID: head.ID(), Ref: s.graph.Ref(head.Num).String(), Version: int(head.Ordinal), Lane: traits.Lane,
		State: publicState(state), Content: content, Cites: make([]Citation, head.CiteCount()),
		Scope: traits.Scope, Subject: extra.Subject, ExpiresAt: timeOf(extra.ExpiresAt), Authority: traits.Authority,
		Provenance: Provenance{author.Profile, author.Principal, author.Source, author.Key, timeOf(author.Time)},
	}
	for i := range record.Cites {
		record.Cites[i] = s.citation(access, head.Cite(i))
	}
	if signature := head.Lineage().Signature; signature != nil {
		record.Signature = &Signature{author.Key, bytes.Clone(signature)}
	}
	if extra.Notes != nil {
		record.Properties, record.Groups = head.Properties(commit.Labelled), head.Properties(commit.Group)
		record.Connections = s.hideIDs(access, head.Properties(commit.Connection))
	}
	return record
}

func (s *Store) citation(access *policy.Access, num uint32) Citation {
	if premise := s.graph.HeadOf(num); sees(access, premise) {
		return Citation{premise.ID(), s.graph.Ref(num).String()}
	}
	return Citation{Hidden, Hidden}
}

// hideIDs hides, in place, the ids that the caller may not know.
func (s *Store) hideIDs(access *policy.Access, ids []string) []string {
	for i, id := range ids {
		if head := s.graph.Find(id); !access.SeesAll() && (head == nil || !sees(access, head)) {
			ids[i] = Hidden
		}
	}
	return ids
}
