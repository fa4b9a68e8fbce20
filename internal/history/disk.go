package history

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// disk is the file system as Pebble sees it.
//
// Pebble switches manifests by creating one, creating an empty marker that names
// it and removing the old marker, and only then syncs the directory. A power
// loss may keep a later step without an earlier, so disk syncs between them.
type disk struct {
	vfs.FS
	fault *fault
}

const (
	manifestPrefix = "MANIFEST-"
	markerPrefix   = "marker.manifest."
)

func (d disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	// Pebble makes an empty log even though it is disabled. The next Open would
	// replay and flush that, and never return if the flush failed.
	if strings.HasSuffix(name, ".log") {
		return vfs.NewMem().Create(d.PathBase(name), category)
	}
	if err := d.orderMarker(name); err != nil {
		return nil, err
	}
	return d.FS.Create(name, category)
}

func (d disk) Remove(name string) error {
	if err := d.orderMarker(name); err != nil {
		d.fault.freeze(err) // Pebble would go on, and remove the old manifest
		return err
	}
	return d.FS.Remove(name)
}

func (d disk) orderMarker(name string) error {
	if !strings.HasPrefix(d.PathBase(name), markerPrefix) {
		return nil
	}
	return syncDir(d.FS, d.PathDir(name))
}

func syncDir(fs vfs.FS, name string) error {
	dir, err := fs.OpenDir(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (d disk) OpenDir(name string) (vfs.File, error) {
	dir, err := d.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return directory{dir, d.fault}, nil
}

// directory reports a failed sync as a fault, since Pebble would panic at the error.
type directory struct {
	vfs.File
	fault *fault
}

func (d directory) Sync() error {
	if err := d.File.Sync(); err != nil {
		d.fault.freeze(err)
	}
	return nil
}

// settle makes durable what an earlier run left in the page cache. Pebble reads
// the manifest from there, and then removes the tables that it no longer names.
// It reports whether the manifest ends in a write that was cut short.
func (d disk) settle(dir string) (torn bool, err error) {
	names, err := d.List(dir)
	if err != nil {
		return false, err
	}
	for _, name := range names {
		if strings.HasPrefix(name, manifestPrefix) {
			manifest, err := d.rewrite(d.PathJoin(dir, name))
			if err != nil {
				return false, err
			}
			isCurrent := func(marker string) bool { return strings.HasSuffix(marker, "."+name) }
			torn = torn || slices.ContainsFunc(names, isCurrent) && !wellFormedManifest(manifest)
		}
	}
	return torn, syncDir(d.FS, dir)
}

// rewrite writes a file over itself, and returns its content. A sync alone would
// skip the pages of an earlier one that failed.
func (d disk) rewrite(name string) (content []byte, err error) {
	file, err := d.OpenReadWrite(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	if content, err = io.ReadAll(file); err == nil {
		_, err = file.WriteAt(content, 0)
	}
	if err == nil {
		err = file.Sync()
	}
	return content, errors.Join(err, file.Close())
}
