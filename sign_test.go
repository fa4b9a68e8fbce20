package premise_test

import (
	"crypto/ed25519"
	"testing"
	"time"

	"github.com/premise/premise"
)

func (m *memory) signer(name string) premise.Signer {
	public, private, _ := ed25519.GenerateKey(nil)
	must(m.KeyRegister(m.t.Context(), name, public))
	return premise.Signer{Key: name, Private: private}
}

var farOff = time.Unix(4_000_000_000, 0)

func TestTheDocumentedBytesAreWhatIsSigned(t *testing.T) {
	m := openMemory(t, nil)
	signer := m.signer("crawler")
	const documented = "premise-signature-v1\nop 3\nput\nkey 7\ncrawler\nid 4\nmenu\nlane 5\nfacts\ncontent 5\nCafé\n" +
		"expires_at 19\n4000000000000000000\nproperties 3\na:1\nproperties 3\nb:2\n"
	signature := &premise.Signature{Key: "crawler", Value: ed25519.Sign(signer.Private, []byte(documented))}
	draft := premise.Draft{ID: "menu", Content: "Café", ExpiresAt: farOff, Properties: []string{"b:2", "a:1"}, Signature: signature}
	if got := must(m.Put(t.Context(), draft)).Record.Provenance.Key; got != "crawler" {
		t.Fatalf("the key is %q", got)
	}
}

func TestASignatureCoversEveryField(t *testing.T) {
	m := openMemory(t, nil)
	ctx, signer := t.Context(), m.signer("tool")
	m.signer("other")
	m.put("old")
	m.put("second")
	signed := must(signer.Sign(premise.Draft{
		Content: "x", Cites: []string{m.put("first").Record.Ref}, Subject: "s", ExpiresAt: farOff, Authority: "a",
		Properties: []string{"k:v"}, Adjusts: []string{"old"}, Source: "web",
	}))
	for field, alter := range map[string]func(*premise.Draft){
		"id":         func(d *premise.Draft) { d.ID = "another" },
		"no id":      func(d *premise.Draft) { d.ID = "" },
		"lane":       func(d *premise.Draft) { d.Lane = "procedures" },
		"scope":      func(d *premise.Draft) { d.Scope = "ann" },
		"subject":    func(d *premise.Draft) { d.Subject = "" },
		"content":    func(d *premise.Draft) { d.Content = "y" },
		"cites":      func(d *premise.Draft) { d.Cites = []string{"second"} },
		"no cites":   func(d *premise.Draft) { d.Cites = nil },
		"expires_at": func(d *premise.Draft) { d.ExpiresAt = time.Time{} },
		"authority":  func(d *premise.Draft) { d.Authority = "b" },
		"properties": func(d *premise.Draft) { d.Properties = nil },
		"adjusts":    func(d *premise.Draft) { d.Adjusts = nil },
		"source":     func(d *premise.Draft) { d.Source = "" },
		"key":        func(d *premise.Draft) { d.Signature = &premise.Signature{Key: "other", Value: d.Signature.Value} },
		"no value":   func(d *premise.Draft) { d.Signature = &premise.Signature{Key: "tool"} },
	} {
		t.Run(field, func(t *testing.T) {
			draft := signed
			alter(&draft)
			refused(t, premise.ErrInvalid, errorOf(m.Put(ctx, draft)))
		})
	}
	refused(t, premise.ErrInvalid, errorOf(m.Scope("ann").Put(ctx, signed)))
	if must(m.Put(ctx, signed)).OpID == "" || must(m.Put(ctx, signed)).OpID != "" {
		t.Fatal("a signed put must be stored once")
	}
	refused(t, premise.ErrInvalid, errorOf(signer.Sign(premise.Draft{Content: "x", Cites: []string{"first"}})))
}

func TestALaneThatRequiresSignatures(t *testing.T) {
	m := openMemory(t, nil)
	ctx, signer := t.Context(), m.signer("tool")
	m.put("unsigned")
	m.setPolicy("[lanes.facts]\nrequire_signature = true")
	refused(t, premise.ErrInvalid, putIn(t, m.Store, "facts", "a", "x"))
	first := must(m.Put(ctx, must(signer.Sign(premise.Draft{ID: "a", Content: "one"})))).Record

	refused(t, premise.ErrInvalid, errorOf(m.Update(ctx, "a", premise.Revision{ExpiresAt: farOff})))
	toTwo := must(signer.SignUpdate("a", premise.Revision{Content: new("two"), IfRef: first.Ref}))
	toTwo.IfRef = ""
	second := must(m.Update(ctx, "a", toTwo)).Record
	if must(m.Update(ctx, "a", toTwo)).OpID != "" {
		t.Fatal("a retry was logged")
	}
	third := must(m.Update(ctx, "a", must(signer.SignUpdate("a", premise.Revision{Content: new("three"), IfRef: second.Ref})))).Record
	refused(t, premise.ErrInvalid, errorOf(m.Update(ctx, "a", toTwo)))

	m.forget("a")
	m.forget("unsigned")
	m.reopen()
	refused(t, premise.ErrInvalid, errorOf(m.Undelete(ctx, "unsigned", premise.UndeleteOptions{})))
	refused(t, premise.ErrInvalid, errorOf(m.Undelete(ctx, "a", premise.UndeleteOptions{ExpiresAt: farOff})))
	forReadmit := must(signer.SignReadmit("a", third.Ref, premise.ReadmitOptions{}))
	refused(t, premise.ErrInvalid, errorOf(m.Undelete(ctx, "a", premise.UndeleteOptions{Signature: forReadmit.Signature})))
	copied := must(m.As("agent").Undelete(ctx, "a", premise.UndeleteOptions{})).Record
	if copied.Provenance != third.Provenance || string(copied.Signature.Value) != string(third.Signature.Value) {
		t.Fatalf("the copy is %+v, and its original %+v", copied, third)
	}
	m.forget("a")
	must(m.Undelete(ctx, "a", must(signer.SignUndelete("a", copied.Ref, premise.UndeleteOptions{ExpiresAt: farOff}))))

	must(m.KeyRetire(ctx, "tool"))
	m.expect(premise.Valid, "a")
	refused(t, premise.ErrInvalid, errorOf(m.Put(ctx, must(signer.Sign(premise.Draft{Content: "late"})))))
	public := must(m.KeyList(ctx))[0].PublicKey
	refused(t, premise.ErrConflict, errorOf(m.KeyRegister(ctx, "tool", public)))
	refused(t, premise.ErrConflict, errorOf(m.KeyRegister(ctx, "alias", public)))
	refused(t, premise.ErrInvalid, errorOf(m.KeyRegister(ctx, "short", public[:31])))
}
