// Package ledger keeps the sessions of agents and the changes they made to the
// outside world.
//
// A session or an effect is stored as the set of facts logged about it, and its
// status is worked out from that set. So engines agree whatever order the facts
// reach them in, and a fact whose cause has yet to arrive simply waits. A fact
// that overrules others says which ones its writer had seen; any that it had
// not still counts against it.
//
// The package does no I/O, and its callers provide the locking.
package ledger

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise/internal/commit"
)

// State is what is known of an effect's outcome.
type State string

const (
	InFlight      State = "IN_FLIGHT"
	Committed     State = "FULLY_COMMITTED"
	RolledBack    State = "ROLLED_BACK"
	Indeterminate State = "INDETERMINATE_PARTIAL"
)

// Verdict is how an attempt's claim on its key ended.
type Verdict string

const (
	Won       Verdict = "won"
	Lost      Verdict = "lost"
	Withdrawn Verdict = "withdrawn"
)

// SessionPrefix starts the id of a session.
const SessionPrefix = "ses_"

// Detail is the payload of a ledger operation. Nothing in it is erasable.
type Detail struct {
	Session string `json:"session,omitzero"`
	Resumes string `json:"resumes,omitzero"`
	Attempt int    `json:"attempt,omitzero"`
	// Position counts the effects that the session had begun before.
	Position    int          `json:"position,omitzero"`
	Environment string       `json:"environment,omitzero"`
	Idempotent  bool         `json:"idempotent,omitzero"`
	Cites       []commit.Ref `json:"cites,omitempty"`
	// Until is when a lease ends; in a lapse, the latest end that it applies to.
	Until int64 `json:"until,omitzero,string"`
	State State `json:"state,omitzero"`
	// Claims marks an attempt that may not run until it has won its key.
	Claims  bool    `json:"claims,omitzero"`
	Verdict Verdict `json:"verdict,omitzero"`
	Round   int     `json:"round,omitzero"`
	// Seen is the facts that a retry, a resolution or a release took into account.
	Seen commit.Seen `json:"seen,omitempty"`
	// Erasures is the erasures of its scope that the writer knew of.
	Erasures commit.Seen `json:"erasures,omitempty"`
}

// Text is the erasable part of a fact.
type Text struct {
	Scope       string `json:"scope,omitzero"`
	Key         string `json:"key,omitzero"`
	Target      string `json:"target,omitzero"`
	PayloadHash string `json:"payload_hash,omitzero"`
	// Note is a receipt, evidence, a step or a session's name.
	Note string `json:"note,omitzero"`
}

// Fact is one operation on a session or an effect.
type Fact struct {
	Event commit.EventID `json:"event"`
	Kind  commit.Kind    `json:"kind"`
	Time  int64          `json:"time"`
	// Intent names the attempt that the fact is about, by the event that began
	// it. Its number would not do: two engines can give out the same.
	Intent commit.EventID `json:"intent,omitzero"`
	Detail
	// Text is nil if there was none, or it was erased or withheld.
	Text *Text `json:"text,omitzero"`
}

// Note returns the fact's note, if it still has one.
func (f *Fact) Note() string {
	if f.Text == nil {
		return ""
	}
	return f.Text.Note
}

// IsReport reports whether the fact states an outcome.
func (f *Fact) IsReport() bool {
	return f.Kind == commit.FinishEffect || f.Kind == commit.ResolveEffect
}

// Compare orders facts by time, the same way on every engine. The order is for
// showing them and for breaking ties: no state depends on it.
func (f *Fact) Compare(other *Fact) int {
	return cmp.Or(cmp.Compare(f.Time, other.Time), f.Event.Compare(other.Event))
}

// Op returns the operation that logs a fact about a topic.
func (t *Topic) Op(f *Fact) (op *commit.Op, err error) {
	op = &commit.Op{Kind: f.Kind, ID: t.ID, Lane: t.Lane, Scope: t.Scope, Home: t.Home, Key: t.Key, Mark: f.Intent}
	if op.Payload, err = json.Marshal(&f.Detail); err != nil || f.Text == nil || t.Erased {
		return op, err
	}
	op.Text = &commit.Text{Scope: f.Text.Scope, Content: f.Text.Note}
	if f.Kind == commit.BeginEffect {
		content, err := json.Marshal(&Text{Key: f.Text.Key, Target: f.Text.Target, PayloadHash: f.Text.PayloadHash})
		op.Text.Content = string(content)
		return op, err
	}
	return op, nil
}

// factOf is the inverse of [Topic.Op].
func factOf(e *commit.Event) (*Fact, error) {
	op := e.Op
	f := &Fact{Event: e.ID, Kind: op.Kind, Time: e.Header.Time, Intent: op.Mark}
	err := json.Unmarshal(op.Payload, &f.Detail)
	if op.Kind == commit.BeginEffect {
		f.Intent = e.ID
	}
	if op.Text != nil && err == nil {
		err = f.setText(op.Text)
	}
	if err == nil && (op.ID == "" || f.IsReport() && !f.State.IsOutcome()) {
		err = errors.New("it lacks an id or an outcome")
	}
	if err != nil {
		return nil, fmt.Errorf("%s of %q is malformed: %w", op.Kind.EventType(), op.ID, err)
	}
	return f, nil
}

func (f *Fact) setText(text *commit.Text) error {
	if f.Text = (&Text{Scope: text.Scope}); f.Kind == commit.BeginEffect {
		return json.Unmarshal([]byte(text.Content), f.Text)
	}
	f.Text.Note = text.Content
	return nil
}

// IsOutcome reports whether an attempt can finish in the state.
func (s State) IsOutcome() bool { return s == Committed || s == RolledBack || s == Indeterminate }
