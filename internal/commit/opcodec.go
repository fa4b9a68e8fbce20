package commit

import "github.com/premise/premise/internal/codec"

// The bits of an operation's field mask, in the order of the fields.
const (
	hasID = 1 << iota
	hasLane
	hasRef
	hasStamp
	hasTextHash
	hasVersion
	hasSource
	hasScope
	hasKey
	hasReason
	isHome
	hasMark
	hasLink
	hasFacet
	hasCause
	hasMembers
	hasPayload
	allFields = 1<<iota - 1
)

// fieldWriter notes in a mask which optional fields it has written.
type fieldWriter struct{ mask uint64 }

func (f *fieldWriter) has(bit uint64, present bool) bool {
	if present {
		f.mask |= bit
	}
	return present
}

// AppendOp appends op as an operation of the commit h. scratch is reused
// between calls.
func (h *Header) AppendOp(dst, scratch *codec.Writer, op *Op) {
	*scratch = (*scratch)[:0]
	mask := h.writeFields(scratch, op)
	prefix := codec.Writer(make([]byte, 0, 24))
	prefix.Uint(op.Events())
	prefix.Byte(byte(op.Kind))
	prefix.Uint(mask)
	dst.Count(len(prefix) + len(*scratch))
	dst.Raw(prefix)
	dst.Raw(*scratch)
}

func (h *Header) writeFields(w *codec.Writer, op *Op) uint64 {
	var f fieldWriter
	if f.has(hasID, op.ID != "") {
		w.Text(op.ID)
	}
	if f.has(hasLane, op.Lane != "") {
		w.Text(op.Lane)
	}
	if f.has(hasRef, op.Ref != Ref{}) {
		h.writeRef(w, op.Ref)
	}
	if f.has(hasStamp, op.Stamp != 0) {
		w.Int(op.Stamp - h.Time)
	}
	if f.has(hasTextHash, op.HasText()) {
		w.Raw(op.TextHash[:])
	}
	if f.has(hasVersion, op.Version != nil) {
		h.writeVersion(w, op.Version, op.Stamp)
	}
	if f.has(hasSource, op.Source != "") {
		w.Text(op.Source)
	}
	if f.has(hasScope, op.Scope != Token{}) {
		w.Raw(op.Scope[:])
	}
	if f.has(hasKey, op.Key != Token{}) {
		w.Raw(op.Key[:])
	}
	if f.has(hasReason, op.Reason != "") {
		w.Text(op.Reason)
	}
	f.has(isHome, op.Home)
	if f.has(hasMark, op.Mark != EventID{}) {
		WriteEventID(w, op.Mark)
	}
	if f.has(hasLink, op.Link != "") {
		w.Text(op.Link)
	}
	if f.has(hasFacet, op.Facet != 0) {
		w.Byte(byte(op.Facet))
	}
	if f.has(hasCause, op.Cause != nil) {
		WriteCause(w, op.Cause)
	}
	if f.has(hasMembers, len(op.Members) > 0) {
		codec.WriteList(w, op.Members, writeStreamRefs)
	}
	if f.has(hasPayload, len(op.Payload) > 0) {
		w.Bytes(op.Payload)
	}
	return f.mask
}

// decodeOp reads the bytes that follow an operation's length.
func (h *Header) decodeOp(encoded []byte, op *Op) error {
	r := codec.NewReader(encoded)
	events := r.Uint()
	lane, source, version := op.Lane, op.Source, op.Version
	*op = Op{Kind: Kind(r.Byte())}
	mask := r.Uint()
	if mask&hasID != 0 {
		op.ID = r.Text()
	}
	if mask&hasLane != 0 {
		op.Lane = r.TextLike(lane)
	}
	if mask&hasRef != 0 {
		op.Ref = h.readRef(&r)
	}
	if mask&hasStamp != 0 {
		op.Stamp = h.Time + r.Int()
	}
	if mask&hasTextHash != 0 {
		r.Fill(op.TextHash[:])
	}
	if mask&hasVersion != 0 {
		if op.Version = version; version == nil {
			op.Version = new(Version)
		}
		*op.Version = h.readVersion(&r, op.Stamp)
	}
	if mask&hasSource != 0 {
		op.Source = r.TextLike(source)
	}
	if mask&hasScope != 0 {
		r.Fill(op.Scope[:])
	}
	if mask&hasKey != 0 {
		r.Fill(op.Key[:])
	}
	if mask&hasReason != 0 {
		op.Reason = r.Text()
	}
	op.Home = mask&isHome != 0
	if mask&hasMark != 0 {
		op.Mark = ReadEventID(&r)
	}
	if mask&hasLink != 0 {
		op.Link = r.Text()
	}
	if mask&hasFacet != 0 {
		op.Facet = Facet(r.Byte())
	}
	if mask&hasCause != 0 {
		op.Cause = ReadCause(&r)
	}
	if mask&hasMembers != 0 {
		op.Members = codec.ReadList(&r, readStreamRefs)
	}
	if mask&hasPayload != 0 {
		op.Payload = append(op.Payload, r.Bytes()...)
	}
	r.Require(mask <= allFields && events > 0 && events == op.Events() && h.wellFormed(op))
	return r.Done()
}

// wellFormed checks what the code that applies an operation relies on.
func (h *Header) wellFormed(op *Op) bool {
	switch {
	case op.Kind.EventType() == "", len(op.ID) > MaxName, op.Facet > Group:
		return false
	case op.Kind.NamesRecord() && (op.ID == "" || op.Lane == ""):
		return false
	case op.Kind.IsVersion():
		return op.Version != nil && op.HasText() && op.Ref.Stream == h.ID.Stream && len(op.Version.Cites) <= MaxCites
	default:
		return op.Version == nil && (op.Kind != Invalidate || op.Cause != nil)
	}
}

// writeRef leaves out the stream when it is the commit's own, as most are.
func (h *Header) writeRef(w *codec.Writer, ref Ref) {
	if ref.Stream == h.ID.Stream {
		w.Uint(uint64(ref.N) << 1)
		return
	}
	w.Uint(uint64(ref.N)<<1 | 1)
	w.Fixed64(uint64(ref.Stream))
}

func (h *Header) readRef(r *codec.Reader) Ref {
	tagged := r.Uint()
	r.Require(tagged>>33 == 0)
	ref := Ref{h.ID.Stream, uint32(tagged >> 1)}
	if tagged&1 != 0 {
		ref.Stream = Stream(r.Fixed64())
	}
	return ref
}

func (h *Header) writeVersion(w *codec.Writer, v *Version, stamp int64) {
	w.Uint32(v.Ordinal)
	w.Int(stamp - v.ContentStamp)
	w.Int(v.Claim)
	w.Int(v.ExpiresAt)
	w.Text(v.Authority)
	w.Text(v.Key)
	w.Count(len(v.Cites))
	for _, cite := range v.Cites {
		h.writeRef(w, cite)
	}
	codec.WriteList(w, v.Seen, WriteEventID)
	codec.WriteList(w, v.Inherited, WriteAuthorship)
}

func (h *Header) readVersion(r *codec.Reader, stamp int64) Version {
	return Version{
		Ordinal:      r.Uint32(),
		ContentStamp: stamp - r.Int(),
		Claim:        r.Int(),
		ExpiresAt:    r.Int(),
		Authority:    r.Text(),
		Key:          r.Text(),
		Cites:        codec.ReadList(r, h.readRef),
		Seen:         codec.ReadList(r, ReadEventID),
		Inherited:    codec.ReadList(r, ReadAuthorship),
	}
}
