package premise

import (
	"cmp"
	"context"
	"slices"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// CorrectOptions have either Text or Retract.
type CorrectOptions struct {
	// Text says what is wrong with the record, or what is true instead.
	Text string `json:"text,omitzero"`
	// Retract is the id of a correction to take back.
	Retract string `json:"retract,omitzero"`
	Source  string `json:"source,omitzero"`
	Confirm bool   `json:"confirm,omitzero"`
	DryRun  bool   `json:"dry_run,omitzero"`
}

// CorrectionChange is what [Store.Correct] did.
type CorrectionChange struct {
	Change
	// Correction is the one that was pinned or retracted. A dry run has none.
	Correction *Correction `json:"correction,omitzero"`
}

// Correct pins a correction to a record that was never true, and makes stale
// all that rests on it; or retracts one. Retracting the last readmits the
// record if its premises allow, and otherwise leaves it stale.
func (s *Store) Correct(ctx context.Context, id string, opts CorrectOptions) (CorrectionChange, error) {
	var correction *Correction
	change, err := s.write(ctx, guard{opts.Confirm, opts.DryRun}, func(c *call) (err error) {
		if (opts.Text == "") == (opts.Retract == "") {
			return refuse(ErrInvalid, "give either text, to pin a correction, or retract, with the id of one").field("text")
		}
		if err := checkName("source", opts.Source); err != nil {
			return err
		}
		if c.result, err = c.annotatable(id, opts.Source); err != nil {
			return err
		}
		if opts.Retract != "" {
			correction, err = c.retract(c.result, &opts)
		} else {
			correction, err = c.pin(c.result, &opts)
		}
		return err
	})
	if err != nil || change.DryRun {
		correction = nil
	}
	return CorrectionChange{change, correction}, err
}

// annotatable is target for a change that writes no version. It must not bring
// text back to an erased record, nor come from a revoked authority.
func (c *call) annotatable(id, source string) (*index.Head, error) {
	head, err := c.target(id)
	if err != nil {
		return nil, err
	}
	if state.IsErased(head) {
		return nil, c.requireValid(head)
	}
	return head, c.checkRevocations(&proposal{scopeToken: head.ScopeToken(), source: source})
}

func (c *call) pin(head *index.Head, opts *CorrectOptions) (*Correction, error) {
	standing := c.tx.Standing(head, index.Corrected)
	if i := slices.IndexFunc(standing, func(mark *index.Mark) bool { return mark.Text == opts.Text }); i >= 0 {
		return &Correction{standing[i].ID.Name(commit.CorrectionPrefix), opts.Text}, nil
	}
	if err := cmp.Or(requireText("text", opts.Text, MaxReason), checkCount("corrections", len(standing)+1, MaxProperties)); err != nil {
		return nil, err
	}
	op := c.tx.OpOn(head, commit.Correct)
	op.Source, op.Text = opts.Source, &commit.Text{Content: opts.Text}
	return &Correction{c.tx.NextEvent().Name(commit.CorrectionPrefix), opts.Text}, c.tx.Emit(op)
}

func (c *call) retract(head *index.Head, opts *CorrectOptions) (*Correction, error) {
	id, ok := commit.ParseEventID(commit.CorrectionPrefix, opts.Retract)
	marks := head.Notes().Marks
	i := slices.IndexFunc(marks, func(mark index.Mark) bool { return mark.ID == id && mark.State == index.Corrected })
	if !ok || i < 0 {
		return nil, refuse(ErrNotFound, "%q has no correction %.80q; get names the one that stands against it", head.ID(), opts.Retract).about(head.ID()).field("retract")
	}
	correction := &Correction{opts.Retract, Hidden}
	if cause := marks[i].Cause; c.access.Sees(cause.Lane, cause.Scope) { // the id may have been made in two places
		correction.Text = marks[i].Text
	}
	return correction, c.lift(head, &marks[i], commit.Retract, opts.Source)
}

// lift takes back a correction or an adjustment, and readmits the record if
// nothing else stands against it.
func (c *call) lift(head *index.Head, mark *index.Mark, kind commit.Kind, source string) error {
	if mark.Lifted {
		return nil
	}
	op := c.tx.OpOn(head, kind)
	op.Mark, op.Link, op.Source = mark.ID, mark.Link, source
	stood := c.tx.Bears(mark, head)
	if err := c.tx.Do(op); err != nil {
		return err
	}
	if head = c.graph.Head(head.Record); !stood || c.stateOf(head) != index.Stale {
		return nil
	}
	_, err := c.tryReadmit(head)
	return err
}
