package client

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise"
)

func unavailable(format string, args ...any) *premise.Error {
	return premise.AsError(fmt.Errorf(format, args...))
}

// unencodable explains why a Go request has no JSON form.
func unencodable(err error) *premise.Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		for field := range syntax.JSONPointer.Tokens() {
			return &premise.Error{Code: premise.ErrInvalid, Field: field, Message: fmt.Sprintf("field %q: %v", field, syntax.Err)}
		}
	}
	return &premise.Error{Code: premise.ErrInvalid, Message: err.Error()}
}
