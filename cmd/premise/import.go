package main

import (
	"bufio"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupRecords, importCommand) }

func importCommand(a *app) *cobra.Command {
	var request serve.ImportRequest
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Store every record of a file, or none",
		Long: "Store every record of FILE (- for standard input), or none. It holds JSON Lines or a JSON\n" +
			"array of put requests, in any order; a memory file of the MCP reference server; or a bundle.\n" +
			"It may be gzipped. Importing it again changes nothing and resurrects nothing.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := openInput(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			start, pipeErr := file.Seek(0, io.SeekCurrent)
			input := bufio.NewReader(file)
			// What feeds a pipe may be another command that needs the store first.
			if _, err := input.Peek(1); err != nil && err != io.EOF {
				return err
			}
			reply, err := stream(cmd.Context(), a, serve.Import, request, serve.Stream{In: input})
			if pipeErr == nil && a.confirmsBulk(err) {
				if _, err = file.Seek(start, io.SeekStart); err == nil {
					request.Confirm = true
					reply, err = stream(cmd.Context(), a, serve.Import, request, serve.Stream{In: file})
				}
			}
			if err != nil {
				return err
			}
			return present(a, reply, a.showImport)
		},
	}
	cmd.Flags().StringSliceVar(&request.IgnoreFields, "ignore-field", nil, "`names` of fields to drop; any other unknown field is refused")
	guardFlags(cmd, &request.Confirm, &request.DryRun)
	return cmd
}

func (a *app) showImport(summary premise.ImportSummary) {
	if b := summary.Bundle; b != nil {
		a.say("%s %s from the bundle of %s.", choose(summary.DryRun, "Would merge", "Merged"), plural(int(b.Events), "new event"), b.Engine)
		if b.Waiting > 0 {
			a.say("Waiting for a premise or for text: %s.", plural(b.Waiting, "version"))
		}
	}
	line := choose(summary.DryRun, "Would import ", "Imported ") + plural(summary.Imported, "record")
	if summary.Skipped > 0 {
		line += ", skipping " + plural(summary.Skipped, "record") + " that the store has or had"
	}
	a.say("%s.", line)
	if lanes := summary.CreatedLanes; len(lanes) > 0 {
		a.say("%s %s: %s.", choose(summary.DryRun, "Would create", "Created"), plural(len(lanes), "lane"), strings.Join(lanes, ", "))
	}
	a.showInvalidated(premise.Change{Invalidated: summary.Invalidated, DryRun: summary.DryRun})
}
