// Package simdisk lets tests cut the power. A [Disk] watches a real directory
// and remembers what has been synced in it. At any moment it gives an [Image],
// which can be mounted elsewhere as it is, as after a kill, or
// [Image.AfterPowerLoss].
//
// It learns of syncs from its caller and of all else by looking, so a change
// that no hook sees is as easily lost as any other.
package simdisk

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/premise/premise/internal/durable"
)

// Disk is a mounted image. One goroutine at a time may use it.
type Disk struct {
	dir    string
	root   *node
	inodes []inode
}

// inode ties a node to a real file, which is kept open so that no other gets
// its number.
type inode struct {
	*node
	info fs.FileInfo
	file *os.File
}

// Mount writes the image into an empty directory. What was not synced in the
// image is not synced on the disk.
func (img Image) Mount(dir string) (*Disk, error) {
	d := &Disk{dir: dir, root: &node{isDir: true}}
	if img.root != nil {
		d.root = img.root.clone(map[*node]*node{})
	}
	if err := d.write(d.root, dir, map[*node]string{}); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Disk) write(n *node, path string, written map[*node]string) (err error) {
	switch {
	case written[n] != "":
		return os.Link(written[n], path)
	case n.isDir:
		err = os.MkdirAll(path, durable.DirMode)
	default:
		err = os.WriteFile(path, n.content, durable.FileMode)
	}
	if written[n] = path; err == nil {
		_, err = d.open(path, n)
	}
	for name, child := range n.entries {
		err = errors.Join(err, d.write(child, filepath.Join(path, name), written))
	}
	return err
}

func (d *Disk) open(path string, n *node) (*node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	n.isDir, d.inodes = info.IsDir(), append(d.inodes, inode{n, info, file})
	return n, nil
}

func (d *Disk) lookup(path string) (*node, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	for i := range slices.Backward(d.inodes) {
		if os.SameFile(d.inodes[i].info, info) {
			return d.inodes[i].node, nil
		}
	}
	return d.open(path, new(node))
}

// list reads a directory until two readings agree, since a step that began
// earlier may be changing it.
func (d *Disk) list(dir string) (map[string]*node, error) {
	for last := map[string]*node(nil); ; {
		files, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		entries := map[string]*node{}
		for _, file := range files {
			if entries[file.Name()], err = d.lookup(filepath.Join(dir, file.Name())); errors.Is(err, fs.ErrNotExist) {
				entries = nil
				break
			} else if err != nil {
				return nil, err
			}
		}
		if entries != nil && last != nil && maps.Equal(entries, last) {
			return entries, nil
		}
		last = entries
	}
}

// look brings a node up to date, but not those below it.
func (d *Disk) look(n *node, path string) error {
	if n.isDir {
		entries, err := d.list(path)
		if err == nil {
			n.entries = entries
		}
		return err
	}
	content, err := os.ReadFile(path)
	if err == nil && !bytes.Equal(content, n.content) {
		n.content = content
	}
	return err
}

func (d *Disk) lookBelow(n *node, path string) error {
	err := d.look(n, path)
	for name, child := range n.entries {
		if err == nil {
			err = d.lookBelow(child, filepath.Join(path, name))
		}
	}
	return err
}

// Freeze returns the disk as it is now.
func (d *Disk) Freeze() (Image, error) {
	err := d.lookBelow(d.root, d.dir)
	if errors.Is(err, fs.ErrNotExist) { // a step that began earlier has moved a file
		err = d.lookBelow(d.root, d.dir)
	}
	return Image{d.root.clone(map[*node]*node{})}, err
}

// Follow is told of each step that is about to run. It stands in for a sync,
// which need not run.
func (d *Disk) Follow(step durable.Step) error {
	isSync := step.Op == durable.OpSync || step.Op == durable.OpSyncDir
	if !isSync && step.Op != durable.OpWrite || !d.holds(step.Path) {
		return nil
	}
	n, err := d.lookup(step.Path)
	if err != nil {
		return err
	}
	if !isSync {
		n.dropped = false
	} else if err = d.look(n, step.Path); !n.dropped {
		n.synced, n.syncedNames = n.content, n.entries
	}
	return err
}

// Fail is told of each step that fails.
func (d *Disk) Fail(step durable.Step) error {
	if step.Op != durable.OpSync {
		return nil
	}
	n, err := d.lookup(step.Path)
	if err == nil {
		n.dropped = true
	}
	return err
}

func (d *Disk) holds(path string) bool {
	below, err := filepath.Rel(d.dir, path)
	return err == nil && filepath.IsLocal(below)
}

// Close stops watching. The files stay.
func (d *Disk) Close() (err error) {
	for _, inode := range d.inodes {
		err = errors.Join(err, inode.file.Close())
	}
	d.inodes = nil
	return err
}
