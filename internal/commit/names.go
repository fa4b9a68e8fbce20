package commit

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
)

// Stream names one incarnation of an engine: the commits of one process run.
// It is random, so a restored backup reuses no name.
type Stream uint64

// EventID names an event on every engine. A commit, a call and a mark go by
// the id of their first event. N counts from 0.
type EventID struct {
	Stream Stream
	N      uint64
}

// Ref names a version on every engine: the Nth that its stream wrote.
type Ref struct {
	Stream Stream
	N      uint32
}

// Hash is the SHA-256 of a commit or of a text.
type Hash [sha256.Size]byte

// Prefixes of the printed forms of an EventID.
const (
	CallPrefix       = "op_"
	EventPrefix      = "log_"
	CorrectionPrefix = "cor_"
	refPrefix        = "ref_"
)

const streamDigits = 16

func (s Stream) String() string { return string(s.appendHex(nil)) }

func (s Stream) appendHex(dst []byte) []byte {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], uint64(s))
	return hex.AppendEncode(dst, raw[:])
}

// Name prints the id after one of the prefixes above.
func (id EventID) Name(prefix string) string {
	return string(id.AppendName(make([]byte, 0, 48), prefix))
}

// AppendName appends what [EventID.Name] returns.
func (id EventID) AppendName(dst []byte, prefix string) []byte {
	return append(strconv.AppendUint(id.Stream.appendHex(append(dst, prefix...)), id.N, 16), id.checkDigit())
}

// checkDigit ends a name. Ids are consecutive, so without it a slip in one digit
// would name a neighbour. It is the sum of the digits, every other one trebled.
func (id EventID) checkDigit() byte {
	const lowDigits, everyByte = 0x0f0f0f0f0f0f0f0f, 0x0101010101010101
	var sum uint64
	for _, n := range [...]uint64{uint64(id.Stream), id.N} {
		sum += (n&lowDigits)*everyByte>>56*3 + (n>>4&lowDigits)*everyByte>>56
	}
	return "0123456789abcdef"[-sum%16]
}

// ParseEventID is the inverse of [EventID.Name], and reports whether name has
// that form. Each id has one spelling: a misspelt name gives the zero id, which
// names nothing.
func ParseEventID(prefix, name string) (EventID, bool) {
	digits, ok := strings.CutPrefix(name, prefix)
	if !ok || len(digits) <= streamDigits {
		return EventID{}, false
	}
	stream, streamErr := strconv.ParseUint(digits[:streamDigits], 16, 64)
	rest, restErr := strconv.ParseUint(digits[streamDigits:], 16, 64)
	if streamErr != nil || restErr != nil {
		return EventID{}, false
	}
	var buffer [48]byte
	if id := (EventID{Stream(stream), rest >> 4}); string(id.AppendName(buffer[:0], prefix)) == name {
		return id, true
	}
	return EventID{}, true
}

// Plus returns the id of the nth event after this one.
func (id EventID) Plus(n uint64) EventID { return EventID{id.Stream, id.N + n} }

// Compare orders ids the same way on every engine.
func (id EventID) Compare(other EventID) int {
	return cmp.Or(cmp.Compare(id.Stream, other.Stream), cmp.Compare(id.N, other.N))
}

func (r Ref) String() string { return string(r.AppendName(make([]byte, 0, 48))) }

// AppendName appends what String returns.
func (r Ref) AppendName(dst []byte) []byte {
	return EventID{r.Stream, uint64(r.N)}.AppendName(dst, refPrefix)
}

// ParseRef reports whether name has the form of a ref, and which one it is.
func ParseRef(name string) (Ref, bool) {
	id, ok := ParseEventID(refPrefix, name)
	return Ref{id.Stream, uint32(id.N)}, ok && id.N == uint64(uint32(id.N))
}

// Compare orders refs the same way on every engine.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Stream, other.Stream), cmp.Compare(r.N, other.N))
}

// Seen is a set of events, kept as the latest from each stream. A stream's
// commits are applied in order, so whoever saw an event saw the earlier ones.
type Seen []EventID

// Covers reports whether id is in the set.
func (s Seen) Covers(id EventID) bool {
	for _, latest := range s {
		if latest.Stream == id.Stream {
			return id.N <= latest.N
		}
	}
	return false
}

// With returns the set with id added, and leaves s as it was.
func (s Seen) With(id EventID) Seen {
	if s.Covers(id) {
		return s
	}
	grown := Seen{id}
	for _, latest := range s {
		if latest.Stream != id.Stream {
			grown = append(grown, latest)
		}
	}
	return grown
}

// MarshalText lets a Stream be stored in JSON, where numbers lose bits.
func (s Stream) MarshalText() ([]byte, error) { return s.appendHex(nil), nil }

// UnmarshalText is the inverse of MarshalText.
func (s *Stream) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*s = Stream(n)
	return err
}
