//go:build unix

package main

import (
	"errors"
	"os"
	"syscall"
)

// lockInheritably locks a file until every process that has it open has closed
// it or ended. gofrs/flock will not do, since it keeps its descriptor to itself.
func lockInheritably(path string, waiting func()) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		waiting()
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
