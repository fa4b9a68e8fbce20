package premise_test

import "testing"

func TestCascadeSizesAreHiddenFromAScope(t *testing.T) {
	m := openMemory(t, nil)
	m.put("a")
	m.put("b", "a")
	m.forget("a")
	if all, scoped := m.Activity().CascadeSizes, m.Scope("ann").Activity().CascadeSizes; all.Sum != 1 || scoped.Count != 0 {
		t.Fatalf("the operator sees %+v, and a scope %+v", all, scoped)
	}
}
