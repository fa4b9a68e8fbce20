package main

import (
	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupAgents, callCommand) }

func callCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "call OP [JSON]",
		Short: "Run any operation on a JSON request",
		Long: "Run any operation on a JSON request (- for standard input). The reply, or the error object,\n" +
			"goes to standard output. It never asks a question.",
		Example:           `  premise call put '{"id": "endpoint", "content": "The API is at api.example.com"}'`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: firstArgument(completeOperations),
		PreRun:            func(*cobra.Command, []string) { a.json = true },
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := serve.Find(args[0]); err != nil {
				return err
			}
			request, err := textArgument(append(args, "{}")[1])
			if err != nil {
				return err
			}
			c, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			reply, err := c.Call(cmd.Context(), args[0], []byte(request))
			if err != nil {
				return err
			}
			if err := present[struct{}](a, reply, nil); err != nil || args[0] != serve.Verify.Name {
				return err
			}
			var v premise.Verification
			if err := json.Unmarshal(reply, &v); err != nil {
				return err
			}
			return verdict(v)
		},
	}
}

func completeOperations(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, op := range serve.Operations() {
		if !op.Streams {
			names = append(names, op.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
