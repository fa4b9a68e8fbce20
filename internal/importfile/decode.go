package importfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/internal/wire"
)

// importOptions are fields of a put request that, in an import, belong to the whole file.
var importOptions = map[string]string{"confirm": "--confirm", "dry_run": "--dry-run"}

// decode is the authority on what a record means, and on what is wrong with it.
func decode[T any](r record, into *T) error {
	err := wire.Unmarshal(r.text, into)
	cause, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return err
	}
	e := r.fault(cause.Field, r.reword(cause))
	e.Line += bytes.Count(r.text[:cause.Offset], []byte("\n"))
	e.TooLarge = cause.TooLarge
	return e
}

// reword adds the advice that only makes sense for a file.
func (r record) reword(cause *wire.Error) string {
	switch option := importOptions[cause.Field]; {
	case cause.Field == "" && bytes.HasSuffix(r.text[:cause.Offset], []byte("}\r")):
		return "the lines end in a bare carriage return; save the file with LF or CRLF line endings"
	case !cause.Unknown || strings.HasPrefix(cause.Field, "signature."):
		return cause.Message
	case option != "":
		return fmt.Sprintf("field %q applies to the whole import, not to one record; remove it and use %s", cause.Field, option)
	case cause.Field == "type":
		return `unknown field "type"; in an MCP memory file it must be exactly "entity" or "relation", and otherwise --ignore-field drops it`
	}
	return cause.Message + "; to import without it, use --ignore-field"
}

func (r record) fault(field, message string) *Error {
	if r.element > 0 {
		message = fmt.Sprintf("array element %d: %s", r.element, message)
	}
	return &Error{Line: r.line, Field: field, Message: message}
}

// drop overwrites the named fields with spaces, which keeps the rest on their lines.
func (r record) drop(fields []string) error {
	if len(fields) == 0 {
		return nil
	}
	gaps, ok := findFields(bytes.TrimPrefix(r.text, []byte(wire.BOM)), fields)
	if !ok {
		return decode(r, new(map[string]jsontext.Value))
	}
	for _, gap := range gaps {
		for i, c := range gap {
			if c != '\n' {
				gap[i] = ' '
			}
		}
	}
	return nil
}

// findFields returns the parts of an object's text that hold the named fields
// and their commas. It fails if the object is malformed.
func findFields(text []byte, fields []string) (gaps [][]byte, ok bool) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	if token, err := dec.ReadToken(); err != nil || token.Kind() != jsontext.KindBeginObject {
		return nil, false
	}
	for keptAny := false; ; {
		start := dec.InputOffset()
		name, err := dec.ReadToken()
		if err != nil || name.Kind() == jsontext.KindEndObject {
			return gaps, err == nil
		}
		dropped := slices.Contains(fields, name.String())
		if dec.SkipValue() != nil {
			return nil, false
		}
		member := text[start:dec.InputOffset()] // with the comma before it
		if dropped {
			gaps = append(gaps, member)
		} else if !keptAny {
			gaps, keptAny = append(gaps, member[:bytes.IndexByte(member, '"')]), true
		}
	}
}
