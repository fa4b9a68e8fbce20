package index

import (
	"slices"

	"github.com/premise/premise/internal/commit"
)

// Extra holds what only some records have.
type Extra struct {
	// Expires is the earliest expiry in the version's closure, and ExpiresAt its
	// own. Zero means never.
	Expires   int64
	ExpiresAt int64
	// Born is the seq of the version's birth, if that is not Head.Since.
	Born uint64
	// ContentStamp is set if the content is older than the version.
	ContentStamp int64
	Subject      string
	Claim        Claim
	Lineage      *Lineage
	Notes        *Notes
}

// Claim is a record's bid for a subject. The highest stamp holds it.
type Claim struct {
	Subject commit.Token
	Stamp   int64
}

// Lineage is what a version carries besides its Traits' provenance.
type Lineage struct {
	Seen      commit.Seen
	Signature []byte
	// Authors starts with whoever wrote the content, if that was inherited.
	Authors []commit.Authorship
}

// Notes belong to the record, and pass from each version to the next.
type Notes struct {
	Marks []Mark
	// Verdict is the mark that decides the record's state, or nil.
	Verdict    *Mark
	Properties []Property
	Waiting    []Waiting
	Rivals     []Rival
}

// Mark is something that stands against a record: a tombstone, a correction,
// a lost subject and so on.
type Mark struct {
	// State is what it makes of the record. It is Valid while only the lifting
	// of the mark has arrived.
	State State
	ID    commit.EventID
	Seq   uint64
	// Version is the one version it bears on. If zero, it bears on all whose
	// writers had not seen it.
	Version commit.Ref
	Lifted  bool
	Home    bool
	Cause   *commit.Cause
	// Link is the id of the replacement, and LinkLane and LinkScope its place.
	Link      string
	LinkLane  string
	LinkScope commit.Token
	Text      string // of a correction
}

// Realm returns the realm in which the mark was made. It must have a cause.
func (m *Mark) Realm() commit.Realm { return commit.Realm{Scope: m.Cause.Scope, Home: m.Home} }

// Erasure returns the mark that erased the record's text in a realm, or nil.
func (n *Notes) Erasure(realm commit.Realm) *Mark {
	for i := range n.Marks {
		if mark := &n.Marks[i]; mark.State == Erased && mark.Realm() == realm {
			return mark
		}
	}
	return nil
}

// Erased reports whether the record's text in a realm has been erased.
func (n *Notes) Erased(realm commit.Realm) bool { return n.Erasure(realm) != nil }

// HasErasure reports whether the record's text in any realm has been erased.
func (n *Notes) HasErasure() bool {
	return slices.ContainsFunc(n.Marks, func(mark Mark) bool { return mark.State == Erased })
}

// Property is a label, connection or group. One that was removed is kept, so
// that the later stamp wins in whichever order the two arrive.
type Property struct {
	Facet   commit.Facet
	Value   string
	Stamp   int64
	Removed bool
	// Lane and Realm are where the record was when it was given the property.
	Lane string
	commit.Realm
}

// IsOf reports whether the property was given where a version is, and not to
// another record that had its id.
func (p *Property) IsOf(head *Head) bool { return p.Lane == head.Lane() && p.Realm == head.Realm() }

// Waiting is a version from elsewhere that lacks a premise or its text.
type Waiting struct {
	Header   commit.Header
	Op       commit.Op
	Seq      uint64
	Withheld bool
}

// Rival is what is left of a version that was written under the same id, but
// in another lane or scope or for another subject, and lost.
type Rival struct {
	Lane string
	commit.Realm
	Claim Claim
	Seen  commit.Seen
}

var (
	noExtra   Extra
	noLineage Lineage
	noNotes   Notes
)

// Details returns Extra, or an empty one. Do not change it.
func (h *Head) Details() *Extra {
	if h.Extra == nil {
		return &noExtra
	}
	return h.Extra
}

// Notes returns the record's notes, or empty ones. Do not change them.
func (h *Head) Notes() *Notes {
	if notes := h.Details().Notes; notes != nil {
		return notes
	}
	return &noNotes
}

// Lineage returns the version's lineage, or an empty one. Do not change it.
func (h *Head) Lineage() *Lineage {
	if lineage := h.Details().Lineage; lineage != nil {
		return lineage
	}
	return &noLineage
}

// Born returns the seq of the event that wrote the version.
func (h *Head) Born() uint64 {
	if born := h.Details().Born; born != 0 {
		return born
	}
	return h.Since
}

// ContentStamp returns the stamp of the version that first had this content.
func (h *Head) ContentStamp() int64 {
	if stamp := h.Details().ContentStamp; stamp != 0 {
		return stamp
	}
	return h.Stamp
}

// Authors lists who answers for the version: whoever wrote its content, then
// whoever last changed anything else.
func (h *Head) Authors() []commit.Authorship {
	if authors := h.Lineage().Authors; authors != nil {
		return authors
	}
	return []commit.Authorship{{Provenance: h.Traits.Provenance, Time: h.Stamp}}
}

// Properties returns the values of one facet that the record has now.
func (h *Head) Properties(facet commit.Facet) []string {
	var values []string
	for _, p := range h.Notes().Properties {
		if p.Facet == facet && !p.Removed && p.IsOf(h) {
			values = append(values, p.Value)
		}
	}
	return values
}
