package archive

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"slices"

	"github.com/premise/premise/internal/bundle"
	"github.com/premise/premise/internal/checkpoint"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/dirlock"
	"github.com/premise/premise/internal/durable"
)

// Recorder is the engine whose log is archived.
type Recorder struct {
	Origin     string
	SigningKey ed25519.PrivateKey
	TokenKey   commit.TokenKey
	// Holds reports whether the engine's log has a commit that ends at seq.
	Holds func(seq uint64, encoded []byte) (bool, error)
}

// Writer appends to a set. The files alone say how far it has got, so after a
// crash or an error, open another.
type Writer struct {
	recorder Recorder
	disk     durable.Disk
	set      Set
	lock     *dirlock.Lock
	chain    *checkpoint.Chain
	path     string
	offset   int64
	settled  bool
}

// OpenWriter finds the end of an engine's set in a folder, and cuts off what a
// crash left after it.
func OpenWriter(folder string, recorder Recorder, disk durable.Disk) (w *Writer, err error) {
	key := recorder.SigningKey.Public().(ed25519.PublicKey)
	w = &Writer{recorder: recorder, disk: disk, set: SetOf(folder, recorder.Origin, key), chain: new(checkpoint.Chain)}
	if err := disk.MkdirAll(string(w.set)); err != nil {
		return nil, err
	}
	if w.lock, err = dirlock.Acquire(string(w.set), 0); err != nil {
		return nil, err
	}
	if err = w.set.Unseal(disk); err == nil {
		err = w.resume()
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (w *Writer) resume() error {
	t, err := w.set.tail()
	if err != nil {
		return err
	}
	if t.last != nil {
		if held, err := w.recorder.Holds(t.last.End.Seq, t.last.Last().Commit); err != nil {
			return err
		} else if !held {
			return &Error{string(w.set), errors.New("it has commits that the store lacks, so the store is a copy, or was rolled back; " +
				"restore it from a bundle and this archive, or give it another folder")}
		}
		w.chain, w.path, w.offset = checkpoint.Resume(t.last.End), t.path, t.offset
	}
	files, err := w.set.files()
	for i := slices.Index(files, w.path) + 1; err == nil && i < len(files); i++ {
		err = w.disk.Remove(files[i]) // not one block in it is whole
	}
	return err
}

// Seq returns the last event that the set holds.
func (w *Writer) Seq() uint64 { return w.chain.Seq }

// Append durably adds the log's next commits. It never writes their texts.
func (w *Writer) Append(items []bundle.Item) error {
	const hour = 3600e9
	for len(items) > 0 {
		count := 1
		for count < len(items) && items[count].Time/hour == items[0].Time/hour {
			count++
		}
		if err := w.appendBlock(slices.Clone(items[:count])); err != nil {
			return err
		}
		items = items[count:]
	}
	return nil
}

func (w *Writer) appendBlock(items []bundle.Item) error {
	block := Block{After: w.chain.Seq, Items: items}
	for i := range items {
		items[i].Texts = nil
		ToggleKey(&items[i].Entry, w.recorder.TokenKey)
		if err := w.chain.Add(&items[i].Entry); err != nil {
			return err
		}
	}
	block.End = w.chain.Checkpoint(w.recorder.Origin)
	encoded, err := block.encode(w.recorder.SigningKey)
	if err == nil {
		err = w.prepare(w.set.fileAt(items[0].Time))
	}
	if err == nil {
		err = w.disk.WriteAt(w.path, w.offset, bytes.NewReader(encoded))
	}
	w.offset += int64(len(encoded))
	return err
}

// prepare makes path the file to write to. The first time, it also settles what
// an earlier writer left: unsynced, or after the last whole block.
func (w *Writer) prepare(path string) error {
	if !w.settled && w.path != "" {
		if err := errors.Join(w.disk.Truncate(w.path, w.offset), w.disk.SyncDir(string(w.set))); err != nil {
			return err
		}
	}
	if w.settled = true; path == w.path {
		return nil
	}
	w.path, w.offset = path, 0
	if err := w.disk.Create(path); err != nil {
		return err
	}
	return w.disk.SyncDir(string(w.set))
}

// Close lets another writer have the set.
func (w *Writer) Close() error { return w.lock.Release() }
