package wire

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Scope is a string that refuses "" and null, since a missing user id must not
// mean everyone. Declare the field as a Scope, not a pointer: null never reaches
// the value behind a pointer.
type Scope string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *Scope) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if kind := token.Kind(); kind != jsontext.KindString && kind != jsontext.KindNull {
		return expected("a string", kind)
	}
	name := token.String()
	if token.Kind() == jsontext.KindNull || name == "" {
		return errors.New("must not be empty or null; name the scope, or leave the field out if you mean none")
	}
	*s = Scope(name)
	return nil
}

// IDs is a list of ids or refs, written as an array or as one string. It is nil
// when absent or null, and empty but not nil for [].
type IDs []string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (ids *IDs) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	*ids, err = decodeStrings(dec, "an array of ids, or one id as a string", MaxItems)
	return err
}

// Properties is a list of "label:value" strings, written as such or as an object
// that maps each label to one value or several. It is nil when absent or null.
type Properties []string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (p *Properties) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	if dec.PeekKind() == jsontext.KindBeginObject {
		*p, err = decodeLabels(dec)
	} else {
		*p, err = decodeStrings(dec, `an array of "label:value" strings, or an object such as {"label": "value"}`, MaxItems)
	}
	if err != nil {
		return err
	}
	for _, property := range *p {
		if !IsProperty(property) {
			return fmt.Errorf(`%s needs both a label and a value, as in "team:payments"`, quote(property))
		}
	}
	return nil
}

// IsProperty reports whether s has the form "label:value".
func IsProperty(s string) bool {
	label, value, _ := strings.Cut(s, ":")
	return label != "" && value != ""
}

// A label is repeated for each of its values, so a small object could otherwise fill memory.
const maxPropertyBytes = 16 << 20

var errPropertiesTooLarge = fmt.Errorf("labels and values come to more than %d bytes", maxPropertyBytes)

func decodeLabels(dec *jsontext.Decoder) ([]string, error) {
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	properties, size := []string{}, 0
	for {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() == jsontext.KindEndObject {
			return properties, err
		}
		label := token.String()
		if strings.Contains(label, ":") {
			return nil, errors.New("a label cannot contain a colon")
		}
		values, err := decodeStrings(dec, someStrings, MaxItems)
		if err != nil {
			return nil, err
		}
		if len(properties)+len(values) > MaxItems {
			return nil, atList(dec)
		}
		for _, value := range values {
			if size += len(label) + len(value); size > maxPropertyBytes {
				return nil, errPropertiesTooLarge
			}
			properties = append(properties, label+":"+value)
		}
	}
}

const someStrings = "a string or an array of strings"

func decodeList(dec *jsontext.Decoder, list *[]string) (err error) {
	*list, err = decodeStrings(dec, someStrings, MaxItems)
	return err
}

// Texts is a list of strings that may be longer than [MaxItems].
type Texts []string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *Texts) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	*t, err = decodeStrings(dec, someStrings, math.MaxInt)
	return err
}

// decodeStrings reads null, one string or an array of them; want words the refusal of anything else.
func decodeStrings(dec *jsontext.Decoder, want string, most int) ([]string, error) {
	token, err := dec.ReadToken()
	switch {
	case err != nil || token.Kind() == jsontext.KindNull:
		return nil, err
	case token.Kind() == jsontext.KindString:
		return []string{token.String()}, nil
	case token.Kind() != jsontext.KindBeginArray:
		return nil, atLastToken(dec, expected(want, token.Kind()))
	}
	list := []string{}
	for {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() == jsontext.KindEndArray {
			return list, err
		}
		if token.Kind() != jsontext.KindString {
			return nil, atLastToken(dec, expected("a string", token.Kind()))
		}
		if len(list) == most {
			return nil, atList(dec)
		}
		list = append(list, token.String())
	}
}

// atLastToken blames an element, where the library would blame the whole list.
func atLastToken(dec *jsontext.Decoder, err error) error {
	return &json.SemanticError{JSONPointer: dec.StackPointer(), ByteOffset: dec.InputOffset(), Err: err}
}
