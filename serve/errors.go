package serve

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/wire"
)

// An error may quote bytes that were refused for not being UTF-8; these
// options write U+FFFD in their place.
var replyOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// AsError is [premise.AsError], but also knows the errors of request decoding.
func AsError(err error) *premise.Error {
	if full, ok := errors.AsType[*premise.Error](err); ok {
		return full
	}
	malformed, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return premise.AsError(err)
	}
	code := premise.ErrInvalid
	if malformed.TooLarge {
		code = premise.ErrTooLarge
	}
	return &premise.Error{Code: code, Message: malformed.Message, Field: malformed.Field}
}

// ErrorJSON returns the error object for err: one line of valid UTF-8.
func ErrorJSON(err error) []byte {
	full := AsError(err)
	data, err := json.Marshal(full, replyOptions)
	if err != nil { // a detail, such as a time past year 9999, has no JSON form
		return ErrorJSON(&premise.Error{Code: full.Code, Message: full.Message})
	}
	return data
}

func refuse(code premise.Code, format string, args ...any) *premise.Error {
	return &premise.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(field, format string, args ...any) *premise.Error {
	err := refuse(premise.ErrInvalid, format, args...)
	err.Field = field
	return err
}

// CheckSize refuses a request of more than [premise.MaxRequest] bytes.
func CheckSize(request []byte) error {
	if len(request) > premise.MaxRequest {
		return TooLarge()
	}
	return nil
}

// TooLarge is the refusal of a request of more than [premise.MaxRequest] bytes.
func TooLarge() *premise.Error {
	return refuse(premise.ErrTooLarge, "a request may be at most %d MiB; split it, or use import", premise.MaxRequest>>20)
}
