package ledger

import (
	"cmp"
	"slices"

	"github.com/premise/premise/internal/commit"
)

// Effect is what the facts about an effect come to.
type Effect struct {
	*Topic
	State State
	// Attempts leaves out those that lost or withdrew their claim, and ends with
	// the current one. It is empty if nothing is known to have been let run.
	Attempts []Attempt
	// Begin is the fact that began the current attempt, or else a withdrawn one.
	Begin *Fact
	// Receipt is the report that decided the state, if one did.
	Receipt *Fact
	// Lease is when the current attempt's lease ends; 0 if it holds none.
	Lease int64
	// Clashes says that its key was let run on two engines at once.
	Clashes bool

	// heard is the facts that a retry or a resolution has overruled, and settled
	// those that a resolution has.
	heard, settled commit.Seen
	resolved       bool
}

// Attempt is one try at an effect.
type Attempt struct {
	*Fact
	// Pending says that it has yet to win its claim.
	Pending bool
	// Undone says that it is known to have changed nothing.
	Undone bool
}

// Keyed reports whether the effect has an idempotency key. Resolving gives one.
func (e *Effect) Keyed() bool { return e.Key != commit.Token{} || e.resolved }

// Quarantined reports whether the effect was committed with no key.
func (e *Effect) Quarantined() bool { return e.State == Committed && !e.Keyed() }

// Unresolved reports whether the effect needs someone to find out the truth.
func (e *Effect) Unresolved() bool { return e.State == Indeterminate || e.Quarantined() }

// Open reports whether the effect is in flight or unresolved.
func (e *Effect) Open() bool { return e.State == InFlight || e.Unresolved() }

// WasDoubted reports whether the effect has ever lapsed, ended unsure or been
// resolved, so that a probe of it may still be under way.
func (e *Effect) WasDoubted() bool {
	return slices.ContainsFunc(e.Facts, func(f *Fact) bool {
		return f.Kind == commit.LapseEffect || f.State == Indeterminate || f.Kind == commit.ResolveEffect
	})
}

// Text returns what the effect was begun with. ok is false if that is gone.
func (e *Effect) Text() (text Text, ok bool) {
	for _, f := range slices.Backward(e.Facts) {
		if f.Kind == commit.BeginEffect && f.Text != nil {
			if text = *f.Text; text.Key == "" && e.resolved {
				text.Key = e.ID
			}
			return text, true
		}
	}
	return Text{}, false
}

// Standing lists the current attempt, and the others that may have changed something.
func (e *Effect) Standing() []Attempt {
	return slices.DeleteFunc(slices.Clone(e.Attempts), func(a Attempt) bool { return a.Undone && a.Fact != e.Begin })
}

// Cites lists the premises of the standing attempts.
func (e *Effect) Cites() []commit.Ref {
	standing := e.Standing()
	if len(standing) == 1 {
		return standing[0].Cites
	}
	var cites []commit.Ref
	for _, attempt := range standing {
		cites = append(cites, attempt.Cites...)
	}
	slices.SortFunc(cites, commit.Ref.Compare)
	return slices.Compact(cites)
}

// judge works out an effect from its own facts. It returns nil if none began it.
func judge(t *Topic) *Effect {
	if t == nil {
		return nil
	}
	e := &Effect{Topic: t, State: RolledBack, Begin: t.First(commit.BeginEffect)}
	if e.Begin == nil {
		return nil
	}
	if e.findAttempts(); len(e.Attempts) == 0 {
		return e
	}
	e.Begin = e.Attempts[len(e.Attempts)-1].Fact
	for _, f := range t.Facts {
		if f.Kind == commit.ResolveEffect && e.attempt(f.Intent) != nil {
			e.heard, e.settled, e.resolved = union(e.heard, f.Seen), union(e.settled, f.Seen), true
		}
	}
	e.markUndone()
	e.judgeCurrent()
	if e.Clashes = e.hasTwins(); e.Clashes || e.doubtsEarlier() {
		e.State, e.Receipt = Indeterminate, nil
	}
	return e
}

func (e *Effect) findAttempts() {
	var verdicts map[commit.EventID]Verdict
	for _, f := range e.Facts {
		if f.Kind == commit.ClaimEffect {
			if verdicts == nil {
				verdicts = map[commit.EventID]Verdict{}
			}
			verdicts[f.Intent] = f.Verdict
		}
	}
	for _, f := range e.Facts {
		if verdict := verdicts[f.Intent]; f.Kind == commit.BeginEffect && (verdict == "" || verdict == Won) {
			e.Attempts = append(e.Attempts, Attempt{Fact: f, Pending: f.Claims && verdict == ""})
			e.heard = union(e.heard, f.Seen)
		}
	}
	slices.SortStableFunc(e.Attempts, func(a, b Attempt) int {
		return cmp.Or(cmp.Compare(a.Attempt, b.Attempt), cmp.Compare(a.rank(), b.rank()))
	})
}

// rank puts an attempt that may run after one of the same number that may not yet.
func (a Attempt) rank() int {
	if a.Pending {
		return 0
	}
	return 1
}

func (e *Effect) attempt(intent commit.EventID) *Attempt {
	for i := len(e.Attempts) - 1; i >= 0; i-- {
		if e.Attempts[i].Event == intent {
			return &e.Attempts[i]
		}
	}
	return nil
}

func (e *Effect) markUndone() {
	for i := range e.Attempts {
		e.Attempts[i].Undone = e.settled.Covers(e.Attempts[i].Event)
	}
	for _, outcome := range [...]State{RolledBack, Committed} {
		for _, f := range e.Facts {
			if f.State == outcome && !e.settled.Covers(f.Event) {
				if attempt := e.attempt(f.Intent); attempt != nil {
					attempt.Undone = outcome == RolledBack
				}
			}
		}
	}
}

// judgeCurrent sets the state from what was said of the current attempt alone.
func (e *Effect) judgeCurrent() {
	lease, lapsed := e.Begin.Until, int64(0)
	var unsure, sure, contradicted bool
	for _, f := range e.Facts {
		switch {
		case f.Intent != e.Begin.Event:
		case f.Kind == commit.RenewEffect:
			lease = max(lease, f.Until)
		case f.Kind == commit.LapseEffect:
			lapsed = max(lapsed, f.Until)
		case !f.IsReport() || e.settled.Covers(f.Event):
		case f.State == Indeterminate:
			unsure = true
		default:
			sure = sure || f.Kind == commit.FinishEffect
			contradicted = contradicted || e.Receipt != nil && e.Receipt.State != f.State
			if e.Receipt == nil || e.Receipt.Kind == commit.FinishEffect && f.Kind == commit.ResolveEffect {
				e.Receipt = f
			}
		}
	}
	switch {
	case e.Receipt == nil && !unsure && lapsed < lease:
		e.State, e.Lease = InFlight, lease
	// An attempt that ends unsure after a probe found nothing may have acted since.
	case e.Receipt == nil, contradicted, unsure && !sure && e.Receipt.State == RolledBack:
		e.State, e.Receipt = Indeterminate, nil
	default:
		e.State = e.Receipt.State
	}
}

// doubtsEarlier reports whether an earlier attempt puts the state in doubt: it
// turned out to have committed, or the rollback of a retry leaves it unknown.
func (e *Effect) doubtsEarlier() bool {
	earlier := e.Attempts[:len(e.Attempts)-1]
	if e.State == RolledBack && slices.ContainsFunc(earlier, func(a Attempt) bool { return !a.Undone }) {
		return true
	}
	return slices.ContainsFunc(e.Facts, func(f *Fact) bool {
		return f.State == Committed && f.Intent != e.Begin.Event && !e.heard.Covers(f.Event) && e.attempt(f.Intent) != nil
	})
}

// hasTwins reports whether two engines each let the same retry run.
func (e *Effect) hasTwins() bool {
	for i := 1; i < len(e.Attempts); i++ {
		a, b := e.Attempts[i-1], e.Attempts[i]
		if a.Attempt == b.Attempt && !a.Pending && (e.unheard(a) || e.unheard(b)) {
			return true
		}
	}
	return false
}

// unheard reports whether an attempt, of this effect or of another with its
// key, may have run and has not been taken into account.
func (e *Effect) unheard(a Attempt) bool { return !a.Pending && !a.Undone && !e.heard.Covers(a.Event) }

// weigh makes the effect indeterminate if another ran under its key.
func (e *Effect) weigh(rival *Effect) {
	ran := slices.ContainsFunc(e.Attempts, func(a Attempt) bool { return !a.Pending && !a.Undone })
	if ran && slices.ContainsFunc(rival.Attempts, e.unheard) {
		e.State, e.Receipt, e.Clashes = Indeterminate, nil, true
	}
}
