package index

import (
	"math"
	"time"
)

// State is a record's standing. Where several apply, the lowest counts.
type State uint8

const (
	Erased State = iota
	Deleted
	Revoked
	Superseded
	Corrected
	Expired
	Stale
	Valid
	Absent // no version of the record is in the graph

	StateCount = int(Absent) + 1
)

var stateNames = [StateCount]string{
	"erased", "deleted", "revoked", "superseded", "corrected", "expired", "stale", "valid", "not_found",
}

func (s State) String() string { return stateNames[s] }

// State returns the record's state as the log has it at seq. An expiry counts
// only once it is logged; see [Head.StateAt].
func (h *Head) State(seq uint64) State {
	switch {
	case h.Num == 0:
		return Absent
	case h.DeathAt(seq) == nil:
		return Valid
	case h.Notes().Verdict != nil:
		return h.Notes().Verdict.State
	default:
		return Stale
	}
}

// StateAt is State, with expiries that have passed by now taken into account.
func (h *Head) StateAt(seq uint64, now int64) State {
	return h.WithExpiry(h.State(seq), now)
}

// CanExpire reports whether anything in the closure of a head that is in the
// graph has an expiry.
func (h *Head) CanExpire() bool { return h.expirySecond != 0 }

// NearsExpiry reports whether that expiry has passed by now, or may have.
func (h *Head) NearsExpiry(now int64) bool { return now >= int64(h.expirySecond)*int64(time.Second) }

func (h *Head) noteExpiry() {
	if expires := h.Details().Expires; expires != 0 {
		h.expirySecond = uint32(min(max(expires/int64(time.Second), 1), math.MaxUint32))
	}
}

// WithExpiry corrects a logged state for the expiries that have passed by now.
func (h *Head) WithExpiry(logged State, now int64) State {
	switch extra := h.Details(); {
	case extra.ExpiresAt != 0 && extra.ExpiresAt <= now:
		return min(logged, Expired)
	case extra.Expires != 0 && extra.Expires <= now:
		return min(logged, Stale)
	default:
		return logged
	}
}
