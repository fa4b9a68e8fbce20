package durable

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func TestWriteFileIsAtomicAtEveryStep(t *testing.T) {
	injected := errors.New("injected")
	for op, want := range map[Op]string{OpCreate: "old", OpWrite: "old", OpSync: "old", OpRename: "old", OpSyncDir: "new"} {
		dir := t.TempDir()
		path := filepath.Join(dir, "file")
		if err := WriteFile(path, []byte("old")); err != nil {
			t.Fatal(err)
		}
		err := Disk{Hook: func(step Step) error {
			if step.Op == op {
				return injected
			}
			return nil
		}}.WriteFile(path, []byte("new"))
		got, _ := os.ReadFile(path)
		files, _ := os.ReadDir(dir)
		if !errors.Is(err, injected) || string(got) != want || len(files) != 1 {
			t.Errorf("failing %s: error %v, content %q, %d files", op, err, got, len(files))
		}
	}
}

func TestMkdirAllSyncsEachNewEntry(t *testing.T) {
	root := t.TempDir()
	var synced []string
	disk := Disk{Hook: func(step Step) error {
		if step.Op == OpSyncDir {
			synced = append(synced, step.Path)
		}
		return nil
	}}
	dir := filepath.Join(root, "a", "b")
	if err := errors.Join(disk.MkdirAll(dir), disk.MkdirAll(dir)); err != nil {
		t.Fatal(err)
	}
	if want := []string{filepath.Dir(dir), root}; !slices.Equal(synced, want) {
		t.Errorf("synced %q, want %q", synced, want)
	}
}

func TestEverythingIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "dir")
	file := filepath.Join(dir, "file")
	if err := errors.Join(Disk{}.MkdirAll(dir), WriteFile(file, nil)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]os.FileMode{dir: 0o700, file: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
		}
	}
	if (Disk{}).MkdirAll(file) == nil {
		t.Error("a file passed for a directory")
	}
}
