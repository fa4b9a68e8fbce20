package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupAudit, verifyCommand) }

func verifyCommand(a *app) *cobra.Command {
	var checkpointFile string
	cmd := &cobra.Command{
		Use:   "verify [BUNDLE | ARCHIVE]",
		Short: "Check the store's log and every record's state, a bundle or an archive",
		Long: "Check the store: its log's hash chain, and that every record's state follows from its\n" +
			"citations. Given a bundle or an archive folder, check that instead, with no store. The exit\n" +
			"status is 3 if there are problems.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var opts premise.VerifyOptions
			if checkpointFile != "" {
				note, err := readInput(checkpointFile)
				if err != nil {
					return err
				}
				if opts.Checkpoint = string(note); opts.Checkpoint == "" {
					return &premise.Error{Code: premise.ErrInvalid, Field: "checkpoint", Message: checkpointFile + " is empty; give the output of premise checkpoint"}
				}
			}
			v, err := a.verify(cmd.Context(), args, opts)
			if err != nil {
				return err
			}
			return cmp.Or(presentValue(a, v, a.showVerification), verdict(v))
		},
	}
	cmd.Flags().StringVar(&checkpointFile, "checkpoint", "", "also check that the log holds the checkpoint in this `file`")
	return cmd
}

func (a *app) verify(ctx context.Context, args []string, opts premise.VerifyOptions) (premise.Verification, error) {
	if len(args) == 0 {
		return fetch(ctx, a, serve.Verify, opts)
	}
	file, err := openInput(args[0])
	if err != nil {
		return premise.Verification{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return premise.VerifyArchive(ctx, args[0], opts)
	}
	return premise.VerifyBundle(ctx, file, opts)
}

func (a *app) showVerification(v premise.Verification) {
	if v.OK {
		a.say("Verified up to event %d: no problems.", v.Seq)
		return
	}
	a.say("Found %s:", plural(len(v.Problems), "problem"))
	for _, problem := range v.Problems {
		a.say("  %s", problem)
	}
}

func verdict(v premise.Verification) error {
	if v.OK {
		return nil
	}
	return exitRefused
}
