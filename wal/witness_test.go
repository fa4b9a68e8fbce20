package wal

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

// witnessedLog returns a log of 20 records with its witness, killed or closed.
func witnessedLog(t *testing.T, closed bool) (img image, witness string) {
	dir, live := t.TempDir(), t.TempDir()
	l, err := Open(dir, true, 0, Options{SegmentSize: smallSegment, Witness: filepath.Join(live, "witness"), Hook: noSync}, ignore)
	check(t, err)
	defer l.Close()
	if fill(t, l, 20); closed {
		check(t, l.Close())
	}
	return readImage(t, dir).unpadded(), filepath.Join(readImage(t, live).write(t), "witness")
}

func TestTheWitnessShowsALostEnd(t *testing.T) {
	img, witness := witnessedLog(t, false)
	tail := img[img.segment(-1)]
	tail[len(tail)-1] ^= 1
	dir := img.write(t)
	_, err := Open(dir, false, 0, Options{Witness: witness}, ignore)
	if fault, ok := errors.AsType[*DamageError](err); !ok || fault.Reason != "the log ends at record 19, but record 20 was acknowledged" {
		t.Fatal(err)
	}

	check(t, os.WriteFile(witness, []byte("garbled by a power loss"), 0o600))
	l, err := Open(dir, false, 0, Options{Witness: witness}, ignore)
	check(t, err)
	check(t, l.Close())
	if said, _ := readWitness(witness); said == nil || *said != (testimony{Synced: 19, Closed: true}) {
		t.Errorf("the witness says %+v", said)
	}
}

func TestGatherReadsPastDamage(t *testing.T) {
	whole, witness := witnessedLog(t, false)
	for name, data := range whole {
		for at := 0; at < len(data); at += 23 {
			img := maps.Clone(whole)
			img[name] = bytes.Clone(data)
			img[name][at] ^= 4
			remains := Gather(img.write(t), witness)
			for p, record := range remains.Records {
				if !bytes.Equal(record, recordAt(p)) {
					t.Fatalf("%s at %d: record %d is %q", name, at, p, record)
				}
			}
			if _, last := remains.Records[20]; len(remains.Records) < 19 || remains.Reach != 20 || remains.EndsAt(19) || remains.EndsAt(20) != last {
				t.Fatalf("%s at %d: %d records, reach %d", name, at, len(remains.Records), remains.Reach)
			}
		}
	}
}

func TestOnlyAClosedWitnessVouchesForAMissingLog(t *testing.T) {
	for _, closed := range []bool{false, true} {
		if _, witness := witnessedLog(t, closed); Gather(t.TempDir(), witness).EndsAt(20) != closed {
			t.Errorf("closed: %t", closed)
		}
	}
}

func TestGatherDoubtsAnEndThatNothingVouchesFor(t *testing.T) {
	img, witness := witnessedLog(t, false)
	check(t, os.WriteFile(witness, testimony{Synced: 19}.encode(), 0o600)) // as after a power loss
	if !Gather(img.write(t), witness).EndsAt(20) {
		t.Error("a clean end past the witness is doubted")
	}
	if Gather(img.write(t), witness+".gone").EndsAt(20) {
		t.Error("the end is trusted without a witness")
	}
	tail := img[img.segment(-1)]
	tail[len(tail)-1] ^= 1
	if Gather(img.write(t), witness).EndsAt(19) {
		t.Error("a garbled last entry is taken for none")
	}
}
