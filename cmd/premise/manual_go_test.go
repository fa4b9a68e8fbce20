//go:build unix

package main

import (
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"
)

// exampleBodies has the code of the Examples that go test runs.
type exampleBodies []string

func goExamples(t *testing.T) (bodies exampleBodies) {
	for _, folder := range []string{".", "*", "*/*"} {
		paths, _ := filepath.Glob(filepath.Join(checkout, folder, "example*_test.go"))
		for _, path := range paths {
			source := readFile(t, path)
			file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			for _, example := range doc.Examples(file) {
				if example.Output != "" {
					bodies = append(bodies, essence(source[example.Code.Pos()-file.FileStart:example.Code.End()-file.FileStart]))
				}
			}
		}
	}
	return bodies
}

// essence is code without its spacing and its checks of errors.
func essence(code string) string {
	kept := "\n"
	for line := range strings.Lines(code) {
		if line = strings.Join(strings.Fields(line), " "); line != "" && !strings.HasPrefix(line, "check(") {
			kept += line + "\n"
		}
	}
	return kept
}

func (bodies exampleBodies) require(t *testing.T, snippet string) {
	for _, body := range bodies {
		if strings.Contains(body, essence(snippet)) {
			return
		}
	}
	t.Errorf("no Example has these lines:\n%s", snippet)
}
