package premise

import (
	"errors"
	"fmt"
	"time"

	"github.com/premise/premise/internal/dirlock"
	"github.com/premise/premise/internal/history"
	"github.com/premise/premise/wal"
)

// Code says what kind of refusal or failure an error is. Test for one with
// [errors.Is]; [errors.As] with an [*Error] gives the details.
type Code string

// A read of a record that is not valid fails with the code of its state.
const (
	ErrErased     Code = Code(Erased)
	ErrDeleted    Code = Code(Deleted)
	ErrRevoked    Code = Code(Revoked)
	ErrSuperseded Code = Code(Superseded)
	ErrCorrected  Code = Code(Corrected)
	ErrExpired    Code = Code(Expired)
	ErrStale      Code = Code(Stale)
	ErrNotFound   Code = Code(NotFound)
)

// A call that is refused with one of these codes has changed nothing.
const (
	ErrInvalid          Code = "invalid"           // the request is malformed, or breaks a lane's rules
	ErrTooLarge         Code = "too_large"         // it is past a limit
	ErrConflict         Code = "conflict"          // an id or key is taken, or the target is in another state
	ErrCycle            Code = "cycle"             // a write would invalidate its own premise
	ErrStalePremise     Code = "stale_premise"     // a cited version is not valid
	ErrMissingPremise   Code = "missing_premise"   // a cited record does not exist
	ErrAmbiguousPremise Code = "ambiguous_premise" // a cited id has had more than one content
	ErrBulkRevocation   Code = "bulk_revocation"   // it would take many records with it, and needs Confirm
	ErrRateLimited      Code = "rate_limited"      // too many of those were confirmed in an hour
	ErrDenied           Code = "denied"            // the caller's profile, scope or token forbids it
	ErrBusy             Code = "busy"              // the effect is in flight
	ErrIndeterminate    Code = "indeterminate"     // the effect may or may not have happened
	ErrBlocked          Code = "blocked"           // another effect, or a gap, must be resolved first
	ErrUnresolved       Code = "unresolved"        // the session has effects in flight or unresolved
)

// These codes are failures of the store, not refusals. A write that fails
// with ErrUnavailable may or may not be there after a reopen.
const (
	ErrUnavailable Code = "unavailable"
	ErrCorrupt     Code = "corrupt"
)

// ErrLocked is matched, besides [ErrUnavailable], by the error of an [Open]
// that found the directory in use.
var ErrLocked = errors.New("the store has another owner")

// Error returns the code itself.
func (c Code) Error() string { return string(c) }

// Hidden stands in for the id of a record that the caller may not read.
const Hidden = "hidden"

// Error is a refusal or failure in full. Its message says what to do next.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`

	ID          string      `json:"id,omitzero"`          // the record or premise at fault
	Ref         string      `json:"ref,omitzero"`         // its current version
	State       State       `json:"state,omitzero"`       // its state
	Cause       *Cause      `json:"cause,omitzero"`       // why it is not valid
	Correction  *Correction `json:"correction,omitzero"`  // what stands against it
	Replacement string      `json:"replacement,omitzero"` // the id of the record that superseded it
	Field       string      `json:"field,omitzero"`       // the request field at fault
	Line        int         `json:"line,omitzero"`        // the import line at fault
	Count       int         `json:"count,omitzero"`       // how many records the call would affect
	Sample      []string    `json:"sample,omitempty"`     // some of their ids
	Lanes       []string    `json:"lanes,omitempty"`      // the lanes to choose from

	Effects []EffectSummary `json:"effects,omitempty"` // the effects in the way

	wrapped error
}

// Error is the code and the message, or just the message if that names the
// state for which a record was refused.
func (e *Error) Error() string {
	if e.State != "" && e.Code == Code(e.State) {
		return e.Message
	}
	return string(e.Code) + ": " + e.Message
}

// Is reports whether target is the error's [Code].
func (e *Error) Is(target error) bool { return target == e.Code }

// Unwrap returns the failure underneath, if there is one.
func (e *Error) Unwrap() error { return e.wrapped }

// AsError returns err in full. An error from outside the store, such as a
// cancelled context, becomes [ErrUnavailable].
func AsError(err error) *Error {
	if full, ok := errors.AsType[*Error](err); ok {
		return full
	}
	_, logDamaged := errors.AsType[*wal.DamageError](err)
	if _, historyDamaged := errors.AsType[*history.DamageError](err); logDamaged || historyDamaged {
		return &Error{Code: ErrCorrupt, Message: err.Error() + ". " + corruptAdvice, wrapped: err}
	}
	if _, held := errors.AsType[*dirlock.HeldError](err); held {
		return &Error{Code: ErrUnavailable, Message: err.Error(), wrapped: errors.Join(ErrLocked, err)}
	}
	return &Error{Code: ErrUnavailable, Message: err.Error(), wrapped: err}
}

const corruptAdvice = `Keep this folder as it is, and make a new store: from a backup with "premise restore", or from what is left here with "premise salvage"`

// failure is AsError for a result that may be nil.
func failure(err error) error {
	if err == nil {
		return nil
	}
	return AsError(err)
}

// Cause is the change at the root of a record's invalidity.
type Cause struct {
	ID           string    `json:"id"` // the record that was changed
	OpID         string    `json:"op_id,omitzero"`
	EventType    string    `json:"event_type"`
	ActorProfile string    `json:"actor_profile,omitzero"`
	Reason       string    `json:"reason,omitzero"`
	Timestamp    time.Time `json:"timestamp"`
}

func refuse(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) field(name string) *Error {
	e.Field = name
	return e
}

func (e *Error) about(id string) *Error {
	e.ID = id
	return e
}
