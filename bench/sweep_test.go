package main

import (
	"io"
	"strings"
	"testing"
)

func TestEveryCaseOfTheSweepRuns(t *testing.T) {
	var table strings.Builder
	if err := run(t.Context(), parseFlags([]string{"-sweep", "-quick", "-markdown", "-sizes", "1k", "-dir", t.TempDir()}), &table, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, c := range sweepCases {
		if _, row, _ := strings.Cut(table.String(), "\n| "+c.name+" |  | "); row == "" || row[0] < '1' || row[0] > '9' {
			t.Errorf("%s has no time:\n%s", c.name, &table)
		}
	}
}

func TestTheSweepMissesNoOperation(t *testing.T) {
	if err := checkCoverage(sweepCases); err != nil {
		t.Error(err)
	}
	if err := checkCoverage(sweepCases[:1]); err == nil || !strings.Contains(err.Error(), "operation put has no case") {
		t.Errorf("with one case: %v", err)
	}
}
