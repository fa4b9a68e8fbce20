package premise_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/premise/premise"
)

func TestSalvageWritesOnlyToANewFolder(t *testing.T) {
	m := must(premise.Open(t.TempDir(), nil))
	must(m.Put(t.Context(), premise.Draft{Content: "fact"}))
	salvage := func(dir, damaged string, opts premise.SalvageOptions) error {
		_, err := premise.Salvage(t.Context(), dir, damaged, opts)
		return err
	}
	refused(t, premise.ErrUnavailable, salvage(t.TempDir(), m.Dir(), premise.SalvageOptions{}))
	must(0, m.Close())
	refused(t, premise.ErrInvalid, salvage(m.Dir(), m.Dir(), premise.SalvageOptions{}))
	refused(t, premise.ErrInvalid, salvage(m.Dir()+"/new/store", m.Dir(), premise.SalvageOptions{}))
	refused(t, premise.ErrInvalid, salvage(t.TempDir(), m.Dir()+"/absent", premise.SalvageOptions{}))
	refused(t, premise.ErrInvalid, salvage(t.TempDir(), m.Dir(), premise.SalvageOptions{Archive: t.TempDir()}))
	refused(t, premise.ErrConflict, salvage(copyOf(t, m.Dir()), m.Dir(), premise.SalvageOptions{}))
	refused(t, premise.ErrCorrupt, salvage(t.TempDir(), t.TempDir(), premise.SalvageOptions{}))

	other := openMemory(t, nil)
	must(0, os.WriteFile(m.Dir()+"/identity", must(os.ReadFile(other.Dir()+"/identity")), 0o600))
	refused(t, premise.ErrCorrupt, salvage(t.TempDir(), m.Dir(), premise.SalvageOptions{}))
}

func TestSalvageKeepsApartWhatALostChangeWasAbout(t *testing.T) {
	_, crashed := threeCommits(t)
	rewriteWAL(crashed, func(records [][]byte) [][]byte { return slices.Insert(records, 2, []byte("not a commit")) })
	dir := t.TempDir()
	summary := must(premise.Salvage(t.Context(), dir, crashed, premise.SalvageOptions{}))
	if !summary.Gap || summary.Seq != 2 || summary.LostChanges != 2 || summary.Held != 1 || !slices.Equal(summary.Changed, []string{"r1"}) {
		t.Fatalf("%+v", summary)
	}
	store := must(premise.Open(dir, nil))
	defer store.Close()
	must(store.ReadmitOp(t.Context(), summary.HeldOpID, premise.ReadmitOpOptions{}))
	if states := must(store.Check("r0", "r1")); !slices.Equal(states, []premise.State{premise.Valid, premise.Stale}) {
		t.Errorf("r0 and the forgotten r1 are %v", states)
	}
}

func TestARefusedOpenLeavesTheArchiveSealed(t *testing.T) {
	archive := t.TempDir()
	m := must(premise.Open(t.TempDir(), &premise.Options{Archive: archive}))
	must(m.Put(t.Context(), premise.Draft{Content: "fact"}))
	must(0, m.Close())
	must(0, os.RemoveAll(m.Dir()+"/wal"))
	_, err := premise.Open(m.Dir(), nil)
	refused(t, premise.ErrCorrupt, err)
	if seals := must(filepath.Glob(archive + "/*/closed")); len(seals) != 1 {
		t.Errorf("the archive has the seals %q", seals)
	}
}
