// Package history keeps in Pebble all that is not needed to answer a read: the
// snapshot that a start loads, every commit, the text of every version, and
// the audit's indexes. It follows the log, off the commit path.
//
//	key                       value
//	c last-seq                unit's last seq, unit's time, entry without texts
//	d record version version  dead versions that cite that version of the record: the first, then deltas
//	f chunk time seq          number of events in another engine's commit
//	g                         the engine's signature of m
//	h record                  head
//	j subject seq             record that took the subject, named by its token
//	m                         format, log position and progress
//	n page                    refs and records of 1,024 versions
//	o length name seq         filing of an event about a session, effect, key or token
//	p field length term chunk bitmap of the events with that term, 65,536 seqs a chunk
//	r record seq              filing: the record's state and version after the event, copies of the event and the version, and its text
//	s stream event            seq of an event; those after it follow on until the next key
//	t table key               row of a table
//	v version                 head of a replaced version, without text
//	w time seq                times and last seqs of the units up to that one
//	x topic                   seq of an erasure that is not yet scrubbed
//	y topic                   seq of an erasure that is, but may not be withdrawn from a mesh's broker
//
// Numbers in keys are big-endian. Erasable text is only ever in the values of
// h, o, r and t, and never in a key: keys linger in Pebble's manifest.
package history

import (
	"encoding/binary"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

const (
	spaceCommits   = 'c'
	spaceDeadEdges = 'd'
	spaceArrivals  = 'f'
	spaceSignature = 'g'
	spaceHeads     = 'h'
	spaceSubjects  = 'j'
	spaceMeta      = 'm'
	spacePages     = 'n'
	spaceNamed     = 'o'
	spacePostings  = 'p'
	spaceRecords   = 'r'
	spaceStreams   = 's'
	spaceTables    = 't'
	spaceRetired   = 'v'
	spaceTimes     = 'w'
	spaceScrubs    = 'x'
	spaceScrubbed  = 'y'
)

// key builds a key, in a buffer that it may reuse.
type key []byte

func (k key) in(space byte) key { return append(k[:0], space) }
func (k key) u32(n uint32) key  { return binary.BigEndian.AppendUint32(k, n) }
func (k key) u64(n uint64) key  { return binary.BigEndian.AppendUint64(k, n) }
func (k key) text(text string) key {
	return append(binary.AppendUvarint(k, uint64(len(text))), text...)
}
func (k key) lastU32() uint32             { return binary.BigEndian.Uint32(k[len(k)-4:]) }
func (k key) lastU64() uint64             { return binary.BigEndian.Uint64(k[len(k)-8:]) }
func (k key) event(id commit.EventID) key { return k.in(spaceStreams).u64(uint64(id.Stream)).u64(id.N) }

// topic is the prefix of a topic's filings.
func (k key) topic(topic state.Topic) key {
	if topic.Record != 0 {
		return k.in(spaceRecords).u32(topic.Record)
	}
	return k.in(spaceNamed).text(topic.Name)
}

func (k key) subject(token commit.Token) key { return append(k.in(spaceSubjects), token[:]...) }

func (k key) arrival(chunk uint64, time int64) key {
	return k.in(spaceArrivals).u64(chunk).u64(uint64(max(time, 0)))
}

// Field is something that events are indexed by.
type Field byte

const (
	ByKind Field = iota
	ByLane
	ByScope
	ByProfile
	BySource
)

// Term is a value of a field. A kind is its one byte, and a scope its token.
type Term struct {
	Field Field
	Value string
}

// chunkBits makes a chunk of postings one roaring container.
const chunkBits = 16

// ChunkSize is the number of seqs in a chunk of postings.
const ChunkSize = 1 << chunkBits

// ChunkOf returns the chunk that a seq is in.
func ChunkOf(seq uint64) uint64 { return seq >> chunkBits }

func (k key) term(term Term) key {
	return append(k.in(spacePostings), byte(term.Field)).text(term.Value)
}
