// Package socket places a store's Unix socket in its directory, and is the
// client's end of a connection to it.
package socket

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// Name is the socket's name in a store's directory.
const Name = "premise.sock"

// maxAddress is what fits in a socket address on macOS, which allows the least.
const maxAddress = 103

// withAddress calls use with an address of dir's socket. If the path is too
// long to be one, the address leads through a short-lived link to dir.
func withAddress[T any](dir string, use func(address string) (T, error)) (result T, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return result, err
	}
	if path := filepath.Join(dir, Name); len(path) <= maxAddress {
		return use(path)
	}
	base := os.TempDir()
	if len(base) > maxAddress-len("/premise4294967295/d/"+Name) {
		base = "/tmp"
	}
	private, err := os.MkdirTemp(base, "premise")
	if err != nil {
		return result, err
	}
	defer os.Remove(private)
	link := filepath.Join(private, "d")
	if err := os.Symlink(dir, link); err != nil {
		return result, err
	}
	defer os.Remove(link)
	return use(filepath.Join(link, Name))
}

// Listener listens on a directory's socket.
type Listener struct {
	*net.UnixListener
	Path string
	file os.FileInfo
}

// Listen makes dir's socket, for its owner only. The caller must own the
// directory, since a socket left by a crash is replaced.
func Listen(dir string) (*Listener, error) {
	path, err := filepath.Abs(filepath.Join(dir, Name))
	if err != nil {
		return nil, err
	}
	unix, err := withAddress(dir, func(address string) (*net.UnixListener, error) {
		if conn, err := net.Dial("unix", address); err == nil {
			conn.Close()
			return nil, errors.New("the store is served already")
		}
		_ = os.Remove(path) // if it stays, listening fails
		return net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", path, err)
	}
	unix.SetUnlinkOnClose(false)
	file, err := os.Lstat(path)
	if err := errors.Join(err, os.Chmod(path, 0o600)); err != nil {
		unix.Close()
		return nil, err
	}
	return &Listener{unix, path, file}, nil
}

// Reachable reports whether the path still leads to this listener.
func (l *Listener) Reachable() bool {
	file, err := os.Lstat(l.Path)
	return !errors.Is(err, os.ErrNotExist) && (err != nil || os.SameFile(file, l.file))
}

// Close stops listening and removes the socket, unless another has its name by now.
func (l *Listener) Close() error {
	if l.Reachable() {
		_ = os.Remove(l.Path) // one that stays is replaced by the next Listen
	}
	return l.UnixListener.Close()
}
