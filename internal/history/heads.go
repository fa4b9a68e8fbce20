package history

import (
	"bytes"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// headEncoder writes heads. Equal heads give equal bytes, which verify relies on.
type headEncoder struct {
	row, part codec.Writer
}

// encode returns a head as of seq, in a buffer that the next call reuses. A
// dead version's content is left out, and a retired one's every text.
func (e *headEncoder) encode(head *index.Head, seq uint64, retired bool) []byte {
	e.row, e.part = e.row[:0], e.part[:0]
	w, death := &e.row, head.DeathAt(seq)
	packed, layout := head.Packed(death == nil && !retired)
	w.Text(head.ID())
	w.Text(packed)
	w.Uint32(uint32(layout))
	w.Uint32(head.Num)
	w.Uint32(head.Ordinal)
	w.Uint(head.Since)
	w.Fixed64(uint64(head.Stamp))

	traits := *head.Traits
	if retired {
		traits.Scope = ""
	}
	writeTraits(&e.part, traits)
	w.Bytes(e.part)

	if e.part = e.part[:0]; death != nil && head.Num != 0 {
		e.part.Uint(death.Seq)
		e.part.Uint32(death.Root)
		commit.WriteCause(&e.part, death.Cause)
	}
	w.Bytes(e.part)

	if head.Extra != nil {
		start := len(*w)
		if writeExtra(w, head, retired); bytes.Count((*w)[start:], []byte{0}) == len(*w)-start {
			*w = (*w)[:start] // nothing is left of it
		}
	}
	return e.row
}

func writeTraits(w *codec.Writer, t index.Traits) {
	w.Text(t.Lane)
	commit.WriteToken(w, t.ScopeToken)
	w.Text(t.Scope)
	w.Bool(t.Home)
	w.Text(t.Authority)
	commit.WriteProvenance(w, t.Provenance)
}

func readTraits(r *codec.Reader) *index.Traits {
	return index.Intern(index.Traits{
		Lane: r.Text(), ScopeToken: commit.ReadToken(r), Scope: r.Text(), Home: r.Bool(),
		Authority: r.Text(), Provenance: commit.ReadProvenance(r),
	})
}

func readDeath(r *codec.Reader) *index.Death {
	return &index.Death{Seq: r.Uint(), Root: r.Uint32(), Cause: commit.ReadCause(r)}
}

func writeExtra(w *codec.Writer, head *index.Head, retired bool) {
	extra, lineage := *head.Extra, *head.Lineage()
	if retired {
		extra.Subject, extra.Notes, lineage.Signature = "", nil, nil
	}
	w.Int(extra.Expires)
	w.Int(extra.ExpiresAt)
	w.Uint(head.Since - head.Born())
	w.Int(extra.ContentStamp)
	w.Text(extra.Subject)
	writeClaim(w, extra.Claim)
	if w.Bool(len(lineage.Seen)+len(lineage.Signature)+len(lineage.Authors) > 0) {
		codec.WriteList(w, lineage.Seen, commit.WriteEventID)
		w.Bytes(lineage.Signature)
		codec.WriteList(w, lineage.Authors, commit.WriteAuthorship)
	}
	if w.Bool(extra.Notes != nil) {
		writeNotes(w, extra.Notes)
	}
}

func readExtra(r *codec.Reader, since uint64) *index.Extra {
	extra := &index.Extra{
		Expires: r.Int(), ExpiresAt: r.Int(), Born: since - r.Uint(), ContentStamp: r.Int(),
		Subject: r.Text(), Claim: readClaim(r),
	}
	if r.Bool() {
		extra.Lineage = &index.Lineage{Seen: codec.ReadList(r, commit.ReadEventID)}
		extra.Lineage.Signature = append(extra.Lineage.Signature, r.Bytes()...)
		extra.Lineage.Authors = codec.ReadList(r, commit.ReadAuthorship)
	}
	if r.Bool() {
		extra.Notes = readNotes(r)
	}
	return extra
}

// headDecoder reads heads, and shares among them what they have in common.
type headDecoder struct {
	traits shared[*index.Traits]
	deaths shared[*index.Death]
}

// shared decodes each distinct encoding once.
type shared[T any] struct {
	known   map[string]T
	lastKey string
	last    T
}

func (s *shared[T]) decode(outer *codec.Reader, encoded []byte, read func(*codec.Reader) T) T {
	if string(encoded) == s.lastKey && s.known != nil {
		return s.last
	}
	value, ok := s.known[string(encoded)]
	if ok {
		return value
	}
	r := codec.NewReader(encoded)
	value = read(&r)
	outer.Require(r.Done() == nil)
	if s.known == nil {
		s.known = map[string]T{}
	}
	s.lastKey, s.last = string(encoded), value
	s.known[s.lastKey] = value
	return value
}

func (d *headDecoder) decode(row []byte) (*index.Head, error) {
	r := codec.NewReader(row)
	id := r.Bytes()
	r.Require(len(id) <= commit.MaxName)
	head := index.NewHead(id)
	r.Require(head.Unpack(r.Text(), index.Layout(r.Uint32())))
	head.Num, head.Ordinal, head.Since, head.Stamp = r.Uint32(), r.Uint32(), r.Uint(), int64(r.Fixed64())
	head.Traits = d.traits.decode(&r, r.Bytes(), readTraits)
	if death := r.Bytes(); head.Num == 0 {
		head.SetDeath(state.NeverLived)
	} else if len(death) > 0 {
		head.SetDeath(d.deaths.decode(&r, death, readDeath))
	}
	if r.More() {
		rest := codec.NewReader(r.Raw(len(r.Rest()))) // keeps r on the stack for plain heads
		head.Extra = readExtra(&rest, head.Since)
		r.Require(rest.Done() == nil)
	}
	return head, r.Done()
}
