package wal

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"

	"github.com/premise/premise/internal/durable"
)

// testimony is what a witness file says. It is written after the fsync that it
// speaks of, so it may lag but is never ahead.
type testimony struct {
	Synced Position
	// Closed says that there is no later record.
	Closed bool
}

func (t testimony) encode() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, t) // cannot fail: the size is fixed
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

// readWitness returns nil for a file that is missing or garbled, as a power
// loss may leave it.
func readWitness(path string) (*testimony, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var t testimony
	if n, _ := binary.Decode(data, binary.LittleEndian, &t); n == 0 || string(t.encode()) != string(data[:min(n+crc32.Size, len(data))]) {
		return nil, nil
	}
	return &t, nil
}

// witness writes the witness file, if the log has one. It shows the loss of the
// newest records, which the mark is too costly to follow.
type witness struct {
	disk durable.Disk
	file *os.File
}

// open is the only step that syncs: a log that takes writes must not pass for closed.
func (w *witness) open(path string, synced Position) (err error) {
	if path == "" {
		return nil
	}
	err = w.disk.Do(Step{Op: OpCreate, Path: path}, func() (err error) {
		w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, durable.FileMode)
		return err
	})
	if err != nil || w.file == nil {
		return err
	}
	if err = w.write(testimony{Synced: synced}); err == nil {
		err = w.disk.Do(Step{Op: OpSync, Path: path}, w.file.Sync)
	}
	if err != nil {
		return errors.Join(err, w.close())
	}
	return nil
}

func (w *witness) write(t testimony) error {
	if w.file == nil {
		return nil
	}
	return w.disk.Do(Step{Op: OpWrite, Path: w.file.Name()}, func() error {
		_, err := w.file.WriteAt(t.encode(), 0)
		return err
	})
}

func (w *witness) close() error {
	if w.file == nil {
		return nil
	}
	return w.file.Close()
}
