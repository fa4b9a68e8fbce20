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
	register(groupOperate, exportCommand, restoreCommand)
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

func restoreCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore BUNDLE",
		Short: "Make an empty folder the store that exported a bundle",
		Long: "Make the empty folder --dir the store that exported BUNDLE (- for standard input). With its\n" +
			"archive, all that was forgotten, erased or run since is applied too. To add a bundle to another\n" +
			"store, use import.",
	}
	return rebuilding(a, cmd, restoreFile, a.showRestore)
}

func restoreFile(ctx context.Context, dir, name string, opts premise.RestoreOptions) (premise.RestoreSummary, error) {
	file, err := openInput(name)
	if err != nil {
		return premise.RestoreSummary{}, err
	}
	defer file.Close()
	return premise.Restore(ctx, dir, file, opts)
}

// rebuilding completes a command that makes --dir a store from its one argument.
func rebuilding[Summary any](a *app, cmd *cobra.Command,
	rebuild func(ctx context.Context, dir, source string, opts premise.RestoreOptions) (Summary, error), show func(Summary),
) *cobra.Command {
	var opts premise.RestoreOptions
	cmd.Flags().StringVar(&opts.Archive, "archive", "", "the store's archive `folder`, which is only read")
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if a.profile != "" || a.scope != "" {
			return usagef("a %s makes the whole store; leave out --profile and --scope", cmd.Name())
		}
		var bar progress
		opts.Progress = bar.reporter()
		summary, err := rebuild(untilSignal(cmd.Context()), a.dir, args[0], opts)
		if bar.clear(); err != nil {
			return err
		}
		return presentValue(a, summary, show)
	}
	return cmd
}

func (a *app) showRestore(summary premise.RestoreSummary) {
	a.say("Restored %s up to event %d.", summary.Engine, max(summary.BundleSeq, summary.ArchiveSeq))
	if summary.Lost > 0 {
		a.say("Stale until readmitted with their text, which is newer than the bundle: %s.", plural(summary.Lost, "record"))
	}
	if summary.Gap {
		a.say("Any forget, erasure or revocation after that event is undone: repeat them before you serve this store.")
		a.say("What ran after it is unknown, so new effects are refused until: premise effect accept-gap --reason WHY")
	}
	if summary.ArchiveSeq > 0 {
		a.say("The restored store has no archive until: premise serve --archive FOLDER")
	}
}
