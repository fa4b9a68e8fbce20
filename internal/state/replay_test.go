package state

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"testing"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
)

func blankState() *State {
	return New(Identity{Origin: "test", PublicKey: make([]byte, ed25519.PublicKeySize), Stream: 7})
}

// writeSampleLog returns a state, and the two log records that made it.
func writeSampleLog(t testing.TB) (s *State, log [][]byte) {
	s = blankState()
	version := func(kind commit.Kind, id string, stamp int64, cites ...string) *commit.Op {
		op := &commit.Op{Kind: kind, ID: id, Lane: "facts", Stamp: stamp, Text: &commit.Text{Content: "about " + id}}
		op.Version = &commit.Version{Ordinal: uint32(stamp), ContentStamp: stamp}
		for _, cited := range cites {
			op.Version.Cites = append(op.Version.Cites, s.Graph.Ref(s.Graph.Find(cited).Num))
		}
		return op
	}
	for i, write := range []func(*Txn) error{
		func(tx *Txn) error {
			return errors.Join(tx.Do(version(commit.Put, "a", 1)), tx.Do(version(commit.Put, "b", 1, "a")), tx.Do(version(commit.Put, "c", 1, "b")))
		},
		func(tx *Txn) error {
			return errors.Join(tx.Do(version(commit.Update, "b", 2, "a")), tx.Do(tx.OpOn(s.Graph.Find("a"), commit.Forget)))
		},
	} {
		tx := s.Begin(int64(i+1), commit.Actor{Profile: "agent", Principal: "test"})
		if err := write(tx); err != nil {
			t.Fatal(err)
		}
		log = append(log, bytes.Join(tx.Seal().Parts, nil))
	}
	return s, log
}

func TestReplayGivesTheWritersState(t *testing.T) {
	writer, log := writeSampleLog(t)
	s := blankState()
	if _, err := s.Replay(log[1]); !errors.Is(err, ErrGap) {
		t.Fatalf("out of order: %v", err)
	}
	for _, record := range log {
		if _, err := s.Replay(record); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := s.Replay(log[1]); !errors.Is(err, ErrBrokenChain) {
		t.Fatalf("repeated: %v", err)
	}
	if s.Progress != writer.Progress || s.Census != writer.Census || s.Census.States[index.Stale] != 2 {
		t.Fatalf("got %+v %v, want %+v %v", s.Progress, s.Census, writer.Progress, writer.Census)
	}
}

// FuzzReplay checks that a record that is refused leaves no trace, and that one
// that is accepted leaves the census right. The input is a patch to a good
// record, whose hashes differ from run to run.
func FuzzReplay(f *testing.F) {
	_, log := writeSampleLog(f)
	for at := range log[1] {
		f.Add(uint16(at), []byte{1})
	}
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		s, record := blankState(), bytes.Clone(log[1])
		for i, flip := range patch {
			record[(int(at)+i)%len(record)] ^= flip
		}
		_, err := s.Replay(log[0])
		if _, refusal := s.Replay(record); refusal != nil && err == nil {
			_, err = s.Replay(log[1])
		}
		if err != nil {
			t.Fatal(err)
		}
		var counted Census
		for n := range s.Graph.Records() {
			counted.count(s.Graph.Head(n+1), +1)
		}
		if counted != s.Census {
			t.Fatalf("the census is %v, and the records are %v", s.Census, counted)
		}
	})
}
