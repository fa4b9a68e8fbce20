package wal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

type logID [8]byte

type kind byte

const (
	kindGroup kind = iota + 1
	kindFirst
	kindMiddle
	kindLast
)

// Offsets in a frame, which is an entry without its length.
const (
	idOffset       = 4
	indexOffset    = 12
	positionOffset = 20
	kindOffset     = 28
	headerSize     = 29
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type header struct {
	id       logID
	index    uint64
	position Position
	kind     kind
}

// continues reports whether the entry carries on a record begun before it.
func (h header) continues() bool { return h.kind == kindMiddle || h.kind == kindLast }

// seal fills in the first headerSize bytes of frame, whose body is in place.
func (h header) seal(frame []byte) {
	copy(frame[idOffset:], h.id[:])
	binary.LittleEndian.PutUint64(frame[indexOffset:], h.index)
	binary.LittleEndian.PutUint64(frame[positionOffset:], uint64(h.position))
	frame[kindOffset] = byte(h.kind)
	binary.LittleEndian.PutUint32(frame, checksum(frame))
}

// checksum folds the length in as the CRC's initial value.
func checksum(frame []byte) uint32 {
	return crc32.Update(uint32(len(frame)), castagnoli, frame[idOffset:])
}

type entry struct {
	header
	body []byte
	size int // on disk
}

// decodeEntry reads the entry at the start of data. The body aliases data.
func decodeEntry(data []byte) (e entry, ok bool) {
	frame, rest, ok := cutSized(data)
	if !ok || len(frame) < headerSize || binary.LittleEndian.Uint32(frame) != checksum(frame) {
		return entry{}, false
	}
	return entry{header: decodeHeader(frame), body: frame[headerSize:], size: len(data) - len(rest)}, true
}

func decodeHeader(frame []byte) header {
	return header{
		id:       logID(frame[idOffset:]),
		index:    binary.LittleEndian.Uint64(frame[indexOffset:]),
		position: Position(binary.LittleEndian.Uint64(frame[positionOffset:])),
		kind:     kind(frame[kindOffset]),
	}
}

// holdsEntry reports whether an intact entry of the log starts anywhere in data.
func holdsEntry(data []byte, id logID) bool {
	_, _, ok := nextEntry(data, id)
	return ok
}

// nextEntry finds the log's first intact entry in data, wherever it starts.
func nextEntry(data []byte, id logID) (e entry, rest []byte, ok bool) {
	for at := 0; ; at++ {
		skip := bytes.Index(data[at:], id[:])
		if skip < 0 {
			return entry{}, nil, false
		}
		at += skip
		frame := at - idOffset
		for start := max(frame-binary.MaxVarintLen32, 0); start < frame; start++ {
			if e, ok := decodeEntry(data[start:]); ok && e.id == id {
				return e, data[start+e.size:], true
			}
		}
	}
}

// cutSized splits a uvarint size and that many bytes off the front of data.
func cutSized(data []byte) (item, rest []byte, ok bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, false
	}
	return data[n:][:size], data[n:][size:], true
}

func appendSized(dst, item []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(item))), item...)
}
