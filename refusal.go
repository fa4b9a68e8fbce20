package premise

import (
	"cmp"
	"fmt"

	"github.com/premise/premise/closure"
	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/state"
)

// refusal returns the error for reading a head that is in a state other than
// valid at seq. access is nil for a caller who sees everything.
func (s *Store) refusal(access *policy.Access, head *index.Head, current index.State, seq uint64) error {
	if current == head.State(seq) && (access == nil || seesWhy(access, head)) {
		return deadRecord{head}
	}
	if current == head.State(seq) && current == index.Stale {
		return veiledRecord{head}
	}
	// Rare: an expiry not yet logged, a missed cascade, or a hidden replacement.
	return s.describe(s.cachedAccess(), head, current, seq)
}

// seesWhy reports whether a caller may know all that a dead record's refusal says.
func seesWhy(access *policy.Access, head *index.Head) bool {
	if verdict := head.Notes().Verdict; verdict != nil {
		return access.Sees(verdict.Cause.Lane, verdict.Cause.Scope) && (verdict.Link == "" || access.Sees(verdict.LinkLane, verdict.LinkScope))
	}
	return access.Sees(head.Death().Cause.Lane, head.Death().Cause.Scope)
}

// deadRecord and veiledRecord are refusals that are one pointer wide, so that
// making an error of them allocates nothing. They are spelled out on demand.
type (
	deadRecord   struct{ head *index.Head }
	veiledRecord struct{ head *index.Head } // stale, of a cause that the caller cannot see
)

func (d deadRecord) Error() string        { return d.full().Error() }
func (d deadRecord) As(target any) bool   { return assign(target, d.full) }
func (d deadRecord) Is(target error) bool { return isCode(target, d.head.State(state.Latest)) }

func (d deadRecord) full() *Error {
	return describeLogged(d.head, state.Latest, func(string, commit.Token) bool { return true })
}

func (v veiledRecord) Error() string        { return v.full().Error() }
func (v veiledRecord) As(target any) bool   { return assign(target, v.full) }
func (v veiledRecord) Is(target error) bool { return isCode(target, index.Stale) }

func (v veiledRecord) full() *Error {
	return describeLogged(v.head, state.Latest, func(string, commit.Token) bool { return false })
}

// fixedError is an error that many calls share, so it hands out only copies.
type fixedError struct{ full *Error }

func (f fixedError) Error() string        { return f.full.Error() }
func (f fixedError) Is(target error) bool { return f.full.Is(target) }
func (f fixedError) As(target any) bool   { return assign(target, func() *Error { return new(*f.full) }) }

func isCode(target error, s index.State) bool {
	code, ok := target.(Code) //nolint:errorlint // errors.Is has unwrapped it
	return ok && string(code) == s.String()
}

func assign(target any, full func() *Error) bool {
	into, ok := target.(**Error)
	if ok {
		*into = full()
	}
	return ok
}

// requireValid returns the refusal of a record's newest head, or nil.
func (v sight) requireValid(head *index.Head) error {
	if current := v.stateOf(head); current != index.Valid {
		return v.describe(v.access, head, current, state.Latest)
	}
	return nil
}

// describe spells out why a head is in a state, which the log may not show yet.
func (s *Store) describe(access *policy.Access, head *index.Head, current index.State, seq uint64) *Error {
	if current == head.State(seq) {
		return describeLogged(head, seq, access.Sees)
	}
	err := &Error{Code: Code(current.String()), ID: head.ID(), State: publicState(current)}
	root := head
	if current == index.Stale {
		root = closure.FirstToExpire(s.graph, head, seq)
	}
	if root != nil && root.Details().ExpiresAt != 0 && root.Details().ExpiresAt <= s.engine.Now() {
		err.Cause = publicCause(expiryOf(root), access.Sees)
	}
	return err.worded()
}

// expiryOf is the cause for a version's expiry while that is not yet logged.
func expiryOf(head *index.Head) *commit.Cause {
	return &commit.Cause{Kind: commit.Expire, ID: head.ID(), Lane: head.Lane(), Scope: head.ScopeToken(), Time: head.Details().ExpiresAt}
}

func describeLogged(head *index.Head, seq uint64, sees func(lane string, scope commit.Token) bool) *Error {
	current := head.State(seq)
	err := &Error{Code: Code(current.String()), ID: head.ID(), State: publicState(current)}
	verdict := head.Notes().Verdict
	if verdict == nil {
		err.Cause = publicCause(head.Death().Cause, sees)
		return err.worded()
	}
	err.Cause = publicCause(verdict.Cause, sees)
	if current == index.Corrected {
		err.Correction = &Correction{ID: verdict.ID.Name(commit.CorrectionPrefix), Text: Hidden}
		if sees(verdict.Cause.Lane, verdict.Cause.Scope) {
			err.Correction.Text = verdict.Text
		}
	}
	if err.Replacement = verdict.Link; verdict.Link != "" && !sees(verdict.LinkLane, verdict.LinkScope) {
		err.Replacement = Hidden
	}
	return err.worded()
}

// publicCause leaves out whatever could tell of a record that the caller
// cannot see, its reason included.
func publicCause(cause *commit.Cause, sees func(lane string, scope commit.Token) bool) *Cause {
	public := &Cause{ID: Hidden, EventType: cause.Kind.EventType(), ActorProfile: cause.Profile, Timestamp: timeOf(cause.Time)}
	if cause.Call != (commit.EventID{}) {
		public.OpID = cause.Call.Name(commit.CallPrefix)
	}
	if sees(cause.Lane, cause.Scope) {
		public.ID, public.Reason = cause.ID, cause.Reason
	}
	return public
}

// happened says what an event did to the record at the root of a cause.
var happened = map[string]string{
	commit.Forget.EventType():    "was forgotten",
	commit.Erase.EventType():     "was erased",
	commit.Expire.EventType():    "expired",
	commit.Correct.EventType():   "was corrected",
	commit.Adjust.EventType():    "was adjusted",
	commit.Supersede.EventType(): "was superseded",
	commit.Revoke.EventType():    "was revoked",
}

// worded sets the message of a refusal from its other fields.
func (e *Error) worded() *Error {
	e.Message = fmt.Sprintf("%q is %s%s. %s", e.ID, e.State, e.why(), e.advice())
	return e
}

// why is what a refusal's message adds to the state. Any state but stale says
// by itself what happened.
func (e *Error) why() (why string) {
	cause := e.Cause
	switch {
	case e.State != Stale:
	case cause == nil:
		why = ": a premise is no longer valid"
	default:
		if why = ": it "; cause.ID != e.ID {
			why = fmt.Sprintf(": it rests on %q, which ", cause.ID)
		}
		why += cmp.Or(happened[cause.EventType], "was replaced by a new version")
	}
	if cause != nil && cause.Reason != "" {
		why += fmt.Sprintf(" (%q)", cause.Reason)
	}
	return why
}

var adviceByState = map[State]string{
	Erased:     "Its text is gone for good; put a new record if need be",
	Deleted:    "Do not rely on it; undelete it if that was a mistake",
	Revoked:    "Do not rely on it; put what you can confirm as a new record",
	Superseded: "Do not rely on it; search for what holds now",
	Corrected:  "Heed the correction, and readmit it with new content",
	Expired:    "If it still holds, readmit it with a new expires_at",
	Stale:      "Do not rely on it; explain shows what changed, then re-derive and readmit it",
}

func (e *Error) advice() string {
	if e.State == Superseded && e.Replacement != "" && e.Replacement != Hidden {
		return fmt.Sprintf("Get %q instead", e.Replacement)
	}
	return adviceByState[e.State]
}
