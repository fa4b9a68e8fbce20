package client

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// BackgroundCommand returns the [Options.Server] of the premise command: this
// program again, as "--dir DIR serve --background".
func BackgroundCommand(dir string) ([]string, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err = filepath.Abs(dir)
	return []string{program, "--dir", dir, "serve", "--background"}, err
}

// logFile, in the store's directory, gets what background servers print.
const logFile = "server.log"

// startServer starts a server that outlives this process. The channel says how
// it ended: with nil if it found the store taken, or left in good order.
func startServer(dir string, command []string) (<-chan error, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(filepath.Join(dir, logFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	start, _ := log.Seek(0, io.SeekEnd) // on failure, older lines are quoted too
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr, cmd.SysProcAttr = log, detached()
	cmd.Dir = filepath.VolumeName(dir) + string(filepath.Separator) // so as to keep nobody's folder in use
	if err := cmd.Start(); err != nil {
		log.Close()
		return nil, unavailable("cannot start a server for %s: %w", dir, err)
	}
	ended := make(chan error, 1)
	go func() {
		defer log.Close()
		if err := cmd.Wait(); err != nil {
			printed, _ := io.ReadAll(io.NewSectionReader(log, start, 2<<10))
			ended <- unavailable("the server for %s did not start (%w): %s", dir, err, bytes.TrimSpace(printed))
		}
		close(ended)
	}()
	return ended, nil
}
