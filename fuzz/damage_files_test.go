package fuzz

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/premise/premise/internal/dirlock"
	"github.com/premise/premise/internal/engine"
)

// storeFiles is the content of a store's folder by path, less its locks, which
// hold nothing that is read back.
type storeFiles map[string][]byte

func readStoreFiles(t *testing.T, dir string) storeFiles {
	files := storeFiles{}
	succeed(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), dirlock.LockFile) {
			files[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

func (f storeFiles) write(t *testing.T, dir string) string {
	for name, data := range f {
		succeed(t, os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o700))
		succeed(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

func (f storeFiles) names() []string { return slices.Sorted(maps.Keys(f)) }

func (f storeFiles) equal(other storeFiles) bool { return maps.EqualFunc(f, other, bytes.Equal) }

// harm is one way of damaging a store: some files or folders are replaced.
type harm struct {
	what  string
	paths []string
	with  storeFiles
}

func within(name string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return name == path || strings.HasPrefix(name, path+"/") })
}

func (h harm) applied(to storeFiles) storeFiles {
	files := maps.Clone(to)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return within(name, h.paths) })
	for name, data := range h.with {
		if within(name, h.paths) {
			files[name] = data
		}
	}
	return files
}

func removal(paths ...string) harm { return harm{what: "removed", paths: paths} }

const sectorSize = 512

// rotOf draws ways of damaging the content of a file.
func rotOf(d dice, name string, data []byte) []harm {
	if len(data) == 0 {
		return nil
	}
	changed := func(what string, at int, data []byte) harm {
		return harm{fmt.Sprint(what, " at ", at), []string{name}, storeFiles{name: data}}
	}
	flipped := func(at int) harm {
		flipped := bytes.Clone(data)
		flipped[at] ^= 1 << d.IntN(8)
		return changed("flipped", at, flipped)
	}
	// The end has the newest entry of a log and the footer of a table.
	used := max(len(bytes.TrimRight(data, "\x00")), 1)
	cut, sector, zeroed := d.IntN(used), d.IntN(used)/sectorSize*sectorSize, bytes.Clone(data)
	clear(zeroed[sector:min(sector+sectorSize, len(data))])
	return []harm{
		flipped(d.IntN(used)),
		flipped(min(used-1-d.IntN(min(used, 96))+d.IntN(2), len(data)-1)),
		changed("cut", cut, data[:cut]),
		changed("zeroed", sector, zeroed),
	}
}

// rotOfSeveral harms or removes some files, most often those that tell where the
// log ends. It spares the identity, without which there is nothing to check.
func rotOfSeveral(d dice, files storeFiles) harm {
	all := harm{with: storeFiles{}}
	for _, name := range files.names() {
		odds := 6
		if within(name, []string{engine.LogDir, engine.WitnessFile}) {
			odds = 2
		}
		if name != engine.IdentityFile && d.oneIn(odds) {
			h := pick(d, append(rotOf(d, name, files[name]), removal(name)))
			all.what, all.paths = all.what+h.what+", ", append(all.paths, name)
			maps.Copy(all.with, h.with)
		}
	}
	return all
}
