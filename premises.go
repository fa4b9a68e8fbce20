package premise

import (
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// bind turns a request's cites into valid versions, without repeats.
func (c *call) bind(cites []string, latest bool) ([]*index.Head, error) {
	if err := checkCount("cites", len(cites), MaxCites); err != nil {
		return nil, err
	}
	premises := make([]*index.Head, len(cites))
	for i, name := range cites {
		head, num := c.named(name)
		if head == nil || head.Num == 0 || !sees(c.access, head) {
			return nil, missingPremise(name)
		}
		if c.stateOf(head) != index.Valid || num != 0 && num != head.Num {
			return nil, c.stalePremise(head)
		}
		if num == 0 && head.Rewritten() && !latest {
			err := refuse(ErrAmbiguousPremise, "%q has had more than one content; read it, then cite its ref %s, or say latest", name, c.graph.Ref(head.Num))
			err.Ref = c.graph.Ref(head.Num).String()
			return nil, err.about(name).field("cites")
		}
		premises[i] = head
	}
	return distinct(premises), nil
}

// distinct drops repeats and keeps the order.
func distinct(heads []*index.Head) []*index.Head {
	const fewEnoughToScan = 64
	kept := heads[:0]
	var seen map[*index.Head]bool
	if len(heads) > fewEnoughToScan {
		seen = make(map[*index.Head]bool, len(heads))
	}
	for _, head := range heads {
		if seen[head] || seen == nil && slices.Contains(kept, head) {
			continue
		}
		if kept = append(kept, head); seen != nil {
			seen[head] = true
		}
	}
	return kept
}

func missingPremise(name string) error {
	if err := requireName("cites", name); err != nil {
		return err
	}
	return refuse(ErrMissingPremise, "the premise %q does not exist; put it first, or check the id", name).about(name).field("cites")
}

// stalePremise refuses to build on a version of a record: an old one, or the
// current one if that is not valid.
func (c *call) stalePremise(head *index.Head) *Error {
	if !sees(c.access, head) {
		return refuse(ErrStalePremise, "a premise is hidden from this caller; name the cites that you relied on").about(Hidden).field("cites")
	}
	current := c.stateOf(head)
	if current == index.Valid {
		err := refuse(ErrStalePremise, "the premise %q has changed since it was cited; read it again, re-derive, and cite its ref %s", head.ID(), c.graph.Ref(head.Num))
		err.Ref, err.State = c.graph.Ref(head.Num).String(), Superseded
		return err.about(head.ID()).field("cites")
	}
	err := c.describe(c.access, head, current, state.Latest)
	err.Code, err.Message = ErrStalePremise, "cite only valid records. The premise "+err.Message
	return err.field("cites")
}

// rebind returns the valid versions that say exactly what a version's premises
// said when it cited them.
func (c *call) rebind(head *index.Head) ([]*index.Head, error) {
	premises := make([]*index.Head, head.CiteCount())
	for i := range premises {
		num := head.Cite(i)
		heir := c.heirOf(c.graph.HeadOf(num))
		if heir == nil || !sees(c.access, heir) {
			return nil, c.stalePremise(c.graph.HeadOf(num))
		}
		if heir.Num != num {
			same, err := c.saysTheSame(num, heir)
			if err != nil {
				return nil, err
			}
			if !same {
				return nil, c.stalePremise(c.graph.HeadOf(num))
			}
		}
		premises[i] = heir
	}
	return distinct(premises), nil
}

// heirOf returns a record if it is valid, or else the valid holder of its
// subject, or nil.
func (v sight) heirOf(head *index.Head) *index.Head {
	if v.stateOf(head) == index.Valid {
		return head
	}
	if subject := head.Details().Claim.Subject; subject != (commit.Token{}) {
		if holder, _ := v.engine.State.Holder(subject); holder != nil && v.stateOf(holder) == index.Valid {
			return holder
		}
	}
	return nil
}

func (c *call) saysTheSame(num uint32, heir *index.Head) (bool, error) {
	if c.graph.Owner(num) == heir.Record && !heir.Rewritten() {
		return true, nil
	}
	cited, err := c.tx.Version(num)
	if err != nil {
		return false, err
	}
	content, err := c.contentOf(cited)
	return content == heir.Content(), err
}

// premisesFor returns the premises of a record's next version: those named, or
// if cites is nil its old ones.
func (c *call) premisesFor(old *index.Head, cites []string, latest bool) ([]*index.Head, error) {
	if cites == nil {
		return c.rebind(old)
	}
	for _, name := range cites {
		if head, _ := c.named(name); head == old {
			return nil, citesItself(old.ID())
		}
	}
	return c.bind(cites, latest)
}

func citesItself(id string) error {
	return refuse(ErrCycle, "%q cannot cite itself; cite what it rests on", id).about(id).field("cites")
}

// citesExactly reports whether a version's premises are these, in any order.
func citesExactly(head *index.Head, premises []*index.Head) bool {
	if head.CiteCount() != len(premises) {
		return false
	}
	old, next := make([]uint32, len(premises)), make([]uint32, len(premises))
	for i, premise := range premises {
		old[i], next[i] = head.Cite(i), premise.Num
	}
	slices.Sort(old)
	slices.Sort(next)
	return slices.Equal(old, next)
}
