package main

import (
	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupOperate, tokenCommand) }

func tokenCommand(a *app) *cobra.Command {
	var request serve.TokenCreateRequest
	create := &cobra.Command{
		Use:     "create PROFILE",
		Short:   "Print a new token that acts as a profile, within --scope if that is given",
		Example: "  premise token create agent --scope alice --name support-bot",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Profile = args[0]
			return run(cmd.Context(), a, serve.TokenCreate, request, func(token premise.NewToken) {
				a.say("%s", token.Token)
				a.note("Keep it now: it cannot be shown again. Its id is %s.", token.ID)
			})
		},
	}
	create.Flags().StringVar(&request.Name, "name", "", "a note on who holds it")
	list := &cobra.Command{
		Use:   "list",
		Short: "List the tokens, without their secrets",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, serve.TokenList, serve.TokenListRequest{}, a.showTokens)
		},
	}
	revoke := &cobra.Command{
		Use:   "revoke ID",
		Short: "Stop a token at once; what it wrote stays valid",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// The argument may be the secret, so it is not printed.
			return run(cmd.Context(), a, serve.TokenRevoke, serve.TokenRevokeRequest{ID: args[0]}, a.showChange("Revoked", "the token"))
		},
	}
	cmd := &cobra.Command{Use: "token", Short: "Make, list and revoke access tokens"}
	cmd.AddCommand(create, list, revoke)
	return cmd
}

func (a *app) showTokens(reply serve.TokenListReply) {
	rows := make([][]string, len(reply.Tokens))
	for i, t := range reply.Tokens {
		rows[i] = []string{t.ID, t.Name, t.Profile, t.Scope, t.Principal, when(t.CreatedAt), when(t.RevokedAt)}
	}
	if a.table([]string{"ID", "NAME", "PROFILE", "SCOPE", "PRINCIPAL", "CREATED", "REVOKED"}, rows); len(rows) == 0 {
		a.note("No tokens.")
	}
}
