package main

import (
	"bufio"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/premise/premise"
)

// A tenant's records, by their places. Its last is an unscoped link in one chain,
// which grows with the store, as do the two hubs.
const (
	subjects    = 10
	cited       = 30
	updated     = 38
	forgotten   = 39
	preferences = 40
	procedures  = 50
	onForgotten = 89
	onHub       = 90
	onDeadHub   = 95
	inChain     = 99
	tenantSize  = 100
)

// scene is a store that many tenants share, and that has been in use. A larger
// one has more tenants, so what concerns one of them is the same at every size.
type scene struct {
	*trial
	store   *store
	tenants int
	random  *rand.Rand
	text    prose
	known   map[string]string // what building it left for the cases to name
}

func tenantName(tenant int) string { return fmt.Sprint("tenant", tenant) }

func recordOf(tenant, place int) string { return fmt.Sprint(tenantName(tenant), "/", place) }

func (s *scene) draft(tenant, place int) premise.Draft {
	name := tenantName(tenant)
	d := premise.Draft{ID: recordOf(tenant, place), Lane: "procedures", Scope: name, Source: "chat-" + name, Content: s.text.content() + " " + name}
	switch {
	case place < subjects:
		d.Lane, d.Subject, d.Properties = "facts", fmt.Sprint("subject-", place), []string{"ticket:" + name}
	case place < preferences:
		d.Lane = "facts"
	case place < procedures:
		d.Lane = "preferences"
	case place < onForgotten:
		d.Cites = []string{recordOf(tenant, subjects+s.random.IntN(cited-subjects)), recordOf(tenant, preferences+s.random.IntN(place-preferences))}
	case place == onForgotten:
		d.Cites = []string{recordOf(tenant, forgotten)}
	case place < onDeadHub:
		d.Cites = []string{"hub"}
	case place < inChain:
		d.Cites = []string{"dead-hub"}
	case tenant == 0:
		d.Scope, d.Cites = "", []string{"chain"}
	default:
		d.Scope, d.Cites = "", []string{recordOf(tenant-1, inChain)}
	}
	return d
}

// write takes the tenants in turn, so that each one's records are spread through the store.
func (s *scene) write(out io.Writer, first, count int) (err error) {
	buffered := bufio.NewWriterSize(out, 1<<20)
	lines := jsontext.NewEncoder(buffered)
	for i := first; i < first+count && err == nil; i++ {
		err = json.MarshalEncode(lines, s.draft(i%s.tenants, i/s.tenants))
	}
	if err != nil {
		return err
	}
	return buffered.Flush()
}

func (s *scene) load(first, count int) {
	in, out := io.Pipe()
	defer in.Close()
	go func() { out.CloseWithError(s.write(out, first, count)) }()
	agree("records imported", must(s.store.Import(s.ctx, in, premise.ImportOptions{})).Imported, count)
	s.settle(s.store)
}

func (t *trial) newScene(records int) *scene {
	s := &scene{t, &store{dir: t.tempDir()}, records / tenantSize, seeded("scene"), newProse("scene"), map[string]string{}}
	s.store.open()
	t.cleanup(s.store.close)
	for _, id := range []string{"hub", "dead-hub", "chain"} {
		must(s.store.Put(t.ctx, premise.Draft{ID: id, Content: s.text.content()}))
	}
	const importSize = 1_000_000 // an import is held in memory whole, and ten million do not fit
	for first := 0; first < records; first += importSize {
		s.load(first, min(importSize, records-first))
	}
	s.known["built"] = time.Now().UTC().Format(time.RFC3339Nano)

	s.known["longSession"] = must(s.store.SessionOpen(t.ctx, premise.SessionOptions{})).Session
	s.eachTenant(func(tenant int) {
		name := tenantName(tenant)
		effect := s.begin(s.store.Scope(name), "refund-"+name, recordOf(tenant, subjects))
		must(s.store.EffectFinish(t.ctx, effect, 1, premise.Outcome{State: premise.FullyCommitted, Receipt: "done"}))
		t.forget(s.store, recordOf(tenant, forgotten))
	})
	t.forget(s.store, "dead-hub")
	t.forget(s.store, "chain")
	s.known["then"] = fmt.Sprint(must(s.store.Stats(t.ctx)).AuditSeq)
	s.eachTenant(func(tenant int) {
		must(s.store.Update(t.ctx, recordOf(tenant, updated), premise.Revision{Content: new("updated")}))
	})
	t.settle(s.store)
	return s
}

// eachTenant works on many at once, so that they share their fsyncs.
func (s *scene) eachTenant(work func(tenant int)) {
	var group errgroup.Group
	group.SetLimit(32)
	for tenant := range s.tenants {
		group.Go(func() error { return attempt(func() { work(tenant) }) })
	}
	check(group.Wait())
}

func (s *scene) begin(store *premise.Store, key string, cites ...string) string {
	intent := premise.Intent{Session: s.known["longSession"], Key: key, Target: key, Environment: "test", Payload: []byte(key), Cites: cites}
	return must(store.EffectBegin(s.ctx, intent)).OpID
}

// newPair puts a fact and its dependent. Their scope and source are the fact's id.
func (s *scene) newPair() (fact, dependent string) {
	fact, dependent = randomID(s.random), randomID(s.random)
	must(s.store.Put(s.ctx, premise.Draft{ID: fact, Scope: fact, Source: fact, Content: s.text.content()}))
	must(s.store.Put(s.ctx, premise.Draft{ID: dependent, Scope: fact, Source: fact, Content: s.text.content(), Cites: []string{fact}}))
	return fact, dependent
}

// fill returns what a $word stands for: something of a tenant picked at random,
// or something that it makes for the call to use up.
func (s *scene) fill(word string) string {
	if value, ok := s.known[word]; ok {
		return value
	}
	tenant, name := s.random.IntN(s.tenants), randomID(s.random)
	if place, ok := map[string]int{"fact": subjects + 1, "updated": updated, "stale": onForgotten, "onHub": onHub, "onDeadHub": onDeadHub}[word]; ok {
		return recordOf(tenant, place)
	}
	switch word {
	case "name":
		return name
	case "tenant":
		return tenantName(tenant)
	case "words":
		return strings.Join(strings.Fields(s.text.content())[:4], " ")
	case "chainEnd":
		return recordOf(s.tenants-1, inChain)
	case "smallForget":
		return must(s.store.Explain(s.ctx, recordOf(tenant, onForgotten))).Cause.OpID
	case "event":
		return must(s.store.Trace(s.ctx, recordOf(tenant, updated), premise.TraceOptions{})).Events[1].LogID
	case "effect":
		return must(s.store.EffectList(s.ctx, premise.EffectListOptions{Limit: 1})).Effects[0].OpID
	case "new":
		fact, _ := s.newPair()
		return fact
	case "deleted":
		fact, _ := s.newPair()
		s.forget(s.store, fact)
		return fact
	case "repairable", "undoneForget":
		fact, dependent := s.newPair()
		forget := s.forget(s.store, fact)
		must(s.store.Undelete(s.ctx, fact, premise.UndeleteOptions{}))
		return map[string]string{"repairable": dependent, "undoneForget": forget.OpID}[word]
	case "newSession":
		return must(s.store.SessionOpen(s.ctx, premise.SessionOptions{})).Session
	case "begun":
		return s.begin(s.store.Store, name)
	case "indeterminate":
		effect := s.begin(s.store.Store, name)
		must(s.store.EffectFinish(s.ctx, effect, 1, premise.Outcome{State: premise.IndeterminatePartial}))
		return effect
	case "token":
		return must(s.store.TokenCreate(s.ctx, premise.TokenOptions{Profile: "operator"})).Token
	case "publicKey":
		return base64.StdEncoding.EncodeToString(newPublicKey())
	case "key":
		must(s.store.KeyRegister(s.ctx, name, newPublicKey()))
		return name
	}
	panic("a case names the unknown $" + word)
}

func newPublicKey() ed25519.PublicKey {
	key, _, err := ed25519.GenerateKey(nil)
	return must(key, err)
}

// arrivals returns a file of a hundred new records to import.
func (s *scene) arrivals() io.Reader {
	var lines strings.Builder
	for range 100 {
		fmt.Fprintf(&lines, "{\"id\": %q, \"content\": %q}\n", randomID(s.random), s.text.content())
	}
	return strings.NewReader(lines.String())
}
