package fuzz

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

const visibilityPolicy = `
bulk_threshold = 6
[lanes.vault]
[profiles.clerk]
read = ["facts", "effects"]
write = ["facts", "effects"]
may = ["erase", "revoke", "import", "export"]
`

// zone is a part of the store. Each id and text in it is marked with its name.
type zone struct{ name, lane, scope string }

var zones = []zone{{"open", "facts", ""}, {"ann", "facts", "ann"}, {"bob", "facts", "bob"}, {"vault", "vault", ""}}

// markOrRef finds the words that could give a zone away.
var markOrRef = regexp.MustCompile(`zz[a-z]+[0-9]+|ref_[0-9a-f]+`)

// observer is a caller, with the zones that it may not read.
type observer struct {
	profile, scope string
	barred         []string
}

var observers = []observer{
	{"agent", "ann", []string{"bob"}},
	{"operator", "ann", []string{"bob"}},
	{"clerk", "", []string{"vault"}},
	{"clerk", "ann", []string{"bob", "vault"}},
}

func TestNoOperationShowsWhatACallerMayNotRead(t *testing.T) {
	eachHistory(t, 2, func(t *testing.T, d dice, placement premise.Placement) {
		w := &world{T: t, dice: d, store: openVerified(t, t.TempDir(), &premise.Options{Placement: placement}), names: map[nameKind][]string{}, zoneOf: map[string]string{}}
		_, err := w.store.PolicySet(t.Context(), []byte(visibilityPolicy), premise.PolicyOptions{})
		succeed(t, err)
		for range 2 {
			for range 200 {
				w.write()
			}
			for _, o := range observers {
				for _, op := range serve.Operations() {
					if leaks := w.probe(o, op); leaks != nil {
						t.Errorf("%+v was shown:\n%s", o, leaks[0])
					}
				}
			}
		}
		// The control: one who may read everything is caught doing so.
		for _, op := range []*serve.Operation{serve.List.Operation, serve.Audit.Operation} {
			if w.probe(observer{"operator", "", []string{"bob", "vault"}}, op) == nil {
				t.Errorf("%s showed the operator nothing that is marked", op.Name)
			}
		}
	})
}

// probe calls an operation on many requests, and returns those that were
// answered with a barred word that they did not hold themselves.
func (w *world) probe(o observer, op *serve.Operation) (leaks []string) {
	store := w.store.As(o.profile)
	if o.scope != "" {
		store = store.Scope(o.scope)
	}
	tries := 3 * len(requestSchemas()[op].Properties)
	if op.Writes {
		tries /= 2
	}
	for range tries {
		request := shown(w.probeRequest(op))
		var out bytes.Buffer
		line := shown(w.probeRequest(serve.Put.Operation, "dry_run", "confirm"))
		reply, err := op.Stream(w.Context(), store, []byte(request), serve.Stream{In: strings.NewReader(line), Out: &out})
		if err != nil {
			reply = []byte(shown(premise.AsError(err)))
		}
		if op.Streams {
			request += line
		}
		if out.Len() > 0 {
			leaks = append(leaks, fmt.Sprintf("%s %s => a stream, which is not filtered", op.Name, request))
		}
		given := markOrRef.FindAllString(request, -1)
		for _, word := range markOrRef.FindAllString(string(reply), -1) {
			if slices.Contains(o.barred, w.zoneOf[word]) && !slices.Contains(given, word) {
				leaks = append(leaks, fmt.Sprintf("%s in %s %s => %s", word, op.Name, request, reply))
			}
		}
	}
	return leaks
}
