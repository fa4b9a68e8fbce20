package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupRepair, revokeCommand) }

func revokeCommand(a *app) *cobra.Command {
	var request serve.RevokeRequest
	authorities := map[string]*string{"key": &request.Key, "principal": &request.Principal, "profile": &request.Profile, "source": &request.Source}
	cmd := &cobra.Command{
		Use:   "revoke {key|principal|profile|source} NAME --reason WHY",
		Short: "Revoke all that one key, principal, profile or source wrote",
		Long: "Revoke every record that one authority wrote; all that rests on them goes stale. It cannot be\n" +
			"undone, and without --until that authority can never write again. For your own principal or\n" +
			"profile, and for operator, --until defaults to now. Try --dry-run first.",
		Example:           "  premise revoke source web-scraper --since 2027-03-01 --reason poisoned --dry-run",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: firstArgument(oneOf(slices.Sorted(maps.Keys(authorities))...)),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, ok := authorities[args[0]]
			if !ok {
				return usagef("revoke a key, a principal, a profile or a source, not %q", args[0])
			}
			*name = args[1]
			return run(cmd.Context(), a, serve.Revoke, request, func(reply premise.RevocationChange) {
				a.showChange("Revoked "+args[0], args[1])(reply.Change)
				if reply.Revoked > 0 {
					a.say("%s %s: %s.", choose(reply.DryRun, "It would revoke", "That revoked"), plural(reply.Revoked, "record"), some(reply.RevokedSample, reply.Revoked))
				}
				if request.Until.IsZero() && !reply.Until.IsZero() {
					a.say("Later writes are allowed, since that authority is you or the operator.")
				}
			})
		},
	}
	reasonFlag(cmd, &request.Reason)
	timeFlag(cmd, &request.Since, "since", "only what was written at or after this `time`")
	timeFlag(cmd, &request.Until, "until", "only what was written at or before this `time`")
	guardFlags(cmd, &request.Confirm, &request.DryRun)
	return cmd
}
