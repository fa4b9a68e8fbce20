package main

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// readGraph reads JSON Lines of put requests with ids, premises first. It stops
// after limit records, unless that is negative.
func readGraph(path string, limit int) (*graph, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var in io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if in, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	g, places := &graph{}, map[string]int32{}
	for lines := jsontext.NewDecoder(in); len(g.records) != limit; {
		var put struct {
			ID      string   `json:"id"`
			Lane    string   `json:"lane"`
			Content string   `json:"content"`
			Cites   []string `json:"cites"`
		}
		number := len(g.records) + 1
		if err := json.UnmarshalDecode(lines, &put); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("record %d: %w", number, err)
		}
		if _, used := places[put.ID]; used || put.ID == "" {
			return nil, fmt.Errorf("record %d needs an id of its own", number)
		}
		r := record{id: put.ID, lane: cmp.Or(put.Lane, "facts"), content: put.Content}
		for _, id := range put.Cites {
			cited, ok := places[id]
			if !ok {
				return nil, fmt.Errorf("record %d cites %q, which must come before it", number, id)
			}
			r.cites = append(r.cites, cited)
		}
		places[r.id], g.records = int32(len(g.records)), append(g.records, r)
	}
	if len(g.records) == 0 {
		return nil, errors.New("it holds no records")
	}
	return g, nil
}

// linesFile writes records that cite those of g as JSON Lines, and returns the path.
func (t *trial) linesFile(g *graph, records []record) string {
	file := must(os.Create(filepath.Join(t.tempDir(), "import.jsonl")))
	defer file.Close()
	buffered := bufio.NewWriterSize(file, 1<<20)
	lines := jsontext.NewEncoder(buffered)
	for _, r := range records {
		check(json.MarshalEncode(lines, g.draft(r)))
	}
	check(buffered.Flush())
	check(file.Sync()) // or the first side to sync would pay for it
	return file.Name()
}
