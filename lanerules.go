package premise

// checkLaneRules checks a proposal against its lane and its signature.
func (c *call) checkLaneRules(p *proposal) error {
	if p.signature != nil {
		return refuse(ErrInvalid, "key %.80q is not registered; register it, or leave the signature out", p.signature.Key).field("signature")
	}
	if c.access.Policy.Lanes[p.lane].Home {
		return nil
	}
	for _, premise := range p.premises {
		if premise.Traits.Value().Home {
			return refuse(ErrInvalid, "%q is in home lane %s, which other engines never see; cite it only from a home lane", premise.ID(), premise.Lane()).field("cites")
		}
	}
	return nil
}
