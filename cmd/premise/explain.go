package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupRepair, explainCommand, impactCommand) }

func explainCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "explain ID",
		Short:             "Say why a record is not valid",
		Long:              "Draw the citations from the root cause down to a record, and say who changed what, when and\nwhy. For a stale record, also print its content and what replaced its premises.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(a.completeIDs(premise.Stale, premise.Superseded, premise.Corrected, premise.Expired, premise.Deleted)),
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return run(cmd.Context(), a, serve.Explain, serve.ExplainRequest{ID: args[0]}, func(e premise.Explanation) {
			if *format == formatTree {
				a.showExplanation(e)
			} else {
				a.draw(pathDiagram(e), *format)
			}
		})
	}
	return cmd
}

// pathDiagram is the chain from the root cause to the record. Several steps may have one name, "hidden".
func pathDiagram(e premise.Explanation) diagram {
	d := diagram{labels: slices.Clone(e.Path)}
	if len(e.Path) == 0 {
		d.labels = []string{e.ID}
	}
	slices.Reverse(d.labels)
	last := len(d.labels) - 1
	for i := range last {
		d.edges = append(d.edges, [2]int{i, i + 1})
	}
	d.labels[last] += " (" + string(e.State) + ")"
	if last > 0 && e.Cause != nil {
		d.labels[0] += " (" + happening(e.Cause) + ")"
	}
	return d
}

func happening(cause *premise.Cause) string {
	return strings.ReplaceAll(strings.TrimPrefix(cause.EventType, "sr_"), "_", " ")
}

func (a *app) showExplanation(e premise.Explanation) {
	a.printTree(pathDiagram(e))
	if e.State == premise.Valid {
		return
	}
	a.say("")
	var facts []string
	if c := e.Cause; c != nil {
		facts = []string{"cause", c.ID + ": " + happening(c), "reason", c.Reason, "by", c.ActorProfile, "at", when(c.Timestamp), "op", c.OpID}
	}
	if c := e.Correction; c != nil {
		facts = append(facts, "correction", fmt.Sprintf("%s (%s)", c.Text, c.ID))
	}
	a.fields(append(facts, "replaced by", e.Replacement)...)
	if e.Content != "" {
		a.say("")
		a.say("It said:")
		a.printIndented("  ", e.Content)
	}
	rows := make([][]string, len(e.Premises))
	for i, p := range e.Premises {
		rows[i] = []string{p.ID, string(p.State), ""}
		if r := p.Replacement; r != nil {
			rows[i][2] = fmt.Sprintf("%s (%s): %s", r.ID, r.Ref, excerpt(r.Content))
		}
	}
	if len(rows) > 0 {
		a.say("")
		a.table([]string{"PREMISE", "STATE", "REPLACED BY"}, rows)
	}
}

func impactCommand(a *app) *cobra.Command {
	var request serve.ImpactRequest
	cmd := &cobra.Command{
		Use:               "impact ID",
		Short:             "Show what forgetting a record would make stale",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(a.completeIDs(premise.Valid)),
	}
	format := formatFlag(cmd)
	pageFlags(cmd, &request.Limit, &request.Cursor)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.ID, request.Edges = args[0], !a.json
		return run(cmd.Context(), a, serve.Impact, request, func(impact premise.Impact) {
			if d := newDiagram(request.ID, impact.IDs, impact.Edges); *format == formatTree {
				a.showImpact(d, impact)
				a.showActedOn(impact.Effects, impact.EffectCount)
			} else {
				a.draw(d, *format)
			}
			a.more(impact.Next)
		})
	}
	return cmd
}

func (a *app) showImpact(d diagram, impact premise.Impact) {
	if impact.Count == 0 {
		a.say("No valid record rests on %s.", d.labels[0])
		return
	}
	var lanes []string
	for _, lane := range slices.Sorted(maps.Keys(impact.ByLane)) {
		lanes = append(lanes, fmt.Sprintf("%d in %s", impact.ByLane[lane], lane))
	}
	a.printTree(d)
	a.say("")
	a.say("Forgetting %s would make %s stale: %s.", d.labels[0], plural(impact.Count, "record"), strings.Join(lanes, ", "))
}
