package premise

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/wire"
)

// Limits, in bytes or items. Past one, a call is refused with [ErrTooLarge].
// Depth and fanout have none.
const (
	MaxName       = commit.MaxName    // 512, of an id, scope, subject, source or property
	MaxContent    = commit.MaxContent // 1 MiB
	MaxReason     = 16 << 10
	MaxCites      = commit.MaxCites // 10,000
	MaxProperties = 1000            // of one record, with its groups and connections
	MaxLanes      = 1000
	MaxBatch      = wire.MaxItems // 10,000 operations in a batch, ids in a check, items in a page
	MaxRequest    = 16 << 20
	MaxBatchBytes = 256 << 20 // of the records that a batch writes or returns
)

// checkText checks text that may be empty.
func checkText(field, text string, limit int) error {
	if len(text) > limit {
		return refuse(ErrTooLarge, "%s has %d bytes; shorten it to %d", field, len(text), limit).field(field)
	}
	if !utf8.ValidString(text) {
		return refuse(ErrInvalid, "%s is not valid UTF-8; encode it as such", field).field(field)
	}
	return nil
}

// requireText checks text that must say something.
func requireText(field, text string, limit int) error {
	if err := checkText(field, text, limit); err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return refuse(ErrInvalid, "%s is missing or blank; give one", field).field(field)
	}
	return nil
}

// checkName checks a name that may be left out.
func checkName(field, name string) error {
	if name == "" {
		return nil
	}
	return requireName(field, name)
}

func requireName(field, name string) error {
	if err := requireText(field, name, MaxName); err != nil {
		return err
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		return refuse(ErrInvalid, "%s %q holds a control character; use printable text", field, name).field(field)
	}
	return nil
}

func checkCount(field string, count, limit int) error {
	if count > limit {
		return refuse(ErrTooLarge, "%s has %d items; the limit is %d", field, count, limit).field(field)
	}
	return nil
}
