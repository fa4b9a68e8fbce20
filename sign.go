package premise

import (
	"cmp"
	"crypto/ed25519"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/signing"
)

// Signer signs what a tool writes. It needs no store. Sign last: a field that
// is changed afterwards breaks the signature. Cites must be refs.
type Signer struct {
	// Key is the name under which the public key was registered.
	Key     string
	Private ed25519.PrivateKey
}

// Sign returns a draft with its signature, and with an id if it had none. If it
// will be put through a handle that is bound to a scope, it must name that scope.
func (s Signer) Sign(d Draft) (_ Draft, err error) {
	if d.ID == "" {
		d.ID = mintID()
	}
	d.Signature, err = s.sign(d.statement())
	return d, err
}

// SignUpdate signs a revision of a record, whose IfRef must name the current version.
func (s Signer) SignUpdate(id string, r Revision) (_ Revision, err error) {
	r.Signature, err = s.sign(r.statement(id, r.IfRef))
	return r, err
}

// SignReadmit signs the readmission of a record whose last version is ref.
func (s Signer) SignReadmit(id, ref string, opts ReadmitOptions) (_ ReadmitOptions, err error) {
	opts.Signature, err = s.sign(opts.statement(commit.Readmit, id, ref))
	return opts, err
}

// SignUndelete signs the undeletion of a record whose last version is ref.
func (s Signer) SignUndelete(id, ref string, opts UndeleteOptions) (_ UndeleteOptions, err error) {
	opts.Signature, err = s.sign(opts.asReadmit().statement(commit.Undelete, id, ref))
	return opts, err
}

func (s Signer) sign(statement signing.Statement) (*Signature, error) {
	if err := requireName("key", s.Key); err != nil {
		return nil, err
	}
	if len(s.Private) != ed25519.PrivateKeySize {
		return nil, refuse(ErrInvalid, "the private key has %d bytes; give an Ed25519 key of %d", len(s.Private), ed25519.PrivateKeySize).field("key")
	}
	if _, ok := commit.ParseRef(statement.Replaces); !ok && statement.Op != signedOps[commit.Put] {
		return nil, refuse(ErrInvalid, "a signed revision names the version that it follows; give that version's ref").field("if_ref")
	}
	for _, cite := range statement.Cites {
		if _, ok := commit.ParseRef(cite); !ok {
			return nil, refuse(ErrInvalid, "a signature covers exact versions, and %.80q is not a ref; cite the ref that you read", cite).field("cites")
		}
	}
	statement.Key = s.Key
	return &Signature{s.Key, ed25519.Sign(s.Private, statement.Bytes())}, nil
}

var signedOps = map[commit.Kind]string{commit.Put: "put", commit.Update: "update", commit.Undelete: "undelete", commit.Readmit: "readmit"}

func (d *Draft) statement() signing.Statement {
	return signing.Statement{
		Op: signedOps[commit.Put], ID: d.ID, Lane: policy.LaneName(cmp.Or(d.Lane, policy.DefaultLane)), Scope: d.Scope,
		Subject: d.Subject, Content: d.Content, Cites: d.Cites, ExpiresAt: d.ExpiresAt, Authority: d.Authority,
		Properties: d.Properties, Adjusts: d.Adjusts, Source: d.Source,
	}
}

func (r *Revision) statement(id, replaces string) signing.Statement {
	shared := ReadmitOptions{Content: r.Content, Cites: r.Cites, ExpiresAt: r.ExpiresAt, Source: r.Source}
	statement := shared.statement(commit.Update, id, replaces)
	statement.NoExpiry = r.NoExpiry && r.ExpiresAt.IsZero()
	return statement
}

func (o *ReadmitOptions) statement(kind commit.Kind, id, replaces string) signing.Statement {
	return signing.Statement{
		Op: signedOps[kind], ID: id, Replaces: replaces, Content: *cmp.Or(o.Content, new(string)),
		Cites: o.Cites, NoCites: o.Cites != nil && len(o.Cites) == 0, ExpiresAt: o.ExpiresAt, Source: o.Source,
	}
}
