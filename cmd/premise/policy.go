package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupOperate, policyCommand) }

func policyCommand(a *app) *cobra.Command {
	get := &cobra.Command{
		Use:   "get",
		Short: "Print the policy in force, as TOML",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, serve.PolicyGet, serve.PolicyGetRequest{}, func(policy premise.Policy) {
				a.printContent(policy.Text)
				if len(policy.Adopted) > 0 {
					a.note("Lanes from other engines, which --json describes: %s.", strings.Join(slices.Sorted(maps.Keys(policy.Adopted)), ", "))
				}
			})
		},
	}
	var request serve.PolicySetRequest
	set := &cobra.Command{
		Use:   "set FILE",
		Short: "Replace the policy with that of a TOML or JSON file",
		Long:  "Replace the policy with that of a TOML or JSON file (- for standard input). Whatever it\nleaves out goes back to the default, so start from policy get.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readInput(args[0])
			if err != nil {
				return err
			}
			request.Text = string(text)
			return run(cmd.Context(), a, serve.PolicySet, request, a.showChange("Set", "the policy"))
		},
	}
	set.Flags().StringVarP(&request.Reason, "reason", "r", "", "why, for the audit trail")
	dryRunFlag(set, &request.DryRun)

	cmd := &cobra.Command{Use: "policy", Short: "Declare lanes, profiles and the bulk limits"}
	cmd.AddCommand(get, set)
	return cmd
}
