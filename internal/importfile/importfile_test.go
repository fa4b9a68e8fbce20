package importfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/premise/premise/internal/wire"
)

const (
	fact      = `{"id":"a","content":"café \"}\" \\"}`
	procedure = `{"id":"b","lane":"procedures","content":"x","scope":"u1","subject":"s","authority":"high","source":"crm",` +
		`"cites":["a"],"adjusts":["c","d"],"properties":["k:v"],"expires_at":"2030-01-02","latest":true}`
	signed = `{"content":"y","cites":"b","properties":{"k":"v"},"signature":{"key":"tool","value":"AQI="}}`
	sample = fact + "\n" + procedure + "\n" + signed + "\n"
)

var samplePuts = []Put{
	{ID: "a", Content: `café "}" \`},
	{
		ID: "b", Lane: "procedures", Content: "x", Scope: "u1", Subject: "s", Authority: "high", Source: "crm",
		Cites: wire.IDs{"a"}, Adjusts: wire.IDs{"c", "d"}, Properties: wire.Properties{"k:v"},
		ExpiresAt: time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC), Latest: true,
	},
	{Content: "y", Cites: wire.IDs{"b"}, Properties: wire.Properties{"k:v"}, Signature: &Signature{Key: "tool", Value: []byte{1, 2}}},
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

// mustRead returns a file's puts with Line cleared, and their lines.
func mustRead(t *testing.T, r io.Reader, opts Options) (puts []Put, lines []int) {
	t.Helper()
	file, err := Read(r, opts)
	if err != nil {
		t.Fatal(err)
	}
	for put := range file.Puts() {
		lines, put.Line = append(lines, put.Line), 0
		puts = append(puts, *put)
	}
	if file.Len() != len(puts) {
		t.Errorf("Len is %d for %d puts", file.Len(), len(puts))
	}
	return puts, lines
}

func mustRefuse(t *testing.T, r io.Reader, opts Options) *Error {
	t.Helper()
	file, err := Read(r, opts)
	e, ok := errors.AsType[*Error](err)
	if !ok || file != nil {
		t.Fatalf("got %v, want an *Error and no file", err)
	}
	return e
}

func TestEveryFormGivesTheSamePuts(t *testing.T) {
	indented := func(object string) string { return "{\r\n  " + object[1:len(object)-1] + "\r\n}" }
	for name, c := range map[string]struct {
		text  string
		lines []int
	}{
		"lines":            {sample, []int{1, 2, 3}},
		"no final newline": {strings.TrimSpace(sample), []int{1, 2, 3}},
		"BOM and blanks":   {wire.BOM + "\r\n" + strings.ReplaceAll(sample, "\n", "\r\n \t\r\n"), []int{2, 4, 6}},
		"indented objects": {indented(fact) + "\n" + indented(procedure) + "\n" + signed, []int{1, 4, 7}},
		"array":            {"[" + fact + "," + procedure + "," + signed + "]", []int{1, 1, 1}},
		"indented array":   {wire.BOM + "[\n" + indented(fact) + ",\n" + indented(procedure) + "\n, " + signed + "\n]\n", []int{2, 5, 8}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range []string{c.text, zipped(c.text), zipped(c.text[:9]) + zipped(c.text[9:])} {
				puts, lines := mustRead(t, iotest.OneByteReader(strings.NewReader(text)), Options{})
				if !reflect.DeepEqual(puts, samplePuts) || !slices.Equal(lines, c.lines) {
					t.Errorf("got %+v on lines %v", puts, lines)
				}
			}
		})
	}
}

func TestEmptyFiles(t *testing.T) {
	for _, text := range []string{"", "\n \n", wire.BOM, "[ ]", zipped("")} {
		if puts, _ := mustRead(t, strings.NewReader(text), Options{}); len(puts) != 0 {
			t.Errorf("%q: got %v", text, puts)
		}
	}
}

func TestRefusals(t *testing.T) {
	gz := zipped(sample)
	for _, c := range []struct {
		text        string
		line        int
		field, says string
	}{
		{sample + `{"cite":["a"]}`, 4, "cite", "--ignore-field"},
		{`{"confirm":true}`, 1, "confirm", "--confirm"},
		{`{"dry_run":true}`, 1, "dry_run", "--dry-run"},
		{`{"type":"entity","content":"x"}`, 1, "type", "unknown field"},
		{`{"id":"a","id":"b"}`, 1, "id", "more than once"},
		{`{"scope":""}`, 1, "scope", "empty"},
		{"\n{\"content\":\"caf\xe9\"}", 2, "content", "UTF-8"},
		{"\xff\xfe{\x00}\x00", 1, "", "UTF-16"},
		{zipped("\x00{\x00}"), 1, "", "UTF-16"},
		{fact + "\r" + fact, 1, "", "carriage return"},
		{`{"type":"Entity"}`, 1, "type", "MCP memory file"},
		{fact + fact, 1, "", "more text follows"},
		{`{"id":"a"` + "\n" + fact, 1, "", "ends too soon"},
		{"id,content\n", 1, "", "expected a JSON object"},
		{"[\n" + fact + ",\n{\n\"id\": 1}\n]", 4, "id", "array element 2"},
		{"[" + fact + "\n", 2, "", "no closing ]"},
		{"[" + fact + "\n" + fact + "]", 2, "", "comma"},
		{"[" + fact + ",]", 1, "", "remove the comma"},
		{"[" + fact + ",1]", 1, "", "element 2 is not"},
		{"[]\n[]", 2, "", "follows the array"},
		{gz[:5], 1, "", "cut short"},
		{gz[:len(gz)-3], 4, "", "cut short"},
		{gz[:len(gz)-8] + "12345678", 4, "", "corrupt"},
	} {
		e := mustRefuse(t, strings.NewReader(c.text), Options{})
		if e.Line != c.line || e.Field != c.field || !strings.Contains(e.Message, c.says) || e.TooLarge {
			t.Errorf("%q: got %#v", c.text, e)
		}
	}
}

func TestEveryTruncationOfGzipIsRefused(t *testing.T) {
	gz := zipped(sample)
	for n := len(gzipMagic); n < len(gz); n++ {
		if e := mustRefuse(t, strings.NewReader(gz[:n]), Options{}); !strings.Contains(e.Message, "gzip") {
			t.Errorf("%d bytes: %v", n, e)
		}
	}
}

func TestReaderFailureIsNotBlamedOnTheFile(t *testing.T) {
	for _, text := range []string{"", sample, sample[:50], zipped(sample)[:30], zipped(sample)} {
		_, err := Read(io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrClosedPipe)), Options{})
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestManyBatches(t *testing.T) {
	const n = 30_000
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"id":"r%d","content":"%s","cites":["c%d"]}`, i, strings.Repeat("x", i%100), i)
	}
	lines[n/2] = strings.Replace(lines[n/2], `"content":"`, `"content":"`+strings.Repeat("y", 3*windowSize), 1)
	for _, text := range []string{strings.Join(lines, "\n"), "[" + strings.Join(lines, ",\n") + "]"} {
		progress := 0
		puts, at := mustRead(t, strings.NewReader(text), Options{Progress: func(lines int) { progress = lines }})
		if len(puts) != n || progress != n {
			t.Fatalf("got %d puts and progress %d", len(puts), progress)
		}
		for i, put := range puts {
			if put.ID != fmt.Sprint("r", i) || put.Cites[0] != fmt.Sprint("c", i) || at[i] != i+1 {
				t.Fatalf("put %d is %s, citing %v, on line %d", i, put.ID, put.Cites, at[i])
			}
		}
	}
	for i := 9_000; i < n; i += 100 {
		lines[i] = "oops"
	}
	if e := mustRefuse(t, strings.NewReader(strings.Join(lines, "\n")), Options{}); e.Line != 9_001 {
		t.Errorf("got %v, want the earliest fault", e)
	}
}

func TestIgnoreFields(t *testing.T) {
	opts := Options{IgnoreFields: []string{"meta", "n"}}
	for _, text := range []string{
		`{"meta":{"id":[1]},"n":2 , "id":"a"}`, `{"id":"a","meta":null}`, `{"n":1,"id":"a","m\u0065ta":"}"}`,
	} {
		if puts, _ := mustRead(t, strings.NewReader(text), opts); !reflect.DeepEqual(puts, []Put{{ID: "a"}}) {
			t.Errorf("%s: got %+v", text, puts)
		}
	}
	for text, says := range map[string]string{
		"{\n\"meta\":[\n1],\n\"other\":1}": `line 4: unknown field "other"`,
		`{"meta":[1,],"id":"a"}`:           "malformed",
	} {
		if e := mustRefuse(t, strings.NewReader(text), opts); !strings.Contains(e.Error(), says) {
			t.Errorf("%s: got %v", text, e)
		}
	}
}

// endless repeats one byte for ever.
type endless struct {
	fill byte
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.fill
	}
	e.read += len(p)
	return len(p), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	const limit = 1 << 20
	for start, fill := range map[string]byte{
		"": ' ', sample: '\n', "[": '\n', "[" + fact: ' ', "[]": ' ', "{\n": '\n',
		`{"content":"`: 'x', `[{"content":"`: '\\', `[{"cites":`: '[',
	} {
		tail := &endless{fill: fill}
		e := mustRefuse(t, io.MultiReader(strings.NewReader(start), tail), Options{MaxLine: limit})
		if !e.TooLarge || tail.read > 2*limit {
			t.Errorf("%q: got %v after %d bytes", start, e, tail.read)
		}
	}
}

func TestMaxLineIsExact(t *testing.T) {
	for _, text := range []string{fact, fact + "\r\n", "[" + fact + "]"} {
		mustRead(t, strings.NewReader(text), Options{MaxLine: len(fact)})
		if e := mustRefuse(t, strings.NewReader(text), Options{MaxLine: len(fact) - 1}); !e.TooLarge {
			t.Errorf("%q: got %v", text, e)
		}
	}
}
