package client

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a console's Ctrl-C and closing from reaching the server.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS}
}
