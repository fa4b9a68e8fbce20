package premise_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/premise/premise"
)

const shopPolicy = `
[lanes.Orders]
schema = '{"type": "object", "required": ["sku"]}'

[lanes.notes]
home = true

[lanes.counts.schema]
type = "integer"

[profiles.clerk]
read = ["facts"]
write = ["orders"]
`

func (m *memory) setPolicy(text string) premise.Change {
	return must(m.PolicySet(m.t.Context(), []byte(text), premise.PolicyOptions{}))
}

func putIn(t *testing.T, s *premise.Store, lane, id, content string) error {
	_, err := s.Put(t.Context(), premise.Draft{ID: id, Lane: lane, Content: content})
	return err
}

func allowed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestAPolicyDeclaresLanesAndProfiles(t *testing.T) {
	m := openMemory(t, nil)
	m.setPolicy("\ufeff" + strings.ReplaceAll(shopPolicy, "\n", "\r\n"))
	m.reopen()
	clerk := m.As("clerk")
	allowed(t, putIn(t, clerk, "ORDERS", "order", `{"sku": "a"}`))
	allowed(t, errorOf(clerk.Get("order")))
	refused(t, premise.ErrInvalid, putIn(t, clerk, "orders", "bad", `{}`))
	refused(t, premise.ErrInvalid, errorOf(clerk.Update(t.Context(), "order", premise.Revision{Content: new("words")})))
	refused(t, premise.ErrInvalid, putIn(t, m.Store, "counts", "half", "0.5"))
	refused(t, premise.ErrDenied, putIn(t, clerk, "facts", "fact", "x"))
	allowed(t, putIn(t, m.Store, "notes", "note", "x"))
	refused(t, premise.ErrNotFound, errorOf(clerk.Get("note")))

	current := must(m.PolicyGet(t.Context()))
	for _, same := range []string{current.Text, string(must(json.Marshal(current.File))), shopPolicy} {
		if m.setPolicy(same).OpID != "" {
			t.Errorf("this is not the same policy:\n%s", same)
		}
	}
	m.setPolicy(strings.Replace(shopPolicy, `["facts"]`, `["notes"]`, 1))
	allowed(t, errorOf(clerk.Get("note")))
}

func TestABadPolicyChangesNothing(t *testing.T) {
	m := openMemory(t, nil)
	m.setPolicy(shopPolicy)
	allowed(t, putIn(t, m.Store, "notes", "note", "x"))
	before := m.lastSeq()
	for text, cause := range map[string]string{
		" ":                                         "blank",
		"bulk_treshold = 5":                         "bulk_treshold",
		"bulk_threshold = 0":                        "1 or more",
		"\n\n[lanes":                                "line 3",
		`{"lanes": {"a": {"hom": true}}}`:           "hom",
		"[lanes.a]\nschema = '{'":                   "not JSON",
		"[lanes.a.schema]\ntype = 'thing'":          "lanes.a.schema",
		"[lanes.a]\n[lanes.A]":                      "twice",
		"[lanes.'*']":                               "cannot be created",
		"[profiles.operator]\nread = []":            "cannot be redefined",
		"[profiles.Agent]\nread = []":               "lower case",
		"[profiles.a]\nread = ['fact']":             `"fact" does not exist`,
		"[profiles.a]\nmay = ['fly']":               "not a power",
		"[lanes.orders]":                            "notes has records, so it cannot be dropped",
		"[lanes.notes]":                             "home setting cannot change",
		"a = " + strings.Repeat("[", 200_000):       "line 1",
		strings.Repeat("a.", 50_000) + "a = 'deep'": "in the policy",
	} {
		_, err := m.PolicySet(t.Context(), []byte(text), premise.PolicyOptions{})
		if got := refused(t, premise.ErrInvalid, err).Message; !strings.Contains(got, cause) || len(got) > 1000 {
			t.Errorf("%.60q: %.1100s", text, got)
		}
	}
	if m.lastSeq() != before {
		t.Error("a refused policy was logged")
	}
}

func TestStoreWidePowersNeedAnUnboundOperator(t *testing.T) {
	m := openMemory(t, nil)
	ctx := t.Context()
	for _, s := range []*premise.Store{m.As("agent"), m.Scope("ann")} {
		for _, err := range []error{
			errorOf(s.PolicyGet(ctx)), errorOf(s.PolicySet(ctx, []byte("bad"), premise.PolicyOptions{})),
			errorOf(s.KeyRegister(ctx, "k", make([]byte, 32))), errorOf(s.KeyRetire(ctx, "k")), errorOf(s.KeyList(ctx)),
			errorOf(s.Export(ctx, new(strings.Builder), premise.ExportOptions{})),
		} {
			refused(t, premise.ErrDenied, err)
		}
	}
}

func TestAnAdoptedLaneKeepsItsRestrictions(t *testing.T) {
	const loose = "[lanes.hr]\n[lanes.wiki]\n[profiles.agent]\nread = ['wiki']\nwrite = ['facts']\n"
	origin, m := openMemory(t, nil), openMemory(t, nil)
	origin.setPolicy(loose)
	allowed(t, putIn(t, origin.Store, "hr", "salary", "1"))
	allowed(t, putIn(t, origin.Store, "wiki", "page", "x"))
	m.pull(origin)
	agent := m.As("agent")
	check := func() {
		t.Helper()
		refused(t, premise.ErrNotFound, errorOf(agent.Get("salary")))
		refused(t, premise.ErrDenied, putIn(t, agent, "wiki", "mine", "x"))
		if listed := must(agent.List(t.Context(), premise.ListOptions{})).Records; len(listed) != 1 || listed[0].ID != "page" {
			t.Fatalf("the agent lists %+v", listed)
		}
		allowed(t, errorOf(m.Get("salary")))
	}
	check()
	m.setPolicy("bulk_threshold = 7")
	m.setPolicy(must(m.PolicyGet(t.Context())).Text)
	check()

	origin.setPolicy(strings.Replace(loose, "[lanes.hr]\n[lanes.wiki]", "[lanes.hr.schema]\ntype = 'integer'\n[lanes.wiki]\nrequire_signature = true", 1))
	m.pull(origin)
	m.reopen()
	agent = m.As("agent")
	refused(t, premise.ErrInvalid, putIn(t, m.Store, "hr", "words", "x"))
	refused(t, premise.ErrInvalid, putIn(t, m.Store, "wiki", "unsigned", "x"))
	if current := must(m.PolicyGet(t.Context())); *current.File.BulkThreshold != 7 || !slices.Equal(current.Adopted["wiki"].Readers, []string{"agent", "operator"}) {
		t.Fatalf("policy = %+v", current)
	}
	check()

	third := openMemory(t, nil)
	third.pull(m)
	refused(t, premise.ErrNotFound, errorOf(third.As("agent").Get("salary")))

	m.setPolicy("[lanes.hr]")
	allowed(t, errorOf(agent.Get("salary")))
	allowed(t, putIn(t, agent, "hr", "words", "x"))
}

func TestBulkRevocationsAreRateLimitedAcrossARestart(t *testing.T) {
	clock := new(dial)
	m := openMemory(t, &premise.Options{Clock: clock.now})
	m.setPolicy("bulk_threshold = 1\nbulk_per_hour = 2")
	for i := range 5 {
		m.put(fmt.Sprint(i))
		m.put(fmt.Sprint("on", i), fmt.Sprint(i))
	}
	forget := func(profile, id string, confirm bool) error {
		return errorOf(m.As(profile).Forget(t.Context(), id, premise.ForgetOptions{Reason: "r", Confirm: confirm}))
	}
	refused(t, premise.ErrBulkRevocation, forget("agent", "0", false))
	allowed(t, forget("agent", "0", true))
	clock.seconds.Add(int64(30 * time.Minute / time.Second))
	allowed(t, forget("agent", "1", true))
	m.reopen()
	if got := refused(t, premise.ErrRateLimited, forget("agent", "2", true)).Message; !strings.Contains(got, "30m0s") {
		t.Error(got)
	}
	m.expect(premise.Valid, "2", "on2")
	allowed(t, forget("operator", "2", true))
	clock.seconds.Add(int64(30 * time.Minute / time.Second))
	allowed(t, forget("agent", "3", true))
	refused(t, premise.ErrRateLimited, forget("agent", "4", true))
}
