package premise_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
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

func TestARefusedOpenKeepsALinkToADiskThatIsAway(t *testing.T) {
	dir := t.TempDir()
	must(0, os.Symlink(dir+"/away", dir+"/wal"))
	must(0, os.Mkdir(dir+"/history", 0o700))
	refused(t, premise.ErrCorrupt, errorOf(premise.Open(dir, nil)))
	must(os.Readlink(dir + "/wal"))
}

func TestSalvageReadsPastDamageInTheArchive(t *testing.T) {
	m, folder, files, _ := archivedForHours(t)
	damaged := copyOf(t, m.Dir())
	must(0, os.RemoveAll(damaged+"/history"))
	// Of six commits, the log keeps the first and the archive all the rest.
	rewriteWAL(damaged, func(records [][]byte) [][]byte { return append(records[:1], make([][]byte, 5)...) })
	blocks := must(os.ReadFile(files[0]))
	blocks[len(blocks)/4] ^= 1
	must(0, os.WriteFile(files[0], blocks, 0o600))
	if summary := must(premise.Salvage(t.Context(), t.TempDir(), damaged, premise.SalvageOptions{Archive: folder})); summary.Gap || summary.Seq != 6 {
		t.Errorf("%+v", summary)
	}
}

func TestSalvageOfAnOlderCopy(t *testing.T) {
	m, folder, files, _ := archivedForHours(t)
	older, size := copyOf(t, m.Dir()), must(os.Stat(files[2])).Size()
	m.reopen()
	m.forget("r0")
	must(0, m.Close())
	salvage := func(folder string) (dir string, _ premise.SalvageSummary) {
		dir = t.TempDir()
		return dir, must(premise.Salvage(t.Context(), dir, older, premise.SalvageOptions{Archive: folder}))
	}

	cut := copyOf(t, folder)
	must(0, os.Truncate(cut+strings.TrimPrefix(files[2], folder), size))
	if _, summary := salvage(cut); !summary.Gap {
		t.Errorf("the archive's seal tells of a later change, yet: %+v", summary)
	}

	// The copy goes its own way, with as many events as its archive.
	m.Store = must(premise.Open(older, m.opts))
	m.forget("r1")
	must(0, m.Close())
	must(0, os.RemoveAll(older+"/wal"))
	dir, _ := salvage(folder)
	m.Store = must(premise.Open(dir, m.opts))
	m.expect(premise.Deleted, "r1")
}
