//go:build !unix

package main

import (
	"errors"
	"os"
)

func lockInheritably(string, func()) (*os.File, error) {
	return nil, errors.New("this system has no file lock that a command can inherit; use effect begin and effect finish")
}
