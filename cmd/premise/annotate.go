package main

import (
	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() {
	register(groupRepair, correctCommand)
	register(groupRecords, propertyCommand)
}

func correctCommand(a *app) *cobra.Command {
	var request serve.CorrectRequest
	cmd := &cobra.Command{
		Use:   "correct ID {TEXT | --retract CORRECTION_ID}",
		Short: "Say that a record was never true",
		Long: "Pin a correction to a record. Whoever asks for the record gets TEXT instead, and all that\n" +
			"rests on it goes stale. If it was true and has changed, use update.",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: firstArgument(a.completeIDs(premise.Valid, premise.Corrected)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if (len(args) == 2) == (request.Retract != "") {
				return usagef("give either the correction's text or --retract")
			}
			if request.Text, err = textArgument(append(args, "")[1]); err != nil {
				return err
			}
			request.ID = args[0]
			return run(cmd.Context(), a, serve.Correct, request, func(reply premise.CorrectionChange) {
				switch {
				case request.Retract != "":
					a.showChange("Retracted the correction of", request.ID)(reply.Change)
				case reply.Correction != nil:
					a.showChange("Pinned "+reply.Correction.ID+" to", request.ID)(reply.Change)
				default:
					a.showChange("Corrected", request.ID)(reply.Change)
				}
			})
		},
	}
	cmd.Flags().StringVar(&request.Retract, "retract", "", "take back the correction with this `id`")
	sourceFlag(cmd, &request.Source)
	guardFlags(cmd, &request.Confirm, &request.DryRun)
	return cmd
}

func propertyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "property",
		Short: "Label, connect and group records",
		Long:  "Label, connect and group records. None of these is a citation: nothing goes stale through them.",
	}
	labels := func(r *serve.PropertyRequest, args []string) { r.ID, r.Properties = args[0], args[1:] }
	link := func(r *serve.PropertyRequest, args []string) { r.ID, r.Other = args[0], args[1] }
	members := func(r *serve.PropertyRequest, args []string) { r.Group, r.IDs = args[0], args[1:] }
	two, twoOrMore := cobra.ExactArgs(2), cobra.MinimumNArgs(2)
	for _, action := range []struct {
		name            premise.PropertyAction
		use, short, did string
		args            cobra.PositionalArgs
		fill            func(*serve.PropertyRequest, []string)
	}{
		{premise.AddProperty, "ID LABEL:VALUE...", "Add properties to a record", "Labelled", twoOrMore, labels},
		{premise.RemoveProperty, "ID LABEL:VALUE...", "Remove properties from a record", "Unlabelled", twoOrMore, labels},
		{premise.Connect, "ID OTHER", "Connect two records", "Connected", two, link},
		{premise.Disconnect, "ID OTHER", "Remove a connection", "Disconnected", two, link},
		{premise.Group, "GROUP ID...", "Put records in a group", "Added to", twoOrMore, members},
		{premise.Ungroup, "GROUP ID...", "Take records out of a group", "Removed from", twoOrMore, members},
		{premise.Unadjust, "ID OTHER", "Remove the link by which one record adjusts another", "Removed the adjustment of", two, link},
	} {
		request := serve.PropertyRequest{Action: action.name}
		sub := &cobra.Command{
			Use: string(action.name) + " " + action.use, Short: action.short, Args: action.args,
			ValidArgsFunction: a.completeIDs(premise.Valid),
			RunE: func(cmd *cobra.Command, args []string) error {
				action.fill(&request, args)
				return run(cmd.Context(), a, serve.Property, request, func(change premise.Change) {
					change.Record = nil // its version is not what changed
					a.showChange(action.did, args[0])(change)
				})
			},
		}
		sourceFlag(sub, &request.Source)
		harmlessFlags(sub, &request.DryRun)
		cmd.AddCommand(sub)
	}
	return cmd
}
