// Package durable changes files so that the change survives a power loss.
// Everything it makes is private to the user.
package durable

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

const (
	// FileMode and DirMode are the permissions of what this package creates.
	FileMode fs.FileMode = 0o600
	DirMode  fs.FileMode = 0o700

	// TempSuffix ends the name of a file that a crash in WriteFile left behind.
	TempSuffix = ".tmp"
)

// WriteFile replaces path with data. A crash leaves the old or the new content.
func WriteFile(path string, data []byte) error { return Disk{}.WriteFile(path, data) }

// WriteFile is the package's WriteFile under the hook.
func (d Disk) WriteFile(path string, data []byte) error {
	return d.WriteFrom(path, bytes.NewReader(data))
}

// WriteFrom is WriteFile for content that is streamed.
func (d Disk) WriteFrom(path string, content io.Reader) error {
	temp := path + "." + rand.Text() + TempSuffix
	if err := d.Create(temp); err != nil {
		return err
	}
	err := d.WriteAt(temp, 0, content)
	if err == nil {
		err = d.Do(Step{Op: OpRename, Path: temp, NewPath: path}, func() error { return os.Rename(temp, path) })
	}
	if err != nil {
		_ = d.Remove(temp) // the first error is the one that explains
		return err
	}
	return d.SyncDir(filepath.Dir(path))
}

// Create makes an empty file that must not exist. It is durable after SyncDir.
func (d Disk) Create(path string) error {
	return d.Do(Step{Op: OpCreate, Path: path}, func() error {
		return withFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, func(*os.File) error { return nil })
	})
}

// WriteAt writes content into an existing file at offset, and syncs the file.
func (d Disk) WriteAt(path string, offset int64, content io.Reader) error {
	return d.changeAndSync(OpWrite, path, func(f *os.File) error {
		_, err := io.Copy(io.NewOffsetWriter(f, offset), content)
		return err
	})
}

// Truncate cuts a file to size and syncs it.
func (d Disk) Truncate(path string, size int64) error {
	return d.changeAndSync(OpTruncate, path, func(f *os.File) error { return f.Truncate(size) })
}

// SyncFile makes a file's content durable.
func (d Disk) SyncFile(path string) error {
	return d.Do(Step{Op: OpSync, Path: path}, func() error { return withFile(path, os.O_WRONLY, (*os.File).Sync) })
}

// Remove unlinks a file. The removal is durable after SyncDir.
func (d Disk) Remove(path string) error {
	return d.Do(Step{Op: OpRemove, Path: path}, func() error { return os.Remove(path) })
}

// SyncDir makes the creations, renames and removals in dir durable.
func (d Disk) SyncDir(dir string) error {
	return d.Do(Step{Op: OpSyncDir, Path: dir}, func() error {
		if runtime.GOOS == "windows" {
			return nil // a directory opened for reading cannot be flushed there
		}
		return withFile(dir, os.O_RDONLY, (*os.File).Sync)
	})
}

// MkdirAll durably creates dir and its missing parents.
func (d Disk) MkdirAll(dir string) error {
	var missing []string
	for path := filepath.Clean(dir); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, path)
	}
	if err := d.Do(Step{Op: OpCreate, Path: dir}, func() error { return os.MkdirAll(dir, DirMode) }); err != nil {
		return err
	}
	for _, path := range missing {
		if err := d.SyncDir(filepath.Dir(path)); err != nil {
			return err
		}
	}
	return nil
}

func (d Disk) changeAndSync(op Op, path string, change func(*os.File) error) error {
	return withFile(path, os.O_WRONLY, func(f *os.File) error {
		if err := d.Do(Step{Op: op, Path: path}, func() error { return change(f) }); err != nil {
			return err
		}
		return d.Do(Step{Op: OpSync, Path: path}, f.Sync)
	})
}

func withFile(path string, flag int, use func(*os.File) error) error {
	f, err := os.OpenFile(path, flag, FileMode)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}
