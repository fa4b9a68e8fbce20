package wal

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
)

var markMagic = [8]byte{'p', 'r', 'e', 'm', 'w', 'a', 'l', '1'}

// mark is what the log is known to hold. Being outside the segments, it
// exposes losses that would otherwise look like a shorter log.
type mark struct {
	Magic        [8]byte
	ID           logID
	FirstSegment uint64
	LastSegment  uint64
	Base         Position
	High         Position
}

func (m mark) encode() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, m) // cannot fail: the size is fixed
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

func (d directory) readMark() (mark, error) {
	path := d.join(markName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return mark{}, damage(path, 0, "the file is missing")
	} else if err != nil {
		return mark{}, err
	}
	var m mark
	if _, err := binary.Decode(data, binary.LittleEndian, &m); err != nil || string(m.encode()) != string(data) {
		return mark{}, damage(path, 0, "the checksum does not match")
	}
	if m.Magic != markMagic {
		return mark{}, damage(path, 0, "unknown format %q", m.Magic[:])
	}
	return m, nil
}

func (d directory) writeMark(m mark) error { return d.WriteFile(d.join(markName), m.encode()) }

// updateMark applies change and raises the high-water mark, durably.
func (l *Log) updateMark(change func(*mark)) error {
	l.marking.Lock()
	defer l.marking.Unlock()
	m := l.mark
	change(&m)
	m.LastSegment = max(m.LastSegment, m.FirstSegment)
	m.High = max(m.High, l.Durable())
	if m == l.mark {
		return nil
	}
	if err := l.dir.writeMark(m); err != nil {
		return err
	}
	l.mark = m
	return nil
}
