package premise_test

import (
	"context"
	"errors"
	"testing"

	"github.com/premise/premise"
)

// memory is a store under test. It is verified when the test ends.
type memory struct {
	*premise.Store
	t    testing.TB
	opts *premise.Options
}

func openMemory(t testing.TB, opts *premise.Options) *memory {
	t.Helper()
	m := &memory{must(premise.Open(t.TempDir(), opts)), t, opts}
	t.Cleanup(func() {
		if v, err := m.Verify(context.Background(), premise.VerifyOptions{}); err != nil || !v.OK {
			t.Errorf("verify: %v %q", err, v.Problems)
		}
		if err := m.Close(); err != nil {
			t.Error(err)
		}
	})
	return m
}

func eachPlacement(t *testing.T, test func(*testing.T, *memory)) {
	for _, placement := range []premise.Placement{premise.Eager, premise.Resolve} {
		t.Run(string(placement), func(t *testing.T) { test(t, openMemory(t, &premise.Options{Placement: placement})) })
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// refused fails the test unless err has a code, and returns it in full.
func refused(t testing.TB, code premise.Code, err error) premise.Error {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	return *premise.AsError(err)
}

func (m *memory) reopen() {
	m.t.Helper()
	if err := m.Close(); err != nil {
		m.t.Fatal(err)
	}
	m.Store = must(premise.Open(m.Dir(), m.opts))
}

func (m *memory) put(id string, cites ...string) premise.Change {
	return must(m.Put(m.t.Context(), premise.Draft{ID: id, Content: "about " + id, Cites: cites}))
}

func (m *memory) forget(id string) premise.Change {
	return must(m.Forget(m.t.Context(), id, premise.ForgetOptions{Reason: "no longer true", Confirm: true}))
}

// expect checks that Get and Check agree on the state of some records.
func (m *memory) expect(want premise.State, ids ...string) {
	m.t.Helper()
	for i, checked := range must(m.Check(ids...)) {
		got := premise.Valid
		if _, err := m.Get(ids[i]); err != nil {
			got = premise.State(premise.AsError(err).Code)
		}
		if got != want || checked != want {
			m.t.Fatalf("%q: get says %s and check %s, want %s", ids[i], got, checked, want)
		}
	}
}
