package ledger

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/premise/premise/internal/commit"
)

// Manifest lists a session's effects in the order begun. Those of a released
// session are as they were at its release.
func (l *Ledger) Manifest(session *Topic) []*Effect {
	effects := l.begunIn(session.ID)
	if release := session.First(commit.ReleaseSession); release != nil {
		for i, e := range effects {
			effects[i] = judge(e.asOf(release.Seen))
		}
	}
	effects = slices.DeleteFunc(effects, func(e *Effect) bool { return e == nil || e.Begin.Session != session.ID })
	position := func(e *Effect) int {
		return e.Attempts[slices.IndexFunc(e.Attempts, func(a Attempt) bool { return a.Session == session.ID })].Position
	}
	effects = slices.DeleteFunc(effects, func(e *Effect) bool { return len(e.Attempts) == 0 })
	slices.SortStableFunc(effects, func(a, b *Effect) int { return cmp.Compare(position(a), position(b)) })
	return effects
}

// Release returns the fact that closes a session and fixes its manifest.
func (l *Ledger) Release(session string) *Fact {
	release := &Fact{Kind: commit.ReleaseSession}
	for id := range l.bySession[session] {
		t, _ := l.effects.Get(id)
		release.Seen = t.addTo(release.Seen)
	}
	slices.SortFunc(release.Seen, commit.EventID.Compare)
	return release
}

// Mutation is an effect as the manifest digest sees it.
type Mutation struct {
	ID     string
	State  State
	Target string
	Keyed  bool
}

// Digest returns a manifest's digest, and whether it requires reconciliation.
// The digest is the SHA-256 of what Python's json.dumps gives, with sorted keys
// and no spaces, so that an auditor can compute it with one line.
func Digest(mutations []Mutation) (digest string, reconcile bool) {
	var listed []string
	for _, m := range mutations {
		if m.State == InFlight {
			m.State = Indeterminate
		}
		if m.State != RolledBack {
			reconcile = reconcile || m.State == Indeterminate || !m.Keyed
			listed = append(listed, `{"id":`+quote(m.ID)+`,"state":"`+string(m.State)+`","target":`+quote(m.Target)+`}`)
		}
	}
	return Hash([]byte(`{"mutations":[` + strings.Join(listed, ",") + `],"requires_reconciliation":` + strconv.FormatBool(reconcile) + `}`)), reconcile
}

// Hash returns the SHA-256 of data, in hex.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// quote writes a JSON string in printable ASCII, which no Go encoder does.
func quote(text string) string {
	const escaped, escapes = "\"\\\b\f\n\r\t", `"\bfnrt`
	quoted := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(text)) {
		if i := strings.IndexRune(escaped, rune(unit)); i >= 0 {
			quoted = append(quoted, '\\', escapes[i])
		} else if unit < ' ' || unit > '~' {
			quoted = fmt.Appendf(quoted, `\u%04x`, unit)
		} else {
			quoted = append(quoted, byte(unit))
		}
	}
	return string(append(quoted, '"'))
}

// Blank reports whether text is all white space, as Python counts it.
func Blank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && (r < 0x1c || r > 0x1f) })
}
