package fuzz

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/link"
)

// victim is the sample store as it was at one moment, with the truth about it.
type victim struct {
	name    string
	files   storeFiles
	older   []storeFiles
	archive string // ends where its log does, unless it is ""
	sample  *sample
	now     time.Time
	answers storeAnswers
	log     loggedTruth
}

// newVictims returns the sample in mid-erasure, as a crash leaves it, and closed.
func newVictims(t *testing.T) []victim {
	s := newSample(t, t.TempDir())
	var older []storeFiles
	var erasing storeFiles
	var victims []victim
	files := func() storeFiles { return readStoreFiles(t, copyOfOpenStore(t, s.Dir())) }
	take := func(name string, files storeFiles, archive string) victim {
		return victim{name, files, slices.Clone(older), archive, s, s.now(), askEverything(t, s.Store, s.session), loggedTruthOf(s)}
	}
	s.live(func() {
		if erasing != nil && victims == nil {
			victims = append(victims, take("erasing", erasing, ""))
			victims[0].answers["session"] = "" // there is none yet
		}
		if older = append(older, files()); s.token != "" && erasing == nil {
			for s.engine.Archive().Seq < s.engine.Consumed() { // it makes files too
				time.Sleep(10 * time.Millisecond)
			}
			s.atCreate.Store(new(func() { erasing = files() }))
		}
	})
	crashed := take("crashed", files(), s.archive)
	succeed(t, s.Close())
	closed := crashed
	closed.name, closed.files, closed.older = "closed", readStoreFiles(t, s.Dir()), append(older, crashed.files)
	return append(victims, crashed, closed)
}

func (v *victim) open(dir string) (*premise.Store, error) {
	opts := &premise.Options{Clock: func() time.Time { return v.now }, StopArchive: true}
	store, err := link.OpenTuned(dir, opts, engine.Tuning{Hook: withoutSyncs})
	return store.(*premise.Store), err
}

func (v *victim) ask(t *testing.T, store *premise.Store) storeAnswers {
	answers := askEverything(t, store, v.sample.session)
	if v.answers["session"] == "" {
		delete(answers, "session")
	}
	return answers
}

// damageTally counts cases by their outcome.
type damageTally map[string]int

func (d damageTally) log(t *testing.T) {
	for _, outcome := range slices.Sorted(maps.Keys(d)) {
		t.Logf("%6d %s", d[outcome], outcome)
	}
}

// TestDamagedFiles flips, cuts and zeroes every file of a store, and then several at once.
func TestDamagedFiles(t *testing.T) {
	victims, tally := newVictims(t), damageTally{}
	eachHistory(t, 1, func(t *testing.T, d dice, _ premise.Placement) {
		for _, v := range victims {
			for _, name := range v.files.names() {
				if harms := rotOf(d, name, v.files[name]); harms != nil {
					v.suffer(t, pick(d, harms), d.oneIn(2), tally)
				}
			}
			// Open can be misled by these (see TestDamageControl), but a salvage must not be.
			for range 4 {
				h := rotOfSeveral(d, v.files)
				v.withHarm(t, h, func(dir string) {
					tally["several files harmed, and salvaged: "+v.checkSalvage(t, dir, h, d.oneIn(2))]++
				})
			}
		}
	})
	tally.log(t)
}

// TestDamagedFolders removes each file and folder, and puts older copies of them back.
// Unless PREMISE_HISTORIES is set, it tries a sample of those cases.
func TestDamagedFolders(t *testing.T) {
	victims, tally := newVictims(t), damageTally{}
	folders := [][]string{{engine.LogDir}, {engine.HistoryDir}, {engine.LogDir, engine.HistoryDir}}
	eachHistory(t, 1, func(t *testing.T, d dice, _ premise.Placement) {
		for _, v := range victims {
			harms := []harm{removal(engine.IdentityFile, engine.LogDir, engine.HistoryDir)}
			for _, name := range v.files.names() {
				harms = append(harms, removal(name))
			}
			for _, paths := range folders {
				harms = append(harms, removal(paths...))
				for age, older := range v.older {
					harms = append(harms, harm{fmt.Sprint("as in copy ", age), paths, older})
				}
			}
			for _, h := range harms {
				if withArchive, sampled := d.oneIn(2), d.oneIn(6); sampled || os.Getenv("PREMISE_HISTORIES") != "" {
					v.suffer(t, h, withArchive, tally)
				}
			}
		}
	})
	tally.log(t)
}

// withHarm gives use a damaged copy. A store's keys are random, so a failure keeps its files.
func (v *victim) withHarm(t *testing.T, h harm, use func(dir string)) {
	files, scratch := h.applied(v.files), t.TempDir()
	defer func() {
		if kept := filepath.Join(os.TempDir(), "premise-damaged"); t.Failed() && os.RemoveAll(kept) == nil {
			t.Logf("in the %s store, %s %s; a copy is in %s", v.name, h.paths, h.what, files.write(t, kept))
		}
		succeed(t, os.RemoveAll(scratch))
	}()
	use(files.write(t, filepath.Join(scratch, "store")))
}

// suffer runs one case, and salvages a store that is refused or does not verify.
func (v *victim) suffer(t *testing.T, h harm, withArchive bool, tally damageTally) {
	files, sound := h.applied(v.files), false
	if files.equal(v.files) {
		return
	}
	tally["cases"]++
	v.withHarm(t, h, func(dir string) {
		store, err := v.open(dir)
		if err == nil {
			var outcome string
			outcome, sound = v.checkOpened(t, store, h)
			tally["opened: "+outcome]++
			return
		}
		tally["refused"]++
		if checkRefusal(t, err, dir, h); !readStoreFiles(t, dir).equal(files) {
			t.Fatalf("the open changed files, and was refused: %v", err)
		}
	})
	if !sound {
		v.withHarm(t, h, func(dir string) { tally["salvaged: "+v.checkSalvage(t, dir, h, withArchive)]++ })
	}
}

func checkRefusal(t *testing.T, err error, dir string, h harm) {
	message := err.Error()
	named := slices.ContainsFunc(h.paths, func(name string) bool {
		if kind, isMarker := strings.CutPrefix(path.Base(name), "marker."); isMarker { // the rest of its name was its content
			name = path.Join(path.Dir(name), "marker."+kind[:strings.Index(kind, ".")])
		}
		return strings.Contains(message, filepath.Join(dir, name))
	})
	if !errors.Is(err, premise.ErrCorrupt) || !named || !strings.Contains(message, "premise restore") || !strings.Contains(message, "premise salvage") {
		t.Fatalf("the refusal does not name the file and the way on: %s", message)
	}
}

func (v *victim) checkOpened(t *testing.T, store *premise.Store, h harm) (outcome string, sound bool) {
	defer store.Close()
	verified, err := store.Verify(t.Context(), premise.VerifyOptions{})
	succeed(t, err)
	corrupt := v.ask(t, store).expect(t, v.answers)
	if verified.OK {
		succeed(t, store.Close())
		name := h.paths[0]
		if left, err := os.ReadFile(filepath.Join(store.Dir(), name)); corrupt > 0 || err == nil && path.Ext(name) == ".sst" && bytes.Equal(left, h.with[name]) {
			t.Fatal("verify did not notice")
		}
		return "every answer right, and no damage left", true
	}
	if !strings.Contains(verified.Problems[0], filepath.Join(store.Dir(), h.paths[0])) {
		t.Fatalf("verify does not name the file: %q", verified.Problems)
	}
	v.checkLaterWrite(t, store)
	if corrupt > 0 {
		return "some reads corrupt, the rest right, and verify named the file", false
	}
	return "every answer right, and verify named the file", false
}

// checkLaterWrite has a store flush and compact over its damage.
func (v *victim) checkLaterWrite(t *testing.T, store *premise.Store) {
	_, forgetErr := store.Forget(t.Context(), "host", premise.ForgetOptions{Reason: "moved"})
	for _, err := range []error{forgetErr, store.Close()} {
		if err != nil && !errors.Is(err, premise.ErrCorrupt) {
			t.Fatal(err)
		}
	}
	store, err := v.open(store.Dir())
	if errors.Is(err, premise.ErrCorrupt) {
		return
	}
	succeed(t, err)
	defer store.Close()
	if _, err := store.Get("backup"); (err == nil) != (forgetErr != nil) {
		t.Fatalf("the forget gave %v, and a get of its dependent %v", forgetErr, err)
	}
}

// TestDamageToAnOpenStore has verify find what the next start would.
func TestDamageToAnOpenStore(t *testing.T) {
	v, tally := victimNamed(t, "crashed"), damageTally{}
	eachHistory(t, 6, func(t *testing.T, d dice, _ premise.Placement) {
		store, err := v.open(v.files.write(t, t.TempDir()))
		succeed(t, err)
		defer store.Close()
		files := readStoreFiles(t, copyOfOpenStore(t, store.Dir()))
		name := pick(d, slices.DeleteFunc(files.names(), func(name string) bool {
			compacting := path.Ext(name) == ".sst" && v.files[name] == nil // not yet a part of the store, perhaps
			return compacting || len(files[name]) == 0 || name == engine.WitnessFile || strings.Contains(name, "OPTIONS") || isOldManifest(files, name)
		}))
		file, h := filepath.Join(store.Dir(), name), rotOf(d, name, files[name])[0]
		if inPlace, err := os.OpenFile(file, os.O_WRONLY, 0); err == nil { // or a compaction has removed it
			_, err = inPlace.Write(h.with[name])
			succeed(t, errors.Join(err, inPlace.Close()))
		}
		verified, err := store.Verify(t.Context(), premise.VerifyOptions{})
		if succeed(t, err); !verified.OK && strings.Contains(verified.Problems[0], file) {
			tally["verify named the file"]++
			return
		}
		superseded := isOldManifest(readStoreFiles(t, copyOfOpenStore(t, store.Dir())), name)
		succeed(t, store.Close())
		if _, err := os.Stat(file); !verified.OK || err == nil && !superseded {
			t.Fatalf("%s %s: %q", name, h.what, verified.Problems)
		}
		tally["the file had just been replaced"]++
	})
	tally.log(t)
}

func victimNamed(t *testing.T, name string) victim {
	victims := newVictims(t)
	return victims[slices.IndexFunc(victims, func(v victim) bool { return v.name == name })]
}

func isOldManifest(files storeFiles, name string) bool {
	return strings.Contains(name, "MANIFEST") &&
		!slices.ContainsFunc(files.names(), func(marker string) bool { return strings.HasSuffix(marker, "."+path.Base(name)) })
}

// TestDamageControl shows that the campaign can fail, and where the promise ends:
// without its witness, a log that has lost its end looks like an earlier crash.
func TestDamageControl(t *testing.T) {
	v := victimNamed(t, "crashed")
	h := harm{paths: []string{engine.LogDir, engine.WitnessFile}, with: v.older[len(v.older)-1]}
	store, err := v.open(h.applied(v.files).write(t, t.TempDir()))
	succeed(t, err)
	defer store.Close()
	if v.ask(t, store)["get step-3"] == v.answers["get step-3"] {
		t.Fatal("the lost forget made no difference")
	}
}
