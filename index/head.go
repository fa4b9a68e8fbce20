package index

import (
	"strings"
	"sync/atomic"

	"github.com/premise/premise/internal/commit"
)

// Head is a record as it stands from one seq on: its current version, and
// whatever has been noted against it. Once in the graph only its death is ever
// set; every other change makes a new Head.
//
// There is one per record, so it is kept to 84 bytes and its id. A read touches
// only its second half and the id, which lie side by side. Make one with NewHead.
type Head struct {
	Stamp int64
	prior atomic.Pointer[Head]
	// Num is the version's number. It is 0 in the head of a record that is only
	// known of: no version of it has entered the graph.
	Num    uint32
	Record uint32

	packed string // content, then four bytes for each citation
	// Since is the seq from which this is the record's head.
	Since uint64
	death atomic.Pointer[Death]
	// Extra is nil for most records, and immutable.
	Extra   *Extra
	Traits  *Traits
	Ordinal uint32
	layout  Layout
	// expirySecond is Extra.Expires, rounded down, where a read need not chase it.
	expirySecond uint32
	id           [shortID]byte // a longer id runs on past the end; see inline.go
}

// Death is why and when a version died. A cascade shares one.
type Death struct {
	Seq uint64
	// Root is the version that the cause killed directly.
	Root  uint32
	Cause *commit.Cause
}

// Layout packs the lengths of a head's id and content, and one flag.
type Layout uint32

const (
	idBits      = 10
	idMask      = 1<<idBits - 1
	contentBits = 21
	rewritten   = 1 << (idBits + contentBits)
	citeSize    = 4
)

func (l Layout) idLen() int      { return int(l & idMask) }
func (l Layout) contentEnd() int { return int(l >> idBits % (1 << contentBits)) }

// Pack sets the content and citations of a head that is being built.
func (h *Head) Pack(content string, cites []uint32) {
	var packed strings.Builder
	packed.Grow(len(content) + citeSize*len(cites))
	packed.WriteString(content)
	for _, cite := range cites {
		packed.Write([]byte{byte(cite), byte(cite >> 8), byte(cite >> 16), byte(cite >> 24)})
	}
	h.packed, h.layout = packed.String(), h.layout&idMask|Layout(len(content)<<idBits)
}

// Packed returns what Pack made, for a snapshot to keep. Without content, it
// leaves that out.
func (h *Head) Packed(content bool) (string, Layout) {
	if content {
		return h.packed, h.layout
	}
	return h.packed[h.layout.contentEnd():], h.layout & (rewritten | idMask)
}

// Unpack takes the results of Packed, and reports whether they fit the head.
func (h *Head) Unpack(packed string, layout Layout) bool {
	citeBytes := len(packed) - layout.contentEnd()
	if citeBytes < 0 || citeBytes%citeSize != 0 || layout.idLen() != h.layout.idLen() {
		return false
	}
	h.packed, h.layout = packed, layout
	return true
}

// Content is empty once a dead version's text has left memory.
func (h *Head) Content() string { return h.packed[:h.layout.contentEnd()] }

// CiteCount returns the number of the version's premises.
func (h *Head) CiteCount() int { return (len(h.packed) - h.layout.contentEnd()) / citeSize }

// Cite returns the version number of its ith premise.
func (h *Head) Cite(i int) uint32 {
	b := h.packed[h.layout.contentEnd()+citeSize*i:][:citeSize]
	return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
}

// Rewritten reports whether the record has had more than one content.
func (h *Head) Rewritten() bool { return h.layout&rewritten != 0 }

// SetRewritten marks a head that is being built.
func (h *Head) SetRewritten() { h.layout |= rewritten }

// Lane returns the name of the record's lane.
func (h *Head) Lane() string { return h.Traits.Lane }

// ScopeToken returns the token of the record's scope.
func (h *Head) ScopeToken() commit.Token { return h.Traits.ScopeToken }

// Realm returns the realm of the version's text.
func (h *Head) Realm() commit.Realm {
	return commit.Realm{Scope: h.Traits.ScopeToken, Home: h.Traits.Home}
}

// Death returns the version's death, published or not, or nil.
func (h *Head) Death() *Death { return h.death.Load() }

// DeathAt returns the version's death if it had happened by seq.
func (h *Head) DeathAt(seq uint64) *Death {
	if death := h.death.Load(); death != nil && death.Seq <= seq {
		return death
	}
	return nil
}

// SetDeath marks a head that is being built as dead already.
func (h *Head) SetDeath(death *Death) { h.death.Store(death) }

// DropPrior lets go of the head that this one replaced. Call it once h is
// visible.
func (h *Head) DropPrior() {
	if h.prior.Load() != nil {
		h.prior.Store(nil)
	}
}

// Clone returns a copy to build the record's next head from.
func (h *Head) Clone() *Head {
	next := NewHead(h.ID())
	next.packed, next.layout, next.Since, next.Extra, next.Traits = h.packed, h.layout, h.Since, h.Extra, h.Traits
	next.Num, next.Record, next.Ordinal, next.Stamp = h.Num, h.Record, h.Ordinal, h.Stamp
	next.expirySecond = h.expirySecond
	next.death.Store(h.death.Load())
	return next
}

// DropContent frees the content of a head that is being built.
func (h *Head) DropContent() {
	cites, layout := h.Packed(false)
	h.packed, h.layout = strings.Clone(cites), layout
}
