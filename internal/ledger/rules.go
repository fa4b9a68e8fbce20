package ledger

import (
	"slices"

	"github.com/premise/premise/internal/commit"
)

// Intent is a request to begin an effect.
type Intent struct {
	Session     string
	Lane        string
	Scope, Key  commit.Token
	Environment string
	Text        Text
}

// Answer is what the ledger says to an intent.
type Answer uint8

const (
	Run      Answer = iota
	Done            // the key's effect is committed
	Mismatch        // the key is known with another target, environment or payload
	Spent           // the key's effect has lost its text, so nothing can be checked
	Busy            // the effect is in flight
	Unknown         // the effect is indeterminate
	Blocked         // another effect is unresolved
)

// Decide answers an intent. The effect is the one that the answer is about; with
// Run, the one to retry, or nil.
func (l *Ledger) Decide(in *Intent) (Answer, *Effect) {
	own := l.Holder(in.Key)
	if own != nil {
		if answer := own.Answer(in); answer != Run || own.State == Indeterminate {
			return answer, own
		}
	}
	here := place{in.Lane, in.Scope, in.Environment, in.Text.Target}
	var blocker *Effect
	for _, e := range l.openAmong(slices.Values([]map[string]struct{}{l.open[here]})) {
		switch {
		case e.place() != here:
		case in.Key == commit.Token{} && e.Lease != 0 && e.matches(in):
			return Busy, e
		case blocker == nil && e.Unresolved():
			blocker = e
		}
	}
	if blocker == nil {
		blocker = l.inherited(in.Session)
	}
	if blocker != nil {
		return Blocked, blocker
	}
	return Run, own
}

// Holder returns the effect that answers for a key, or nil. Of several, it is
// the one that says most against running again.
func (l *Ledger) Holder(key commit.Token) (holder *Effect) {
	for _, id := range l.byKey[key] {
		if e := l.Effect(id); holder == nil || e.weight() > holder.weight() {
			holder = e
		}
	}
	return holder
}

func (e *Effect) weight() int {
	if e.Clashes {
		return 4
	}
	return slices.Index([]State{RolledBack, Indeterminate, InFlight, Committed}, e.State)
}

// Answer is what the effect says to an intent with its key.
func (e *Effect) Answer(in *Intent) Answer {
	_, hasText := e.Text()
	switch {
	case e.Begin.Environment != in.Environment, hasText && !e.matches(in):
		return Mismatch
	case e.State == Committed:
		return Done
	case e.State == Indeterminate && (!e.Begin.Idempotent || !hasText || e.Clashes):
		return Unknown
	case e.Lease != 0:
		return Busy
	case !hasText:
		return Spent
	default:
		return Run
	}
}

func (e *Effect) matches(in *Intent) bool {
	text, _ := e.Text()
	return text.Target == in.Text.Target && text.PayloadHash == in.Text.PayloadHash
}

// inherited returns an unresolved effect of a session that this one resumes.
func (l *Ledger) inherited(session string) *Effect {
	resumes := l.Session(session).First(commit.OpenSession).Resumes
	if resumes == "" {
		return nil
	}
	lineage := l.Lineage(resumes)
	for _, e := range l.Open() {
		if e.Unresolved() && lineage[e.Begin.Session] {
			return e
		}
	}
	return nil
}

// Position returns the place of a session's next effect among its others.
func (l *Ledger) Position(session string) int { return len(l.bySession[session]) }

// Numbered returns the attempt with a number, or nil. If two engines each gave
// that number out, it is the one whose stream is own.
func (e *Effect) Numbered(number int, own func(commit.Stream) bool) (found *Fact) {
	for _, a := range e.Attempts {
		if a.Attempt == number && (found == nil || own(a.Event.Stream)) {
			found = a.Fact
		}
	}
	return found
}

// Logged lists the effect's facts of one kind about one attempt.
func (e *Effect) Logged(kind commit.Kind, attempt *Fact) []*Fact {
	return slices.DeleteFunc(slices.Clone(e.Facts), func(f *Fact) bool { return f.Kind != kind || f.Intent != attempt.Event })
}

// Lapse returns the fact that ends the current lease, with any renewal of it
// that reaches no further than until.
func (e *Effect) Lapse(until int64) *Fact {
	return &Fact{Kind: commit.LapseEffect, Intent: e.Begin.Event, Detail: Detail{Attempt: e.Begin.Attempt, Until: until}}
}
