package premise_test

import (
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
)

// FuzzMoment checks that a moment survives its text and its JSON, and is never taken for now.
func FuzzMoment(f *testing.F) {
	for _, text := range []string{"0", "18446744073709551615", "1970-01-01", "2030-01-02 03:04:05.6+01", "9999-12-31T23:59:59.999999999Z", "2030-02-30"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		moment, err := premise.ParseMoment(text)
		if err != nil {
			if fault := refused(t, premise.ErrInvalid, err); fault.Field != "as_of" || !utf8.ValidString(fault.Message) {
				t.Fatalf("%#v", fault)
			}
			return
		}
		var decoded premise.Moment
		err = json.Unmarshal(must(json.Marshal(moment)), &decoded)
		if err != nil || moment.IsZero() || decoded != moment || must(premise.ParseMoment(moment.String())) != moment {
			t.Fatalf("%#v became %#v: %v", moment, decoded, err)
		}
	})
}
