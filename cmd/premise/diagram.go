package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
)

// A diagram is some records and the citations among them.
type diagram struct {
	labels []string // premises first, starting with the record that the others rest on
	edges  [][2]int // indexes of labels: a premise, then what cites it
}

// newDiagram draws root, with ids that rest on it.
func newDiagram(root string, ids []string, edges []premise.Edge) diagram {
	d := diagram{labels: append([]string{root}, ids...)}
	index := make(map[string]int, len(d.labels))
	for i, id := range d.labels {
		index[id] = i
	}
	for _, edge := range edges {
		d.edges = append(d.edges, [2]int{index[edge.To], index[edge.From]})
	}
	return d
}

// format is how explain and impact draw.
type format string

const (
	formatTree    format = "tree"
	formatMermaid format = "mermaid"
	formatDOT     format = "dot"
)

var formats = []format{formatTree, formatMermaid, formatDOT}

func formatFlag(cmd *cobra.Command) *format {
	chosen := formatTree
	cmd.Flags().FuncP("format", "f", "draw it in this `format`: tree (the default), mermaid or dot", func(name string) error {
		if chosen = format(strings.ToLower(name)); !slices.Contains(formats, chosen) {
			return fmt.Errorf("use one of %s", formats)
		}
		return nil
	})
	completeFlag(cmd, "format", oneOf(formats...))
	return &chosen
}

// draw prints a diagram in which arrows lead from premises to what cites them.
// Nodes are named by number, so that stored text appears only in quoted labels.
func (a *app) draw(d diagram, f format) {
	if f == formatMermaid {
		a.say("flowchart TD")
		for i, label := range d.labels {
			a.say(`  n%d["%s"]`, i, mermaidText(label))
		}
		for _, edge := range d.edges {
			a.say("  n%d --> n%d", edge[0], edge[1])
		}
		a.say("  style n0 stroke-width:3px")
		return
	}
	a.say("digraph premise {")
	a.say("  node [shape=box];")
	for i, label := range d.labels {
		a.say(`  n%d [label="%s"];`, i, dotEscapes.Replace(safe(label)))
	}
	for _, edge := range d.edges {
		a.say("  n%d -> n%d;", edge[0], edge[1])
	}
	a.say("  n0 [penwidth=3];")
	a.say("}")
}

// Graphviz reads both backslash sequences and HTML entities in a label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// mermaidText writes as an entity any ASCII that could mean something to Mermaid, Markdown or HTML.
func mermaidText(label string) string {
	var text strings.Builder
	for _, r := range safe(label) {
		if r > '~' || r == ' ' || 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, "#%d;", r)
		}
	}
	return text.String()
}

// deepestIndent keeps a long chain on the screen: below it, lines give their depth.
const deepestIndent = 16

// printTree prints each record once, under the last of its premises. Labels are
// in order, premises first; one with no premise among them starts a tree of its own.
func (a *app) printTree(d diagram) {
	const none = -1
	parents := slices.Repeat([]int{none}, len(d.labels))
	for _, edge := range d.edges {
		parents[edge[1]] = max(parents[edge[1]], edge[0])
	}
	type branch struct {
		node, depth int
		indent      string
		last        bool
	}
	var stack []branch
	children := make([][]int, len(d.labels))
	for node, parent := range slices.Backward(parents) {
		if parent == none {
			stack = append(stack, branch{node: node})
		} else {
			children[parent] = append(children[parent], node)
		}
	}
	for len(stack) > 0 {
		b := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		joint, below := "├─ ", "│  "
		switch {
		case b.depth == 0:
			joint, below = "", ""
		case b.depth > deepestIndent:
			joint, below = fmt.Sprintf("(%d) ", b.depth), ""
		case b.last:
			joint, below = "└─ ", "   "
		}
		a.say("%s%s%s", b.indent, joint, d.labels[b.node])
		for i, child := range children[b.node] {
			stack = append(stack, branch{child, b.depth + 1, b.indent + below, i == 0})
		}
	}
}
