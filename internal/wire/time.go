package wire

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const timeForms = `a time such as "2027-03-01T09:30:00Z" or a date such as "2027-03-01"`

// shortOffsets are the layouts of +0200 and +02, as strftime and PostgreSQL write them.
var shortOffsets = [...]string{"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"}

// ParseTime reads an RFC 3339 time, or a bare date as midnight UTC, and returns
// it in UTC. It refuses any spelling whose meaning would be a guess.
func ParseTime(text string) (time.Time, error) {
	s := strings.ToUpper(strings.TrimSpace(text))
	switch date := len(time.DateOnly); {
	case len(s) == date:
		s += "T00:00:00Z"
	case len(s) > date && s[date] == ' ':
		s = s[:date] + "T" + s[date+1:]
	}
	t, err := time.Parse(time.RFC3339, s)
	for i := 0; err != nil && i < len(shortOffsets); i++ {
		if short, shortErr := time.Parse(shortOffsets[i], s); shortErr == nil {
			t, err = short, nil
		}
	}
	if err != nil {
		return time.Time{}, &Error{Message: quote(text) + timeAdvice(s, err)}
	}
	// The zero time stands for "not given", and a fifth digit of year cannot be written back.
	if t = t.UTC(); !t.After(time.Time{}) || t.Year() > 9999 {
		return time.Time{}, &Error{Message: quote(text) + " is out of range; leave the time out if there is none"}
	}
	return t, nil
}

func timeAdvice(s string, err error) string {
	if _, zoneErr := time.Parse(time.RFC3339, s+"Z"); zoneErr == nil {
		return fmt.Sprintf(" has no time zone; write %s for UTC, or end it with an offset such as +02:00", quote(s+"Z"))
	}
	if strings.HasSuffix(err.Error(), " out of range") {
		return " is not a real date or time; the order is year, month, day: write " + timeForms
	}
	return " is not an RFC 3339 time; put the year first, and write " + timeForms
}

func decodeTime(dec *jsontext.Decoder, t *time.Time) error {
	token, err := dec.ReadToken()
	switch {
	case err != nil:
	case token.Kind() == jsontext.KindNull:
		*t = time.Time{}
	case token.Kind() == jsontext.KindString:
		*t, err = ParseTime(token.String())
	default:
		err = expected(timeForms, token.Kind())
	}
	return err
}
