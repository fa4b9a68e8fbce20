package wal

import (
	"bytes"
	"maps"
	"os"
	"testing"
)

var fuzzID = logID{1, 2, 3, 4, 5, 6, 7, 8}

func encodeEntry(h header, body []byte) []byte {
	frame := append(make([]byte, headerSize), body...)
	h.seal(frame)
	return appendSized(nil, frame)
}

// FuzzFrame decodes data as an entry, and then as the body of an intact one,
// since random bytes seldom pass a checksum.
func FuzzFrame(f *testing.F) {
	f.Add(encodeEntry(header{id: fuzzID, index: 1, position: 1, kind: kindGroup}, []byte("\x02hi")), byte(kindGroup))
	f.Add([]byte("\x02hi\x00\x01!"), byte(kindGroup))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\x7fhuge"), byte(kindFirst))
	f.Add(make([]byte, 64), byte(kindLast))
	f.Fuzz(func(t *testing.T, data []byte, k byte) {
		if e, ok := decodeEntry(data); ok && !bytes.HasSuffix(data[:e.size], e.body) {
			t.Fatal("the body is not the end of the entry")
		}
		h := header{id: fuzzID, index: 1, position: 1, kind: kind(k)}
		encoded := encodeEntry(h, data)
		e, ok := decodeEntry(encoded)
		if !ok || e.header != h || e.size != len(encoded) || !bytes.Equal(e.body, data) {
			t.Fatalf("decoded %+v, %v", e, ok)
		}
		if _, ok := decodeEntry(encoded[:len(encoded)-1]); ok {
			t.Fatal("a short entry was accepted")
		}
		if !holdsEntry(append(bytes.Clone(data), encoded...), fuzzID) {
			t.Fatal("an entry after garbage was missed")
		}
		visited := 0
		s := scanner{mark: mark{ID: fuzzID}, visit: func(_ Position, record []byte) error {
			visited += 1 + len(record)
			return nil
		}}
		if s.misfit(e, 1) == "" {
			_, err := s.readEntry(e)
			check(t, err)
		}
		if visited > len(data) {
			t.Fatalf("%d bytes came out of %d", visited, len(data))
		}
	})
}

// FuzzSegment reads intact entries in any order, with garbage between them, as
// Open and as a salvage would. Each four bytes of the plan describe one entry.
func FuzzSegment(f *testing.F) {
	f.Add([]byte("\x01\x01\x01\x03\x02\x02\x02\x02\x03\x02\x04\x01"), []byte("\x02hi\x02ab"), []byte{0})
	f.Add([]byte("\x01\x01\x02\x02\x03\x01\x04\x01"), []byte("\x09ab"), []byte("torn"))
	dir := directory{path: f.TempDir()}
	check(f, os.WriteFile(dir.join(markName), mark{Magic: markMagic, ID: fuzzID, FirstSegment: 1, LastSegment: 1}.encode(), 0o600))
	f.Fuzz(func(t *testing.T, plan, bodies, garbage []byte) {
		var data []byte
		for ; len(plan) >= 4; plan = plan[4:] {
			size := min(int(plan[3]), len(bodies))
			if plan[2] > 127 {
				data = append(data, garbage...)
			}
			data = append(data, encodeEntry(header{fuzzID, uint64(plan[0]), Position(plan[1]), kind(plan[2] % 8)}, bodies[:size])...)
			bodies = bodies[size:]
		}
		check(t, os.WriteFile(dir.segmentPath(1), append(data, garbage...), 0o600))
		scanned := map[Position][]byte{}
		err := scanDir(dir.path, 0, func(p Position, record []byte) error {
			if len(record) > 0 {
				scanned[p] = record
			}
			return nil
		})
		if gathered := Gather(dir.path, "").Records; err == nil && !maps.EqualFunc(gathered, scanned, bytes.Equal) {
			t.Fatalf("a sound log scans as %v, and is gathered as %v", scanned, gathered)
		}
	})
}
