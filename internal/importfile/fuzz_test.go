package importfile

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/premise/premise/internal/wire"
)

func checkScanner(t *testing.T, s *scanner, text []byte) {
	var fast, slow Put
	if !s.scan(text, &fast) {
		return
	}
	if err := wire.Unmarshal(text, &slow); err != nil || !reflect.DeepEqual(fast, slow) {
		t.Fatalf("%q: the scanner gave %+v; the decoder %+v, %v", text, fast, slow, err)
	}
}

const sparse = `{ "id": null, "cites": [], "adjusts": null, "content": "\ud83d\ude00\n", "latest": false }`

func TestScannerAgreesOnEveryOneByteChange(t *testing.T) {
	var s scanner
	for _, line := range []string{fact, procedure, sparse} {
		if !s.scan([]byte(line), new(Put)) {
			t.Errorf("the scanner gave up on %s", line)
		}
		for i := range len(line) {
			checkScanner(t, &s, []byte(line[:i]+line[i+1:]))
			for c := range 256 {
				text := []byte(line)
				text[i] = byte(c)
				checkScanner(t, &s, text)
			}
		}
	}
}

func FuzzScanner(f *testing.F) {
	for _, line := range []string{fact, procedure, signed, sparse} {
		f.Add([]byte(line))
	}
	var s scanner
	f.Fuzz(func(t *testing.T, text []byte) { checkScanner(t, &s, text) })
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{sample, zipped(sample), memoryFile, "[\n" + fact + ",\n" + signed + "]", "{\n\"meta\":1,\"id\":\"a\"}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read(strings.NewReader(text), Options{MaxLine: 1 << 10, IgnoreFields: []string{"meta"}})
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Line < 1 || e.Message == "" {
				t.Fatalf("got %#v, want an *Error with a line", err)
			}
			return
		}
		line := 1
		for put := range file.Puts() {
			if put.Line < line {
				t.Fatalf("line %d follows line %d", put.Line, line)
			}
			line = put.Line
		}
	})
}
