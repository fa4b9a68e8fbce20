package history

import (
	"bytes"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
)

// The verdict is not stored: loading a head judges it again.

func writeNotes(w *codec.Writer, notes *index.Notes) {
	codec.WriteList(w, notes.Marks, writeMark)
	codec.WriteList(w, notes.Properties, writeProperty)
	codec.WriteList(w, notes.Waiting, writeWaiting)
	codec.WriteList(w, notes.Rivals, writeRival)
}

func readNotes(r *codec.Reader) *index.Notes {
	return &index.Notes{
		Marks:      codec.ReadList(r, readMark),
		Properties: codec.ReadList(r, readProperty),
		Waiting:    codec.ReadList(r, readWaiting),
		Rivals:     codec.ReadList(r, readRival),
	}
}

func writeMark(w *codec.Writer, m index.Mark) {
	w.Byte(byte(m.State))
	commit.WriteEventID(w, m.ID)
	w.Uint(m.Seq)
	commit.WriteRef(w, m.Version)
	w.Bool(m.Lifted)
	w.Bool(m.Home)
	w.Text(m.Link)
	w.Text(m.LinkLane)
	commit.WriteToken(w, m.LinkScope)
	w.Text(m.Text)
	if m.State != index.Valid {
		commit.WriteCause(w, m.Cause)
	}
}

func readMark(r *codec.Reader) index.Mark {
	m := index.Mark{
		State: index.State(r.Byte()), ID: commit.ReadEventID(r), Seq: r.Uint(), Version: commit.ReadRef(r),
		Lifted: r.Bool(), Home: r.Bool(), Link: r.Text(), LinkLane: r.Text(), LinkScope: commit.ReadToken(r), Text: r.Text(),
	}
	if r.Require(m.State <= index.Valid); m.State != index.Valid {
		m.Cause = commit.ReadCause(r)
	}
	return m
}

func writeProperty(w *codec.Writer, p index.Property) {
	w.Byte(byte(p.Facet))
	w.Text(p.Value)
	w.Int(p.Stamp)
	w.Bool(p.Removed)
	w.Text(p.Lane)
	writeRealm(w, p.Realm)
}

func readProperty(r *codec.Reader) index.Property {
	return index.Property{
		Facet: commit.Facet(r.Byte()), Value: r.Text(), Stamp: r.Int(), Removed: r.Bool(), Lane: r.Text(), Realm: readRealm(r),
	}
}

// writeWaiting stores a waiting version as a commit of one operation.
func writeWaiting(w *codec.Writer, waiting index.Waiting) {
	var encoded, scratch codec.Writer
	waiting.Header.Append(&encoded)
	waiting.Header.AppendOp(&encoded, &scratch, &waiting.Op)
	w.Bytes(encoded)
	w.Uint(waiting.Seq)
	w.Bool(waiting.Withheld)
	if w.Bool(waiting.Op.Text != nil) {
		commit.WriteText(w, waiting.Op.Text)
	}
}

func readWaiting(r *codec.Reader) (waiting index.Waiting) {
	c, err := commit.Decode(bytes.Clone(r.Bytes()))
	if err == nil {
		waiting.Header = c.Header
		_, err = c.OpAt(0, &waiting.Op)
	}
	r.Require(err == nil && waiting.Op.Kind.IsVersion())
	if waiting.Seq, waiting.Withheld = r.Uint(), r.Bool(); r.Bool() {
		waiting.Op.Text = commit.ReadText(r)
	}
	return waiting
}

func writeRival(w *codec.Writer, rival index.Rival) {
	w.Text(rival.Lane)
	writeRealm(w, rival.Realm)
	writeClaim(w, rival.Claim)
	codec.WriteList(w, rival.Seen, commit.WriteEventID)
}

func readRival(r *codec.Reader) index.Rival {
	return index.Rival{Lane: r.Text(), Realm: readRealm(r), Claim: readClaim(r), Seen: codec.ReadList(r, commit.ReadEventID)}
}

func writeRealm(w *codec.Writer, realm commit.Realm) {
	commit.WriteToken(w, realm.Scope)
	w.Bool(realm.Home)
}

func readRealm(r *codec.Reader) commit.Realm {
	return commit.Realm{Scope: commit.ReadToken(r), Home: r.Bool()}
}

func writeClaim(w *codec.Writer, claim index.Claim) {
	commit.WriteToken(w, claim.Subject)
	w.Int(claim.Stamp)
}

func readClaim(r *codec.Reader) index.Claim {
	return index.Claim{Subject: commit.ReadToken(r), Stamp: r.Int()}
}
