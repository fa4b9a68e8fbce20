package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/wire"
	"github.com/premise/premise/serve"
)

// openInput opens a file, or standard input for "-".
func openInput(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	return os.Open(name)
}

// readInput returns all of a file, or of standard input for "-", that is no larger than a request.
func readInput(name string) ([]byte, error) {
	file, err := openInput(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, premise.MaxRequest+1))
	if err != nil {
		return nil, err
	}
	return bytes.TrimPrefix(data, []byte(wire.BOM)), serve.CheckSize(data)
}

// textArgument returns the argument itself, or standard input for "-".
func textArgument(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	data, err := readInput(arg)
	return string(data), err
}

// optionalText is textArgument for an argument that may be left out.
func optionalText(args []string) (*string, error) {
	if len(args) == 0 {
		return nil, nil
	}
	text, err := textArgument(args[0])
	return &text, err
}

// eachLine passes each line that is not blank to use, and names the line in an error.
func eachLine(data []byte, use func(line []byte) error) error {
	number := 0
	for line := range bytes.Lines(data) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := use(line); err != nil {
			fault := *serve.AsError(err)
			fault.Line, fault.Message = number, fmt.Sprintf("line %d: %s", number, fault.Message)
			return &fault
		}
	}
	return nil
}
