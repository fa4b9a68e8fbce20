//go:build unix

package client

import "syscall"

// detached keeps a terminal's Ctrl-C and hang-up from reaching the server.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
