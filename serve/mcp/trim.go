package mcp

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise"
)

const (
	sampleItems  = 10   // of a list inside a reply
	pageItems    = 20   // of a page, unless limit asks for more
	noticeItems  = 3    // of each kind of effect in a notice
	maxLimit     = 100  // of a page
	excerptBytes = 1000 // of a text, where the reply is not about that one record
)

// A list or text that is cut gains a neighbour, named with one of these suffixes, that gives its full size.
const (
	totalSuffix = "_total"
	bytesSuffix = "_bytes"
)

// The fields of a reply that can be long, and those that hold records.
var (
	longLists    = []string{"cites", "connections", "effects", "evidence", "groups", "path", "premises", "properties", "steps"}
	longTexts    = []string{"content", "receipt", "text"}
	recordFields = []string{"record", "records", "replacement"}
)

// countedList is cut by the store too, so only the store's own count of it is right.
const countedList = "effects"

// A window is the part of a reply that the client is shown.
type window struct {
	paged     bool   // long lists show a page each, and the reply has next while one has more
	skip      int    // the items before that page
	wholeText bool   // do not cut the text that the reply is about
	page      string // a list that the operation has paged already
}

// window takes the paging fields that are the adapter's out of args, and bounds the operation's.
func (t *tool) window(args arguments) (window, error) {
	if t.limit > 0 {
		args.boundLimit(t.limit)
	}
	w := window{paged: t.cursor, wholeText: t.single, page: t.page}
	if !t.cursor {
		return w, nil
	}
	if args.has("cursor") {
		skip, err := strconv.ParseUint(args.string("cursor"), 10, 30)
		if err != nil {
			return w, &premise.Error{Code: premise.ErrInvalid, Field: "cursor", Message: "cursor must be the next of this tool's last reply; leave it out to start again"}
		}
		w.skip = int(skip)
	}
	if t.page == "" {
		delete(args, "cursor")
	}
	return w, nil
}

// trim returns the window's part of a reply, and the versions that it shows.
func (w window) trim(reply []byte) (jsontext.Value, []sighting, error) {
	var out bytes.Buffer
	t := trimmer{window: w, in: jsontext.NewDecoder(bytes.NewBuffer(reply)), out: jsontext.NewEncoder(&out)}
	t.value("")
	return bytes.TrimSpace(out.Bytes()), t.shown, t.err
}

// A trimmer copies a reply token by token. It recurses only as deep as the reply's Go type.
type trimmer struct {
	window
	in    *jsontext.Decoder
	out   *jsontext.Encoder
	shown []sighting
	more  bool // some list goes on past the window
	err   error
}

// value copies the next value, which is the named field or an element of it.
func (t *trimmer) value(field string) {
	switch t.in.PeekKind() {
	case jsontext.KindBeginObject:
		t.object(field)
	case jsontext.KindBeginArray:
		t.array(field)
	default:
		t.write(t.read())
	}
}

func (t *trimmer) object(field string) {
	var seen sighting
	hasText, isRecord := false, slices.Contains(recordFields, field)
	for t.write(t.read()); t.before(jsontext.KindEndObject); {
		name := t.read().String()
		if t.paged && name == "next" && t.in.StackDepth() == 1 { // the operation's, which is the same as the window's
			t.more = true
			t.fail(t.in.SkipValue())
			continue
		}
		t.write(jsontext.String(name))
		switch isString := t.in.PeekKind() == jsontext.KindString; {
		case isRecord && name == "id":
			seen.id = t.copyString()
		case isRecord && name == "ref":
			seen.ref = t.copyString()
		case isString && slices.Contains(longTexts, name) && t.wholeText && field != "replacement":
			hasText = true
			t.value(name)
		case isString && slices.Contains(longTexts, name):
			hasText, seen.partial = true, t.excerpt(name)
		default:
			t.value(name)
		}
	}
	if isRecord && hasText {
		t.shown = append(t.shown, seen)
	}
	if t.paged && t.more && t.in.StackDepth() == 1 {
		t.write(jsontext.String("next"), jsontext.String(strconv.Itoa(t.skip+pageItems)))
	}
	t.write(t.read())
}

func (t *trimmer) array(field string) {
	long := slices.Contains(longLists, field) && field != t.page
	skip, items, pages := 0, sampleItems, t.paged && t.in.StackDepth() <= 2 // not the lists of a premise's replacement
	if pages {
		skip, items = t.skip, pageItems
	}
	count := 0
	for t.write(t.read()); t.before(jsontext.KindEndArray); count++ {
		if !long || skip <= count && count < skip+items {
			t.value(field)
		} else {
			t.fail(t.in.SkipValue())
		}
	}
	t.write(t.read())
	if long && field != countedList && count > 0 && (skip > 0 || count > items) {
		t.write(jsontext.String(field+totalSuffix), jsontext.Int(int64(count)))
		t.more = t.more || pages && count > skip+items
	}
}

// excerpt copies the start of a text, and reports whether there was more.
func (t *trimmer) excerpt(field string) bool {
	whole := t.read().String()
	t.write(jsontext.String(cut(whole, excerptBytes)))
	if len(whole) > excerptBytes {
		t.write(jsontext.String(field+bytesSuffix), jsontext.Int(int64(len(whole))))
	}
	return len(whole) > excerptBytes
}

func (t *trimmer) copyString() string {
	s := t.read().String()
	t.write(jsontext.String(s))
	return s
}

func (t *trimmer) before(end jsontext.Kind) bool { return t.err == nil && t.in.PeekKind() != end }

func (t *trimmer) read() jsontext.Token {
	token, err := t.in.ReadToken()
	t.fail(err)
	return token
}

func (t *trimmer) write(tokens ...jsontext.Token) {
	for _, token := range tokens {
		t.fail(t.out.WriteToken(token))
	}
}

func (t *trimmer) fail(err error) { t.err = cmp.Or(t.err, err) }

// cut returns at most limit bytes of s, in whole characters.
func cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}
