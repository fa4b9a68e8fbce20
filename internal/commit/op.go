package commit

// Op is one operation. Each kind uses the fields it needs, and leaves the
// rest zero, which costs nothing in the encoding.
type Op struct {
	Kind Kind
	// ID, Lane and Scope say what the event is about and who may see it.
	ID    string
	Lane  string
	Scope Token
	// Home marks an operation in a lane whose text stays on its engine.
	Home   bool
	Source string
	Reason string
	// Ref is the version that the operation writes or acts on. For Invalidate
	// it is the root of the cascade.
	Ref Ref
	// Mark is the correction or adjustment that the operation lifts, or the
	// event whose text it admits.
	Mark EventID
	// Link is a second record: the replacement, or a connection's other end.
	Link string
	// Key is the token of a subject or of an idempotency key.
	Key Token
	// Stamp orders concurrent writes: the highest wins.
	Stamp int64
	// Facet says which sort of property the operation adds or removes.
	Facet    Facet
	TextHash Hash
	Version  *Version
	Cause    *Cause
	Members  RefSet
	// Payload is the JSON of a policy, key, token, session or effect operation.
	Payload []byte

	// Text is not part of the commit. It is nil once erased, or if withheld.
	Text *Text
}

// Events returns how many audit events the operation is.
func (op *Op) Events() uint64 {
	if op.Kind.IsSet() {
		return op.Members.Len()
	}
	return 1
}

// HasText reports whether the operation was written with a text.
func (op *Op) HasText() bool { return op.TextHash != Hash{} }

// Realm is whose a text is: a scope's, on every engine or at home on one. An id
// that was made twice can have text in several, and an erasure takes one.
type Realm struct {
	Scope Token
	Home  bool
}

// Realm returns the realm of the operation's text, or the one that it erases.
func (op *Op) Realm() Realm { return Realm{op.Scope, op.Home} }

// Facet is a sort of property.
type Facet uint8

const (
	Labelled   Facet = iota // "label:value", in Text.Content
	Connection              // to the record named by Link
	Group                   // named in Text.Content
)

// Version holds what a version adds to its Op.
type Version struct {
	// Ordinal counts the record's versions from 1.
	Ordinal uint32
	// ContentStamp is the Stamp of the version that first had this content. It
	// outranks Stamp, so a copy loses to a concurrent change.
	ContentStamp int64
	// Claim is the Stamp of the put that claimed the record's subject.
	Claim     int64
	ExpiresAt int64
	Authority string
	Cites     []Ref
	// Seen lists the tombstones, corrections, adjustments and scope erasures
	// that the writer knew of. Any other kills the version.
	Seen Seen
	// Key names the key that signed it.
	Key string
	// Inherited lists the authors of content that this version only carries on.
	Inherited []Authorship
}

// Actor is who made a call, as the store observed it.
type Actor struct {
	Profile   string
	Principal string
}

// Provenance is all that a revocation can name.
type Provenance struct {
	Actor
	Source string
	Key    string
}

// Authorship is who wrote something, and when.
type Authorship struct {
	Provenance
	Time int64
}

// Cause is the operation at the root of a death.
type Cause struct {
	Kind    Kind
	ID      string
	Lane    string
	Scope   Token
	Call    EventID
	Profile string
	Reason  string
	Time    int64
}

// Event is an operation as it is applied: with its commit and its place in
// this engine's log.
type Event struct {
	Header  *Header
	Op      *Op
	ID      EventID
	Seq     uint64
	Foreign bool
	// Regained marks a foreign event that is this engine's own: its store was put
	// back to before the event, and has been given it again.
	Regained bool
	// Withheld says that the operation's text did not arrive with it.
	Withheld bool
}
