package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/durable"
	"github.com/premise/premise/serve"
)

func init() {
	register(groupAudit, checkpointCommand)
	register(groupOperate, exportCommand)
}

func checkpointCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint",
		Short: "Print the signed head of the log, to keep elsewhere",
		Long:  "Print the signed head of the log. Keep it somewhere else: given it, verify detects a log that\nwas cut short or rewritten.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, serve.Checkpoint, serve.CheckpointRequest{}, func(c premise.Checkpoint) { a.printContent(c.Note) })
		},
	}
}

func exportCommand(a *app) *cobra.Command {
	var request serve.ExportRequest
	var force bool
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write the whole store as one bundle",
		Long: "Write the whole store to FILE (- for standard output) as one compressed, signed bundle, to\n" +
			"import elsewhere or to restore from. It is not encrypted. FILE appears only when it is complete.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := args[0]
			if name == "-" {
				if a.json || isTerminal(os.Stdout) {
					return usagef("a bundle is binary, and needs standard output to itself; name a file")
				}
				_, err := stream(cmd.Context(), a, serve.Export, request, serve.Stream{Out: a.out})
				return err
			}
			if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
				return fmt.Errorf("%s is not a regular file; name one, or - for standard output", name)
			} else if err == nil && !force {
				return fmt.Errorf("%s exists; add --force to replace it", name)
			}
			reply, err := a.exportTo(untilSignal(cmd.Context()), name, request)
			if err != nil {
				return err
			}
			return present(a, reply, func(summary premise.ExportSummary) {
				a.say("Wrote %s: %d bytes, up to event %d of %s.", name, summary.Bytes, summary.Seq, summary.Engine)
			})
		},
	}
	cmd.Flags().BoolVar(&request.NoText, "no-text", false, "leave out all erasable text; such a bundle cannot be restored")
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

// exportTo leaves the file whole and synced, or as it was.
func (a *app) exportTo(ctx context.Context, name string, request serve.ExportRequest) ([]byte, error) {
	r, w := io.Pipe()
	saved := make(chan error)
	go func() {
		err := durable.Disk{}.WriteFrom(name, r)
		r.CloseWithError(err)
		saved <- err
	}()
	reply, err := stream(ctx, a, serve.Export, request, serve.Stream{Out: w})
	w.CloseWithError(err)
	return reply, cmp.Or(err, <-saved)
}
