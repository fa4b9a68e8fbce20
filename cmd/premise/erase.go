package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupRepair, eraseCommand, eraseScopeCommand) }

const eraseHelp = " It cannot be undone.\nIds, events and stated reasons stay. Derived records often quote their premises, so if there\n" +
	"are any, say --cascade to erase them too or --cascade=false to keep their text."

func eraseCommand(a *app) *cobra.Command {
	var request serve.EraseRequest
	cmd := &cobra.Command{
		Use:               "erase ID --reason WHY",
		Short:             "Forget a record and destroy its text for good",
		Long:              "Forget a record and destroy its text in every file of the store." + eraseHelp,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(a.completeIDs(states...)),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.ID = args[0]
			return run(cmd.Context(), a, serve.Erase, request, a.showErasure)
		},
	}
	eraseFlags(cmd, &request.EraseOptions)
	return cmd
}

func eraseScopeCommand(a *app) *cobra.Command {
	var request serve.Scoped[serve.EraseScopeRequest]
	cmd := &cobra.Command{
		Use:   "erase-scope SCOPE --reason WHY",
		Short: "Erase everything in a scope, such as one person's data",
		Long:  "Erase every record and effect in a scope, and revoke its tokens." + eraseHelp,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if request.Scope = serve.Scope(args[0]); request.Scope == "" {
				return &premise.Error{Code: premise.ErrInvalid, Field: "scope", Message: "the scope is empty; name the scope to erase"}
			}
			return run(cmd.Context(), a, serve.Op[serve.Scoped[serve.EraseScopeRequest], premise.ErasureChange](serve.EraseScope), request, a.showErasure)
		},
	}
	eraseFlags(cmd, &request.Request)
	return cmd
}

func eraseFlags(cmd *cobra.Command, opts *premise.EraseOptions) {
	cmd.Flags().BoolFunc("cascade", "erase what was derived from it too", func(value string) error {
		cascade, err := strconv.ParseBool(value)
		opts.Cascade = &cascade
		return err
	})
	reasonFlag(cmd, &opts.Reason)
	sourceFlag(cmd, &opts.Source)
	waitFlags(cmd, &opts.PeerWait)
	guardFlags(cmd, &opts.Confirm, &opts.DryRun)
}

func (a *app) showErasure(erasure premise.ErasureChange) {
	if erasure.DryRun {
		a.say("Would erase %s.", plural(erasure.Erased, "record"))
	}
	a.showChange("Erased", plural(erasure.Erased, "record"))(erasure.Change)
}
