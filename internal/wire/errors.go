package wire

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Error says why a request was refused.
type Error struct {
	Field    string // a path such as "ops.2.op"; empty if the fault is in no one field
	Message  string // complete by itself: it names the field too
	TooLarge bool   // a limit was passed
	Unknown  bool   // the request has no such field
	Offset   int    // in bytes from the start of the JSON, at or just before the fault
}

func (e *Error) Error() string { return e.Message }

// maxQuoted bounds how many characters of the caller's text a message repeats.
const maxQuoted = 64

func clip(s string) string {
	if head := fmt.Sprintf("%.*s", maxQuoted, s); len(head) < len(s) {
		return head + "..."
	}
	return s
}

func quote(s string) string { return strconv.Quote(clip(s)) }

// explain rewords an error that the JSON library gave for data.
func explain(err error, data []byte) *Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(syntax, data)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return &Error{Message: err.Error()}
	}
	e := &Error{Field: fieldPath(semantic.JSONPointer), Offset: int(semantic.ByteOffset)}
	if errors.Is(err, json.ErrUnknownName) {
		e.Unknown = true
		e.Message = "unknown field " + strconv.Quote(e.Field) + advise(semantic.JSONPointer.LastToken(), semantic.GoType)
	} else {
		e.TooLarge = errors.Is(err, errPropertiesTooLarge) || errors.Is(err, ErrTooManyItems)
		e.Message = inField(e.Field, mismatch(semantic))
	}
	return e
}

func explainSyntax(err *jsontext.SyntacticError, data []byte) *Error {
	e := &Error{Field: fieldPath(err.JSONPointer), Offset: min(int(err.ByteOffset), len(data))}
	rest := data[e.Offset:]
	var problem string
	switch r, size := utf8.DecodeRune(rest); {
	case errors.Is(err, jsontext.ErrDuplicateName):
		problem = "given more than once; keep one"
	case errors.Is(err, io.ErrUnexpectedEOF):
		problem = "the JSON ends too soon; a closing quote, bracket or brace is missing"
	case r == utf8.RuneError && size == 1:
		problem = fmt.Sprintf("byte 0x%02X is not valid UTF-8; convert the text to UTF-8", rest[0])
	case jsontext.Value(data[:e.Offset]).IsValid():
		problem = "more text follows the JSON object; give one object at a time"
	default:
		problem = fmt.Sprintf("malformed JSON: %v, at %s", err.Err, quote(string(rest[:min(len(rest), 24)])))
	}
	e.Message = inField(e.Field, problem)
	return e
}

func inField(field, problem string) string {
	if field == "" {
		return problem
	}
	return fmt.Sprintf("field %q: %s", field, problem)
}

func fieldPath(pointer jsontext.Pointer) string {
	var path []string
	for token := range pointer.Tokens() {
		path = append(path, token)
	}
	return clip(strings.Join(path, "."))
}

// mismatch describes a value that is well-formed JSON but wrong for its field.
func mismatch(err *json.SemanticError) string {
	_, badBase64 := errors.AsType[base64.CorruptInputError](err.Err)
	switch {
	case badBase64:
		return "expected standard base64, with padding"
	case errors.Is(err.Err, strconv.ErrRange):
		return clip(string(err.JSONValue)) + " is out of range"
	case errors.Is(err.Err, strconv.ErrSyntax):
		return fmt.Sprintf("expected %s, got %s", typeName(err.GoType), clip(string(err.JSONValue)))
	case err.Err != nil:
		return err.Err.Error()
	}
	return expected(typeName(err.GoType), err.JSONKind).Error()
}

func expected(want string, got jsontext.Kind) error {
	return fmt.Errorf("expected %s, got %s", want, kindName(got))
}

func kindName(kind jsontext.Kind) string {
	switch kind {
	case jsontext.KindString:
		return "a string"
	case jsontext.KindNumber:
		return "a number"
	case jsontext.KindBeginArray:
		return "an array"
	case jsontext.KindBeginObject:
		return "an object"
	}
	return kind.String()
}

func typeName(t reflect.Type) string {
	if t == nil {
		return "another kind of value"
	}
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return "a whole number"
	case zero.CanUint():
		return "a whole number, 0 or more"
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return "an object"
	case t.Kind() != reflect.Slice && t.Kind() != reflect.Array:
		return "a string"
	case t.Elem().Kind() == reflect.Uint8:
		return "a base64 string"
	}
	return "an array"
}
