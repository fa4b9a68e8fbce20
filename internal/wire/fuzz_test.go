package wire

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

type everyType struct {
	Scope      Scope      `json:"scope"`
	Cites      IDs        `json:"cites"`
	Properties Properties `json:"properties"`
	Names      []string   `json:"names"`
	Texts      Texts      `json:"texts"`
	When       time.Time  `json:"when"`
	Ops        List[struct {
		Op string `json:"op"`
	}] `json:"ops"`
}

func TestListsAreBoundedWhileTheyAreDecoded(t *testing.T) {
	for field, item := range map[string]string{"cites": `"a"`, "properties": `"a:b"`, "names": `"a"`, "ops": `{}`, "texts": `"a"`} {
		for _, count := range []int{MaxItems, MaxItems + 1} {
			err := Unmarshal([]byte(`{"`+field+`":[`+strings.Repeat(item+",", count-1)+item+"]}"), new(everyType))
			fault, refused := errors.AsType[*Error](err)
			if refused != (count > MaxItems && field != "texts") || refused && (!fault.TooLarge || fault.Field != field) {
				t.Errorf("%d %s: %+v", count, field, fault)
			}
		}
	}
}

// FuzzRequest checks that a refusal can be shown, and says where in the input.
func FuzzRequest(f *testing.F) {
	f.Add(`{"scope":"ann","cites":"a","properties":{"a":["b","c"]},"names":["x"],"texts":"y","when":"2030-01-02 03:04+01","ops":[{"op":"put"}]}`)
	f.Add(BOM + `{"properties":["a:b"],"when":"2030-01-02","ops":null,"cite":[]}`)
	f.Fuzz(func(t *testing.T, request string) {
		var decoded everyType
		err := Unmarshal([]byte(request), &decoded)
		if fault, ok := errors.AsType[*Error](err); err != nil {
			if !ok || fault.Message == "" || !utf8.ValidString(fault.Message) || fault.Offset > len(request) {
				t.Fatalf("%#v", err)
			}
			return
		}
		for _, property := range decoded.Properties {
			if !IsProperty(property) {
				t.Fatalf("%q passed for a property", property)
			}
		}
	})
}
