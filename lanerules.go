package premise

import (
	"crypto/ed25519"

	"github.com/premise/premise/internal/policy"
)

// checkLaneRules checks a proposal against its lane and its signature.
func (c *call) checkLaneRules(p *proposal) error {
	lane := c.access.Policy.Lanes[p.lane]
	if err := c.checkSignature(p, &lane); err != nil {
		return err
	}
	if lane.Schema != "" {
		if err := c.tx.Registry.Validate(lane.Schema, p.content); err != nil {
			return refuse(ErrInvalid, "content does not fit the schema of lane %s: %v", p.lane, err).field("content")
		}
	}
	if p.old != nil { // an adopted lane may have become a home lane since
		lane.Home = p.old.Traits.Home
	}
	if lane.Home {
		return nil
	}
	for _, premise := range p.premises {
		if premise.Traits.Home {
			return refuse(ErrInvalid, "%q is in home lane %s, which other engines never see; cite it only from a home lane", premise.ID(), premise.Lane()).field("cites")
		}
	}
	return nil
}

func (c *call) checkSignature(p *proposal, lane *policy.Lane) error {
	switch {
	case p.signature != nil:
		return c.verifySignature(p)
	case !lane.Signed, p.isCopy() && !p.altered && p.old.Lineage().Signature != nil:
		return nil
	default:
		return refuse(ErrInvalid, "lane %s requires a signature; sign this with a registered key", p.lane).field("signature")
	}
}

func (c *call) verifySignature(p *proposal) error {
	key, ok := c.tx.Registry.Key(p.signature.Key)
	if !ok {
		return refuse(ErrInvalid, "key %.80q is not registered; ask an operator to register it", p.signature.Key).field("signature")
	}
	if key.Retired != 0 {
		return refuse(ErrInvalid, "key %q is retired; sign with a current key", key.Name).field("signature")
	}
	statement := *p.statement
	if statement.Key = key.Name; statement.Cites != nil {
		statement.Cites = c.refsOf(p.premises)
	}
	if len(key.PublicKey) != ed25519.PublicKeySize || !ed25519.Verify(key.PublicKey, statement.Bytes(), p.signature.Value) {
		return refuse(ErrInvalid, "the signature is not that of key %q over this %s; sign exactly what you send, with its scope, "+
			"its cites as refs and, for a revision, the ref of the current version", key.Name, statement.Op).field("signature")
	}
	return nil
}
