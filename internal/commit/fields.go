package commit

import "github.com/premise/premise/internal/codec"

// These encodings are shared by commits and by the snapshot.

func WriteEventID(w *codec.Writer, id EventID) {
	w.Fixed64(uint64(id.Stream))
	w.Uint(id.N)
}

func ReadEventID(r *codec.Reader) EventID { return EventID{Stream(r.Fixed64()), r.Uint()} }

func WriteRef(w *codec.Writer, ref Ref) { WriteEventID(w, EventID{ref.Stream, uint64(ref.N)}) }

func ReadRef(r *codec.Reader) Ref { return Ref{Stream(r.Fixed64()), r.Uint32()} }

// WriteToken spends one byte on the zero token.
func WriteToken(w *codec.Writer, token Token) {
	if w.Bool(token != Token{}) {
		w.Raw(token[:])
	}
}

func ReadToken(r *codec.Reader) (token Token) {
	if r.Bool() {
		r.Fill(token[:])
	}
	return token
}

func WriteProvenance(w *codec.Writer, p Provenance) {
	w.Text(p.Profile)
	w.Text(p.Principal)
	w.Text(p.Source)
	w.Text(p.Key)
}

func ReadProvenance(r *codec.Reader) Provenance {
	return Provenance{Actor{r.Text(), r.Text()}, r.Text(), r.Text()}
}

func WriteAuthorship(w *codec.Writer, a Authorship) {
	WriteProvenance(w, a.Provenance)
	w.Int(a.Time)
}

func ReadAuthorship(r *codec.Reader) Authorship { return Authorship{ReadProvenance(r), r.Int()} }

func WriteCause(w *codec.Writer, c *Cause) {
	w.Byte(byte(c.Kind))
	w.Text(c.ID)
	w.Text(c.Lane)
	WriteToken(w, c.Scope)
	WriteEventID(w, c.Call)
	w.Text(c.Profile)
	w.Text(c.Reason)
	w.Int(c.Time)
}

func ReadCause(r *codec.Reader) *Cause {
	return &Cause{Kind(r.Byte()), r.Text(), r.Text(), ReadToken(r), ReadEventID(r), r.Text(), r.Text(), r.Int()}
}
