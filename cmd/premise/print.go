package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// Everything here escapes what it prints. A failed write is remembered by
// a.out, and reported when the command ends.

// say prints one line.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.out, safe(fmt.Sprintf(format, args...)))
}

// warn prints one line on standard error.
func warn(format string, args ...any) { fmt.Fprintln(os.Stderr, safe(fmt.Sprintf(format, args...))) }

// note is warn for a remark on the output so far, which a pipe should not get.
func (a *app) note(format string, args ...any) {
	_ = a.out.Flush()
	warn(format, args...)
}

// printContent prints stored text: exactly for a pipe or a file, and escaped for a terminal.
func (a *app) printContent(content string) {
	if isTerminal(os.Stdout) {
		content = strings.TrimSuffix(safeText(content), "\n") + "\n"
	}
	fmt.Fprint(a.out, content)
}

// printIndented prints stored text of several lines for a person.
func (a *app) printIndented(indent, text string) {
	for line := range strings.Lines(safeText(text)) {
		fmt.Fprintln(a.out, indent+strings.TrimSuffix(line, "\n"))
	}
}

// printJSON prints a JSON value: on one line, or indented for a terminal.
func (a *app) printJSON(value jsontext.Value) {
	if isTerminal(os.Stdout) {
		_ = value.Indent(jsontext.WithIndent("  ")) // on failure it is left as it was
	}
	fmt.Fprintln(a.out, safeJSON(string(value)))
}

// printValue prints a Go value as JSON.
func (a *app) printValue(value any) error {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err == nil {
		a.printJSON(data)
	}
	return err
}

// table prints rows in aligned columns, under a header if there is one. On a
// terminal the last column is cut to fit.
func (a *app) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	if header != nil {
		rows = append([][]string{header}, rows...)
	}
	widths := make([]int, len(rows[0])-1)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], uniseg.StringWidth(safe(row[i])))
		}
	}
	room, _, err := term.GetSize(int(os.Stdout.Fd()))
	fit := err == nil && room > 0 && header != nil
	for _, width := range widths {
		room -= width + len(gutter)
	}
	for _, row := range rows {
		line := ""
		for i, width := range widths {
			cell := safe(row[i])
			line += cell + strings.Repeat(" ", width-uniseg.StringWidth(cell)) + gutter
		}
		last := safe(row[len(widths)])
		if fit {
			last = clip(last, max(room, narrowestColumn))
		}
		fmt.Fprintln(a.out, strings.TrimRight(line+last, " "))
	}
}

const (
	gutter          = "  "
	narrowestColumn = 24
)

// fields prints label, value, label, value... in two columns, leaving out empty values.
func (a *app) fields(pairs ...string) {
	var rows [][]string
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			rows = append(rows, pairs[i:i+2])
		}
	}
	a.table(nil, rows)
}

// more says how to get the next page, if there is one.
func (a *app) more(cursor string) {
	if cursor != "" {
		a.note("There are more: add --cursor %s, or raise --limit.", cursor)
	}
}

// clip cuts s to a width in terminal cells.
func clip(s string, width int) string {
	fits, used := 0, 0
	for chars := uniseg.NewGraphemes(s); chars.Next(); {
		if used += chars.Width(); used > width {
			return s[:fits] + "…"
		} else if used < width {
			_, fits = chars.Positions()
		}
	}
	return s
}

// excerpt returns the start of a text, as one line for a table.
func excerpt(text string) string {
	const width = 200
	return strings.Join(strings.Fields(clip(text, width)), " ")
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// some lists a sample of total names.
func some(sample []string, total int) string {
	list := strings.Join(sample, ", ")
	if len(sample) > 0 && total > len(sample) {
		list += fmt.Sprintf(" and %d more", total-len(sample))
	}
	return list
}

// when formats a time, and the zero time as nothing.
func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
