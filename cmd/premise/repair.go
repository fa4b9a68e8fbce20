package main

import (
	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupRepair, forgetCommand, undeleteCommand, readmitCommand) }

func forgetCommand(a *app) *cobra.Command {
	var request serve.ForgetRequest
	cmd := &cobra.Command{
		Use:               "forget ID --reason WHY",
		Short:             "Delete a record; all that rests on it goes stale",
		Long:              "Delete a record. Every record that cites it, at any depth, goes stale in the same step.\nTo reverse a mistake: undelete ID, then readmit --op with the op id that forget printed.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(a.completeIDs(premise.Valid, premise.Stale)),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.ID = args[0]
			return run(cmd.Context(), a, serve.Forget, request, a.showChange("Forgot", request.ID))
		},
	}
	waitFlags(cmd, &request.PeerWait)
	reasonFlag(cmd, &request.Reason)
	sourceFlag(cmd, &request.Source)
	guardFlags(cmd, &request.Confirm, &request.DryRun)
	return cmd
}

func undeleteCommand(a *app) *cobra.Command {
	var request serve.UndeleteRequest
	cmd := &cobra.Command{
		Use:               "undelete ID",
		Short:             "Bring back a forgotten record",
		Long:              "Bring back a forgotten record with its last content. What went stale with it stays stale\nuntil readmit --op.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(a.completeIDs(premise.Deleted)),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.ID = args[0]
			return run(cmd.Context(), a, serve.Undelete, request, a.showChange("Undeleted", request.ID))
		},
	}
	a.reciteFlags(cmd, &request.Cites, &request.Latest)
	expiryFlag(cmd, &request.ExpiresAt)
	sourceFlag(cmd, &request.Source)
	harmlessFlags(cmd, &request.DryRun)
	return cmd
}

func readmitCommand(a *app) *cobra.Command {
	var request serve.ReadmitRequest
	cmd := &cobra.Command{
		Use:   "readmit {ID [TEXT] | --op OP_ID}",
		Short: "Make a stale record valid again, or all that one change made stale",
		Long: "Make a stale, expired or corrected record valid again, as a new version. Without --cite it\n" +
			"keeps its premises, provided that each is valid and says what it said when it was cited.\n" +
			"With --op, that rule is applied to every record which that change made stale.",
		Example:           `  premise readmit deploy "Deploy with POST /v2/releases" --cite endpoint-v2`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: firstArgument(a.completeIDs(premise.Stale, premise.Expired, premise.Corrected)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if (len(args) > 0) == (request.OpID != "") {
				return usagef("give either an id or --op")
			}
			if len(args) == 0 {
				return run(cmd.Context(), a, serve.Readmit, request, a.showReadmitted)
			}
			if request.Content, err = optionalText(args[1:]); err != nil {
				return err
			}
			request.ID = args[0]
			return run(cmd.Context(), a, serve.Readmit, request, func(reply serve.ReadmitReply) {
				a.showChange("Readmitted", request.ID)(reply.Change)
			})
		},
	}
	cmd.Flags().StringVar(&request.OpID, "op", "", "the op id of the change that made the records stale")
	a.reciteFlags(cmd, &request.Cites, &request.Latest)
	expiryFlag(cmd, &request.ExpiresAt)
	sourceFlag(cmd, &request.Source)
	harmlessFlags(cmd, &request.DryRun)
	return cmd
}

func (a *app) showReadmitted(reply serve.ReadmitReply) {
	a.say("%s %s; %d still stale.", choose(reply.DryRun, "Would readmit", "Readmitted"), plural(*reply.Readmitted, "record"), *reply.Remaining)
}
