package main

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// A completion gives up rather than keep a shell waiting.
const (
	completionWait = 500 * time.Millisecond
	completionPage = 1000
	maxCompletions = 200
)

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails only for a flag that does not exist
}

func oneOf[Word ~string](choices ...Word) cobra.CompletionFunc {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// firstArgument completes nothing after a command's first argument.
func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, prefix)
	}
}

// fromStore completes with names that it reads from the store, which it never creates.
func (a *app) fromStore(cmd *cobra.Command, names func(context.Context) []string) ([]string, cobra.ShellCompDirective) {
	if entries, _ := os.ReadDir(a.dir); len(entries) == 0 || refuseEmpty(cmd) != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionWait)
	defer cancel()
	return names(ctx), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeLanes(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return a.fromStore(cmd, func(ctx context.Context) []string {
		stats, _ := fetch(ctx, a, serve.Stats, serve.StatsRequest{}) // a failure completes nothing
		return stats.Lanes
	})
}

// completeIDs completes the ids of records in the given states.
func (a *app) completeIDs(states ...premise.State) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return a.fromStore(cmd, func(ctx context.Context) (ids []string) {
			for _, state := range states {
				for request := (serve.ListRequest{State: state, Limit: completionPage}); len(ids) < maxCompletions; {
					page, _ := fetch(ctx, a, serve.List, request) // a failure ends the list
					for _, record := range page.Records {
						if strings.HasPrefix(record.ID, prefix) && record.ID == safe(record.ID) {
							ids = append(ids, record.ID)
						}
					}
					if request.Cursor = page.Next; page.Next == "" {
						break
					}
				}
			}
			return ids
		})
	}
}
