package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"
)

func printTable(out io.Writer, c config, reports []*report) {
	cells := [][]string{{"Row", ours, "Against", "Ratio", "Target", "Result"}}
	var notes []string
	var metCount, missedCount int
	for _, r := range reports {
		title := r.title
		if c.markdown {
			title = "`" + title + "`"
		}
		switch {
		case r.failure != nil:
			cells, notes = append(cells, []string{title, "", "", "", "", "FAILED"}), append(notes, title+": "+r.summary())
			continue
		case r.absent != "":
			cells, notes = append(cells, []string{title, "", "", "", "", "not run"}), append(notes, title+": "+r.summary())
			continue
		}
		if r.notes != nil {
			notes = append(notes, title+": "+strings.Join(r.notes, " "))
		}
		for _, l := range r.lines {
			cells, title = append(cells, []string{title, l.ours, l.against, l.ratio, l.target, l.verdict}), ""
		}
		metCount, missedCount = metCount+r.count(met), missedCount+r.count(missed)
	}

	fmt.Fprintf(out, "%s, %s/%s, %d cores. Targets: %d met, %d missed.\n\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), metCount, missedCount)
	if c.quick {
		fmt.Fprint(out, "This is a quick run: the workloads are smaller than their names, and the figures prove nothing.\n\n")
	}
	if c.markdown {
		printMarkdown(out, cells)
	} else {
		printColumns(out, cells)
	}
	fmt.Fprintln(out)
	for _, note := range notes {
		fmt.Fprintln(out, "-", note)
	}
}

func printMarkdown(out io.Writer, cells [][]string) {
	for i, row := range cells {
		if fmt.Fprintf(out, "| %s |\n", strings.Join(row, " | ")); i == 0 {
			fmt.Fprintln(out, strings.Repeat("|---", len(row))+"|")
		}
	}
}

func printColumns(out io.Writer, cells [][]string) {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range cells {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	columns.Flush()
}
