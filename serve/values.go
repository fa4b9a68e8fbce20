package serve

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise"
)

// Fields of requests whose JSON is not that of a plain Go value.

// Expiry is an update's expires_at: a time, null to remove the expiry, or the zero value to keep it.
type Expiry struct {
	At    time.Time
	Never bool
}

// MarshalJSONTo implements json.MarshalerTo.
func (e Expiry) MarshalJSONTo(enc *jsontext.Encoder) error {
	if e.Never {
		return enc.WriteToken(jsontext.Null)
	}
	return json.MarshalEncode(enc, e.At)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (e *Expiry) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if e.Never = dec.PeekKind() == jsontext.KindNull; e.Never {
		return dec.SkipValue()
	}
	return json.UnmarshalDecode(dec, &e.At)
}

// Payload is a string, or any other JSON value in a form that ignores spacing
// and the order of fields. The zero Payload is absent. Do not declare a pointer
// to one: null never reaches the value behind a pointer.
type Payload struct {
	text        string
	given, null bool
}

// PayloadOf returns a text as a payload.
func PayloadOf(text string) Payload { return Payload{text: text, given: true} }

// MarshalJSONTo implements json.MarshalerTo.
func (p Payload) MarshalJSONTo(enc *jsontext.Encoder) error {
	if p.null {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteToken(jsontext.String(p.text))
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (p *Payload) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	kind := dec.PeekKind()
	*p = Payload{given: true, null: kind == jsontext.KindNull}
	if kind == jsontext.KindString {
		return json.UnmarshalDecode(dec, &p.text)
	}
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	// Numbers stay as written: as floats, two long ids could hash the same.
	value = value.Clone()
	err = value.Format(jsontext.ReorderRawObjects(true))
	p.text = string(value)
	return err
}

// Millis is a duration in milliseconds.
type Millis int64

// MillisOf rounds a duration up.
func MillisOf(d time.Duration) Millis {
	if d > 0 && d%time.Millisecond != 0 {
		return Millis(d.Milliseconds() + 1)
	}
	return Millis(d.Milliseconds())
}

// lease keeps a value that is out of range so, where multiplying could overflow.
func (m Millis) lease() time.Duration {
	return time.Duration(min(max(m, -1), MillisOf(premise.MaxLease)+1)) * time.Millisecond
}
