package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/serve/mcp"
)

func init() { register(groupAgents, mcpCommand) }

// mcpGCPercent suits a small heap through which the SDK passes 64 KiB a call.
const mcpGCPercent = 400

func mcpCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve an MCP client on standard input and output",
		Long: "Serve an MCP client on standard input and output, as profile agent unless --profile names\n" +
			"another. Any number of clients can share a store, through a background server.",
		Example: `  {"mcpServers": {"premise": {"command": "premise", "args": ["mcp"]}}}`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.profile = cmp.Or(a.profile, policy.Agent)
			a.json = false // standard output is the protocol's, also for a failure
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(mcpGCPercent)
			}
			a.share()
			store, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			err = mcp.Serve(untilSignal(cmd.Context()), store, mcp.Stdio(os.Stdin, os.Stdout))
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		},
	}
}
