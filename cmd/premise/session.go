package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupAgents, sessionCommand) }

func sessionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "session", Short: "Open, account for and release an agent's session"}
	cmd.AddCommand(
		sessionOpenCommand(a),
		manifestCommand(a, serve.SessionManifest, "manifest SESSION", "Print what a session has done"),
		manifestCommand(a, serve.SessionRelease, "release SESSION", "Close a session, unless an effect of it is in flight or unresolved"),
	)
	return cmd
}

func sessionOpenCommand(a *app) *cobra.Command {
	var request serve.SessionOpenRequest
	cmd := &cobra.Command{
		Use:     "open",
		Short:   "Start a session and print its id",
		Example: `  session=$(premise session open --name nightly)`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, serve.SessionOpen, request, func(opened premise.OpenedSession) {
				a.say("%s", opened.Session)
				for _, e := range opened.Unresolved {
					a.note("Not settled: %s on %s is %s.", e.OpID, e.Target, effectState(e))
				}
				if opened.More > 0 {
					a.note("So are %d more; see \"premise effect list\".", opened.More)
				}
			})
		},
	}
	cmd.Flags().StringVar(&request.Name, "name", "", "a name to know it by")
	cmd.Flags().StringVar(&request.Resumes, "resumes", "", "take over from this `session`, and end its leases")
	return cmd
}

func manifestCommand(a *app, op serve.Op[serve.SessionRequest, serve.ManifestReply], use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd.Context(), a, op, serve.SessionRequest{Session: args[0]}, a.showManifest)
		},
	}
}

func (a *app) showManifest(reply serve.ManifestReply) {
	m := reply.Manifest
	a.fields(
		"session", m.Session, "name", m.Name, "resumes", m.Resumes, "released", when(m.ReleasedAt),
		"requires reconciliation", strconv.FormatBool(m.RequiresReconciliation),
		"manifest digest", m.ManifestDigest, "ledger digest", m.LedgerDigest,
	)
	if effects := append(m.Effects, m.RolledBack...); len(effects) > 0 {
		a.say("")
		a.listEffects(effects)
	}
}
