package wire

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

type hostIDs []string

func (h *hostIDs) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return (*IDs)(h).UnmarshalJSONFrom(dec)
}

type common struct {
	Scope Scope `json:"scope"`
}

type request struct {
	common
	Content    string         `json:"content"`
	Cites      hostIDs        `json:"cites"`
	Properties Properties     `json:"properties"`
	ExpiresAt  time.Time      `json:"expires_at"`
	Since      *time.Time     `json:"since"`
	Limit      uint8          `json:"limit"`
	Key        []byte         `json:"key"`
	Args       jsontext.Value `json:"args"`
	Ops        []common       `json:"ops"`
}

func TestUnmarshalAccepts(t *testing.T) {
	march := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]request{
		BOM + " {}\r\n": {},
		`{"content":null,"cites":null,"properties":null,"expires_at":null,"since":null}`: {},
		`{"expires_at":"2027-03-01T01:30:00+0130","since":"2027-02-28 19:00:00-05"}`:     {ExpiresAt: march, Since: &march},
		`{"cites":[]}`:                                               {Cites: hostIDs{}},
		`{"cites":"a"}`:                                              {Cites: hostIDs{"a"}},
		`{"cites":["a","b"],"scope":"u1"}`:                           {Cites: hostIDs{"a", "b"}, common: common{"u1"}},
		`{"properties":["url:http://a"]}`:                            {Properties: Properties{"url:http://a"}},
		`{"properties":{"a":"1","b":["2","3"],"c":null}}`:            {Properties: Properties{"a:1", "b:2", "b:3"}},
		`{"expires_at":"2027-03-01","since":"2027-03-01t00:00:00z"}`: {ExpiresAt: march, Since: &march},
		`{"expires_at":"2027-03-01 02:00:00+02:00"}`:                 {ExpiresAt: march},
		`{"content":"` + strings.Repeat("[", 2*maxDepth) + `"}`:      {Content: strings.Repeat("[", 2*maxDepth)},
	} {
		var got request
		if err := Unmarshal([]byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestUnmarshalRefuses(t *testing.T) {
	for _, c := range []struct{ text, field, says string }{
		{``, "", "got nothing"},
		{`null`, "", `got "null"`},
		{`[{}]`, "", "got an array"},
		{`{} {}`, "", "more text follows"},
		{`{"content":"a"`, "", "ends too soon"},
		{`{'content':1}`, "", "malformed JSON"},
		{`{"cite":[]}`, "cite", `did you mean "cites"`},
		{`{"ExpiresAt":1}`, "ExpiresAt", `did you mean "expires_at"`},
		{`{"\u001b[2J":1}`, "\x1b[2J", `"\x1b[2J"; the fields are scope, content, cites`},
		{`{"ops":[{},{"scop":"a"}]}`, "ops.1.scop", `did you mean "scope"`},
		{`{"content":"a","content":"b"}`, "content", "more than once"},
		{"{\"content\":\"caf\xe9 au lait\"}", "content", "0xE9 is not valid UTF-8"},
		{`{"content":"\ud800 alone"}`, "content", "surrogate"},
		{`{"content":5}`, "content", "expected a string, got a number"},
		{`{"limit":-1}`, "limit", "0 or more, got -1"},
		{`{"limit":256}`, "limit", "out of range"},
		{`{"key":"!"}`, "key", "base64"},
		{`{"scope":""}`, "scope", "empty or null"},
		{`{"scope":null}`, "scope", "empty or null"},
		{`{"scope":7}`, "scope", "expected a string"},
		{`{"cites":["a",null]}`, "cites.1", "expected a string, got null"},
		{`{"cites":{"id":"a"}}`, "cites", "array of ids"},
		{`{"properties":["a"]}`, "properties", "label and a value"},
		{`{"properties":{"a:b":"c"}}`, "properties.a:b", "colon"},
		{`{"properties":{"a":1}}`, "properties.a", "got a number"},
		{`{"expires_at":"01/02/2027"}`, "expires_at", "year first"},
		{`{"expires_at":"2027-02-30"}`, "expires_at", "not a real date"},
		{`{"expires_at":"2027-03-01 09:00:00"}`, "expires_at", `write "2027-03-01T09:00:00Z"`},
		{`{"expires_at":"0001-01-01"}`, "expires_at", "out of range"},
		{`{"since":1800000000}`, "since", "got a number"},
	} {
		e, ok := errors.AsType[*Error](Unmarshal([]byte(c.text), new(request)))
		if !ok || e.Field != c.field || !strings.Contains(e.Message, c.says) || e.TooLarge {
			t.Errorf("%s: got %#v; want field %q and %q", c.text, e, c.field, c.says)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	nested := func(depth int) []byte {
		return []byte(`{"cites":[],"args":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}")
	}
	if err := Unmarshal(nested(maxDepth), new(request)); err != nil {
		t.Error(err)
	}
	if e, ok := errors.AsType[*Error](Unmarshal(nested(maxDepth+1), new(request))); !ok || !e.TooLarge {
		t.Errorf("got %v, want a TooLarge error", e)
	}
}

func TestMessagesStayShort(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, text := range []string{long, `{"` + long + `":1}`, `{"since":"` + long + `"}`, `{"properties":"` + long + `"}`} {
		if err := Unmarshal([]byte(text), new(request)); err == nil || len(err.Error()) > 400 {
			t.Errorf("%.20s: got %.500v", text, err)
		}
	}
}

func TestPropertiesCannotMultiply(t *testing.T) {
	text := `{"properties":{"` + strings.Repeat("x", 1<<20) + `":[` + strings.Repeat(`"a",`, 100) + `"a"]}}`
	if e, ok := errors.AsType[*Error](Unmarshal([]byte(text), new(request))); !ok || !e.TooLarge {
		t.Errorf("got %v, want a TooLarge error", e)
	}
}
