package premise

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/internal/audit"
	"github.com/premise/premise/internal/wire"
)

// Moment is a point in the store's past. The zero Moment is now. In JSON it is
// a time, a date, or a seq as a number or a string.
type Moment struct {
	time  int64
	seq   uint64
	isSeq bool
}

// AtTime is the moment at which the store's clock read t. A time to come is now.
func AtTime(t time.Time) Moment { return Moment{time: nanos(t)} }

// AtSeq is the moment just after the change that wrote the event at seq. Seq 0
// is the empty store.
func AtSeq(seq uint64) Moment { return Moment{seq: seq, isSeq: true} }

// ParseMoment reads a seq, an RFC 3339 time, or a date as midnight UTC.
func ParseMoment(text string) (Moment, error) {
	m, err := parseMoment(text)
	if err != nil {
		return m, refuse(ErrInvalid, "as_of: %v", err).field("as_of")
	}
	return m, nil
}

func parseMoment(text string) (Moment, error) {
	if seq, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64); err == nil {
		return AtSeq(seq), nil
	}
	t, err := wire.ParseTime(text)
	return AtTime(t), err
}

// IsZero reports whether the moment is now.
func (m Moment) IsZero() bool { return m == Moment{} }

// String returns what [ParseMoment] reads, or "" for now.
func (m Moment) String() string {
	switch {
	case m.isSeq:
		return strconv.FormatUint(m.seq, 10)
	case m.IsZero():
		return ""
	default:
		return timeOf(m.time).Format(time.RFC3339Nano)
	}
}

// MarshalJSONTo implements json.MarshalerTo.
func (m Moment) MarshalJSONTo(enc *jsontext.Encoder) error {
	switch {
	case m.isSeq:
		return enc.WriteToken(jsontext.Uint(m.seq))
	case m.IsZero():
		return enc.WriteToken(jsontext.Null)
	default:
		return enc.WriteToken(jsontext.String(m.String()))
	}
}

var errNotAMoment = errors.New("must be a time, a date, or a seq, which is a whole number from 0")

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (m *Moment) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if *m = (Moment{}); token.Kind() == jsontext.KindNull {
		return nil
	}
	if *m, err = parseMoment(token.String()); err != nil && token.Kind() != jsontext.KindString {
		return errNotAMoment
	}
	return err
}

// resolve finds a moment in the trail.
func (a auditor) resolve(m Moment) (_ audit.Moment, err error) {
	if m.isSeq {
		if last := a.trail.Last(); m.seq > last {
			return audit.Moment{}, refuse(ErrInvalid, "as_of is seq %d, and the log ends at %d; give an earlier seq, or an RFC 3339 time", m.seq, last).field("as_of")
		}
		return a.trail.MomentAfter(m.seq)
	}
	at := audit.Moment{Seq: a.trail.Last(), Time: a.engine.Now()}
	if !m.IsZero() && m.time < at.Time {
		at.Time = m.time
		at.Seq, err = a.trail.SeqAt(m.time)
	}
	return at, err
}
